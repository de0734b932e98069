# The shape of the messages is from https://github.com/Blueforcer/awtrix-ng/issues/9
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [hall/clock/stats]
        attributes:
          - {key: note, value: 'data["note"]'}
        items:
          - {flatten: data}
