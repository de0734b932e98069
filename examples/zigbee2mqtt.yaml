# Zigbee2MQTT: the readings of all devices, and the bridge's log.
#   mqtt2otel try --config examples/zigbee2mqtt.yaml --messages examples/messages/zigbee2mqtt.jsonl

receivers:
  mqtt2otel/zigbee2mqtt:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    error_handling:
      # Many devices share these rules, so a few bad ones must not switch them off.
      deactivate_rules: false
      deactivate_items: false
      failures_before_block: 3
      retry_after: 5m
    metrics:
      - name: devices
        # A friendly name may hold slashes.
        topics: ["zigbee2mqtt/{device...}"]
        where: 'not IsMatch(captures["device"], "^bridge/|/(set|get|availability)(/|$$)")'
        # Some topics below a device hold plain text.
        decode: {format: json, optional: true}
        items:
          - {name: zigbee.temperature, unit: Cel, value: 'data["temperature"]', optional: true}
          - {name: zigbee.humidity, unit: "%", value: 'data["humidity"]', optional: true}
          - {name: zigbee.battery, unit: "%", value: 'data["battery"]', optional: true}
          - {name: zigbee.link_quality, value: 'data["linkquality"]', optional: true}
          - {name: zigbee.contact, value: 'data["contact"]', optional: true}
          - {name: zigbee.occupancy, value: 'data["occupancy"]', optional: true}
          - {name: zigbee.on, value: 'data["state"]', optional: true}
          - {name: zigbee.power, unit: W, value: 'data["power"]', optional: true}
          - {name: zigbee.energy, unit: kWh, type: total, value: 'data["energy"]', optional: true}
    logs:
      - name: bridge
        topics: ["zigbee2mqtt/bridge/logging"]
        decode: {format: json}
        body: 'data["message"]'
        severity: 'data["level"]'

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    sending_queue:
      # By bytes, so that no request passes the 4 MiB that gRPC servers take.
      batch: {flush_timeout: 200ms, sizer: bytes, min_size: 250000, max_size: 4000000}

service:
  pipelines:
    metrics/zigbee2mqtt: {receivers: [mqtt2otel/zigbee2mqtt], exporters: [otlp_grpc]}
    logs/zigbee2mqtt: {receivers: [mqtt2otel/zigbee2mqtt], exporters: [otlp_grpc]}
