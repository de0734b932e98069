# The shape of the messages is from https://github.com/influxdata/telegraf/issues/9898
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [logger/file]
        decode: {format: csv, skip_lines: 2}
        for_each: data
        attributes:
          - {key: probe, value: 'element.value["probe"]'}
        items:
          - {name: temp, value: 'element.value["temp"]'}
