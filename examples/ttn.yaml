# The Things Network: decoded uplinks, and how well each gateway heard them.
#   mqtt2otel try --config examples/ttn.yaml --messages examples/messages/ttn.jsonl

receivers:
  mqtt2otel/ttn:
    # Your cluster, such as tls://eu1.cloud.thethings.network:8883.
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    username: ${env:TTN_APPLICATION:-orchard@ttn}
    password: ${env:TTN_API_KEY:-your-api-key}
    protocol_version: "3.1.1"
    qos: 0
    error_handling:
      # Many devices share these rules, so a few bad ones must not switch them off.
      deactivate_rules: false
      deactivate_items: false
      failures_before_block: 3
      retry_after: 5m
    metrics:
      - name: uplinks
        topics: ["v3/{application}/devices/{device}/up"]
        timestamp: {value: 'data["received_at"]'}
        items:
          - {name: lorawan.payload, flatten: 'data["uplink_message"]["decoded_payload"]', optional: true}
          # The network leaves out fields that are 0.
          - {name: lorawan.frames, unit: "{frame}", type: total, value: 'data["uplink_message"]["f_cnt"]', default: 0}
          - {name: lorawan.frequency, unit: Hz, value: 'data["uplink_message"]["settings"]["frequency"]'}
          - {name: lorawan.airtime, unit: s, value: 'Seconds(Duration(data["uplink_message"]["consumed_airtime"]))', optional: true}
      - name: gateways
        topics: ["v3/{application}/devices/{device}/up"]
        timestamp: {value: 'data["received_at"]'}
        for_each: 'data["uplink_message"]["rx_metadata"]'
        attributes:
          - {key: gateway, value: 'element.value["gateway_ids"]["gateway_id"]'}
        items:
          - {name: lorawan.rssi, unit: dBm, value: 'element.value["rssi"]'}
          - {name: lorawan.snr, unit: dB, value: 'element.value["snr"]', default: 0}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    sending_queue:
      # By bytes, so that no request passes the 4 MiB that gRPC servers take.
      batch: {flush_timeout: 200ms, sizer: bytes, min_size: 250000, max_size: 4000000}

service:
  pipelines:
    metrics/ttn: {receivers: [mqtt2otel/ttn], exporters: [otlp_grpc]}
