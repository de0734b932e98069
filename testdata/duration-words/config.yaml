# The shape of the messages is from https://github.com/ironsheep/RPi-Reporter-MQTT2HA-Daemon/issues/53
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [rack/n1]
        items:
          - {name: uptime, value: 'Duration(data["up"])'}
