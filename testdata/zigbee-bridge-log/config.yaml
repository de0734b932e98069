receivers:
  mqtt2otel:
    logs:
      - name: bridge
        topics: ["zigbee2mqtt/bridge/logging"]
        decode: {format: json}
        body: 'data["message"]'
        severity: 'data["level"]'
