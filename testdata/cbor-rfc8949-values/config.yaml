# The payloads are examples from RFC 8949.
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        decode: {format: cbor}
        items:
          - {name: v}
