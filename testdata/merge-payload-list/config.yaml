# The shape of the messages is from https://github.com/influxdata/telegraf/issues/13922
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [bench/1]
        attributes_from: ['Merge(data["labels"])']
        items:
          - {name: reading, value: 'data["v"]'}
