# The shape of the messages is from https://github.com/home-assistant/core/issues/91592
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [relay/input4]
        decode: {format: text}
        attributes:
          - {key: unit, value: 'Quantity(data)["unit"]'}
        items:
          - {name: input, value: 'Quantity(data)["value"]'}
