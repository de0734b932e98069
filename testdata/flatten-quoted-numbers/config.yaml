# The shape of the messages is from https://github.com/influxdata/telegraf/issues/7849
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [field/node7/up]
        items:
          - {flatten: data, numeric_text: true}
