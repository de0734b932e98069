# The shape of the messages is from https://github.com/mtconnect/cppagent/issues/559
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [gate/tags]
        for_each: 'data["tags"]'
        attributes:
          - {key: tag, value: 'element.value["id"]'}
        items:
          - {name: tag, value: 'element.value["v"]'}
