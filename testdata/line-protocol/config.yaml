# The shape of the messages is from https://github.com/iotfablab/n2kparser/issues/2
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [boat/influx]
        decode: {format: line_protocol}
        for_each: data
        timestamp: {value: 'element.value["timestamp"]'}
        attributes_from: ['element.value["tags"]']
        items:
          - {name_from: 'element.value["measurement"]', flatten: 'element.value["fields"]'}
