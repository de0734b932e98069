# The shape of the messages is from https://github.com/node-red/node-red/issues/3071
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [plug/status]
        decode: {format: json5}
        items:
          - {name: boots, value: 'data["boots"]'}
