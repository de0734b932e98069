# The shape of the messages is from https://github.com/influxdata/telegraf/issues/8948
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [router/stat]
        timestamp: {value: 'data["at"]', layout: "%b %e %H:%M:%S"}
        items:
          - {name: leases, value: 'data["n"]'}
