# Zigbee2MQTT: the readings and availability of all devices, and the bridge's log.
#   mqtt2otel try --config examples/zigbee2mqtt.yaml --messages examples/messages/zigbee2mqtt.jsonl

receivers:
  mqtt2otel/zigbee2mqtt:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    metrics:
      # Battery devices report seldom, so readings are held for hours.
      - name: devices
        # A friendly name may hold slashes.
        topics: ["zigbee2mqtt/{device...}"]
        where: 'not IsMatch(captures["device"], "^bridge/|/(set|get|availability)(/|$$)")'
        # Some topics below a device hold plain text.
        decode: {format: json, optional: true}
        items:
          - {name: zigbee.temperature, unit: Cel, value: 'data["temperature"]', optional: true, hold: 6h}
          - {name: zigbee.humidity, unit: "%", value: 'data["humidity"]', optional: true, hold: 6h}
          - {name: zigbee.battery, unit: "%", value: 'data["battery"]', optional: true, hold: 6h}
          - {name: zigbee.link_quality, value: 'data["linkquality"]', optional: true, hold: 6h}
          - {name: zigbee.contact, value: 'data["contact"]', optional: true, hold: 6h}
          - {name: zigbee.occupancy, value: 'data["occupancy"]', optional: true, hold: 6h}
          - name: zigbee.on
            value: 'data["state"]'
            optional: true
            hold: 6h
            # A cover is 1 unless it is closed.
            overrides:
              - {where: 'data["state"] == "CLOSE"', value: 0}
              - {where: 'data["state"] == "STOP"', value: 'Sign(data["position"])'}
          - {name: zigbee.water_leak, value: 'data["water_leak"]', optional: true, hold: 6h}
          - {name: zigbee.co2, unit: ppm, value: 'data["co2"]', optional: true, hold: 6h}
          - {name: zigbee.position, unit: "%", value: 'data["position"]', optional: true, hold: 6h}
          - {name: zigbee.power, unit: W, value: 'data["power"]', optional: true, hold: 6h}
          - {name: zigbee.energy, unit: kWh, type: total, value: 'data["energy"]', optional: true, hold: 6h}
      # Turn on availability in Zigbee2MQTT's settings to get these. They are sent only on a change.
      - name: availability
        topics: ["zigbee2mqtt/{_path...}"]
        where: 'HasSuffix(captures["_path"], "/availability")'
        # The payload is {"state":"online"}, or in older versions the bare word.
        decode: &online {format: regex, pattern: '\b(?P<state>online|offline)\b'}
        attributes:
          - {key: device, value: 'Extract(captures["_path"], "^(.*)/")'}
        items:
          - {name: zigbee.online, value: 'data["state"]', hold: 720h}
      - name: bridge_state
        topics: ["zigbee2mqtt/bridge/state"]
        decode: *online
        items:
          - {name: zigbee.bridge.online, value: 'data["state"]', hold: 720h}
    logs:
      - name: bridge
        topics: ["zigbee2mqtt/bridge/logging"]
        # All lines share one topic, so a few bad ones must not block the rest.
        error_handling: {block_topics: false}
        decode: {format: json, optional: true}
        body: 'data["message"]'
        severity: 'data["level"]'

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

service:
  pipelines:
    metrics/zigbee2mqtt: {receivers: [mqtt2otel/zigbee2mqtt], exporters: [otlp_grpc]}
    logs/zigbee2mqtt: {receivers: [mqtt2otel/zigbee2mqtt], exporters: [otlp_grpc]}
