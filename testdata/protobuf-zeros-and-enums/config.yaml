receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        decode: {format: protobuf, schema: testdata/protobuf-zeros-and-enums/meter.proto, message: acme.Meter}
        timestamp: {value: 'data["time_ms"]'}
        attributes:
          - {key: mode, value: 'data["mode"]'}
          - {key: serial, value: 'data["serial"]'}
        items:
          - {name: power, value: 'data["power_w"]'}
          - {name: energy, value: 'data["energy_kwh"]'}
