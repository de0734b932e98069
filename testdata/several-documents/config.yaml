# The shape of the messages is from https://github.com/influxdata/telegraf/issues/9031
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [silo/batch]
        decode: {format: json_lines}
        for_each: data
        attributes:
          - {key: id, value: 'element.value["id"]'}
        items:
          - {name: level, value: 'element.value["v"]'}
