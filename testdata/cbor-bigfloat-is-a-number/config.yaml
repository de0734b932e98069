# The shape of the messages is from https://www.rfc-editor.org/rfc/rfc8949#section-3.4.4
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ['a/{x}']
        decode: {format: cbor}
        items:
          - {flatten: data}
