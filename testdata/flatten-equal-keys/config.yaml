# The shape of the messages is from https://github.com/arendst/Tasmota/issues/19763
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [loft/probes]
        items:
          - {flatten: data}
