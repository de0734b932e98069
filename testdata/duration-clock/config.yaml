# The shape of the messages is from https://github.com/arendst/Tasmota/issues/1211
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [gate/state]
        items:
          - {name: uptime, value: 'Duration(data["up"])'}
