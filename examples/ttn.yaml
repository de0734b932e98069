# The Things Network: decoded uplinks, and how well each gateway heard them.
#   mqtt2otel try --config examples/ttn.yaml --messages examples/messages/ttn.jsonl

receivers:
  mqtt2otel/ttn:
    # Set TTN_ENDPOINT to your cluster, such as tls://eu1.cloud.thethings.network:8883.
    endpoint: ${env:TTN_ENDPOINT:-${env:MQTT_ENDPOINT:-tcp://localhost:1883}}
    username: ${env:TTN_APPLICATION:-orchard@ttn}
    password: ${env:TTN_API_KEY:-your-api-key}
    protocol_version: "3.1.1"
    qos: 0
    metrics:
      # LoRaWAN devices report seldom, so readings are held for hours.
      - name: uplinks
        topics: ["v3/{application}/devices/{device}/up"]
        timestamp: {value: 'data["received_at"]'}
        items:
          - {name: lorawan.payload, flatten: 'data["uplink_message"]["decoded_payload"]', optional: true, hold: 6h}
          # The network leaves out fields that are 0.
          - {name: lorawan.frames, unit: "{frame}", type: total, value: 'data["uplink_message"]["f_cnt"]', default: 0, hold: 6h}
          - {name: lorawan.frequency, unit: Hz, value: 'data["uplink_message"]["settings"]["frequency"]', hold: 6h}
          - {name: lorawan.airtime, unit: s, value: 'Seconds(Duration(data["uplink_message"]["consumed_airtime"]))', optional: true, hold: 6h}
          - {name: lorawan.present, type: presence, timeout: 6h}
      - name: gateways
        topics: ["v3/{application}/devices/{device}/up"]
        timestamp: {value: 'data["received_at"]'}
        for_each: 'data["uplink_message"]["rx_metadata"]'
        attributes:
          # Every gateway of another network has the gateway_id "packetbroker". Its own ID is under packet_broker.
          - key: gateway
            value: >-
              Coalesce([
              element.value["packet_broker"]["forwarder_gateway_id"],
              element.value["packet_broker"]["forwarder_gateway_eui"],
              element.value["gateway_ids"]["gateway_id"]])
          - {key: network, value: 'element.value["packet_broker"]["forwarder_net_id"]', optional: true}
          - {key: tenant, value: 'element.value["packet_broker"]["forwarder_tenant_id"]', optional: true}
        items:
          # Not every gateway reports it.
          - {name: lorawan.rssi, unit: dBm, value: 'element.value["rssi"]', optional: true, hold: 6h}
          - {name: lorawan.snr, unit: dB, value: 'element.value["snr"]', default: 0, hold: 6h}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

service:
  pipelines:
    metrics/ttn: {receivers: [mqtt2otel/ttn], exporters: [otlp_grpc]}
