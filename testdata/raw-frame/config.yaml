receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        items:
          - {name: t, value: 'Unpack(payload_bytes, 0, "int16le") / 100.0'}
          - {name: flow, value: 'Unpack(payload_bytes, 2, "float32be")'}
          - {name: total, value: 'Unpack(payload_bytes, 6, "uint32be_swapped")'}
