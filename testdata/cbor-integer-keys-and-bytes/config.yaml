receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        decode: {format: cbor}
        timestamp: {value: 'data["0"]'}
        items:
          - {name: t, value: 'data["1"]'}
          - {name: rssi, value: 'data["-2"]'}
          - {name: mv, value: 'Unpack(data["3"], 0, "uint16be")'}
