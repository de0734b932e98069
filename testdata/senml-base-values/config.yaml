# The shape of the messages is from https://github.com/absmach/magistrala/issues/502
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [till/senml]
        decode: {format: senml}
        for_each: data
        timestamp: {value: 'element.value["timestamp"]'}
        attributes:
          - {key: sensor, value: 'element.value["name"]'}
          - {key: unit, value: 'element.value["unit"]'}
        items:
          - {name: reading, value: 'element.value["value"]'}
