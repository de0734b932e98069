receivers:
  mqtt2otel:
    metrics:
      - name: devices
        topics: ["zigbee2mqtt/{device...}"]
        where: 'not HasSuffix(topic, "/set")'
        items:
          - {flatten: 'data'}
