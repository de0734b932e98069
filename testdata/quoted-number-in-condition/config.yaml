# The shape of the messages is from https://github.com/influxdata/telegraf/issues/7849
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [field/node8/up]
        items:
          - {name: probe, value: 'data["probe"]', where: 'data["probe"] < 300'}
