# The shape of the messages is from https://discourse.nodered.org/t/scaled-value-while-reading-modbus/75871/4
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [bus/doser]
        items:
          - {name: flow, value: 'BitOr(ShiftLeft(data[0], 16), data[1]) / 10'}
