# The shape of the messages is from https://github.com/openhab/openhab1-addons/issues/5034
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [gauge/recent]
        items:
          - {name: latest, value: 'data[-1]'}
