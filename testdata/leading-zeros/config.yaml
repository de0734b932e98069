# The shape of the messages is from https://github.com/patience4711/read-APSystems-YC600-QS1-DS3/issues/59
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [roof/inverter]
        decode: {format: json5}
        items:
          - {flatten: data}
