receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        decode: {format: cbor}
        items:
          - {name: t, value: 'data["t"]'}
