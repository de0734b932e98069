# The shape of the messages is from https://github.com/influxdata/telegraf/pull/13363
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [depot/scale]
        timestamp: {value: 'data["at"]', layout: "%Y-%m-%d %H:%M:%S %Z"}
        items:
          - {name: kg, value: 'data["kg"]'}
