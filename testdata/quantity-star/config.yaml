# The shape of the messages is from https://github.com/dsmrreader/dsmr-reader/issues/811
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [p1/line]
        decode: {format: text}
        items:
          - {name: reading, value: 'Quantity(data)["value"]', unit_from: 'Quantity(data)["unit"]'}
