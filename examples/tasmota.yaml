# Tasmota plugs and relays: energy, state and availability.
#   mqtt2otel try --config examples/tasmota.yaml --messages examples/messages/tasmota.jsonl

receivers:
  mqtt2otel/tasmota:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    error_handling:
      # Many devices share these rules, so a few bad ones must not switch them off.
      deactivate_rules: false
      deactivate_items: false
      failures_before_block: 3
      retry_after: 5m
    metrics:
      - name: energy
        topics: ["tele/{device}/SENSOR"]
        # Devices without an energy monitor use this topic too.
        where: 'data["ENERGY"]["Power"] != nil'
        # Tasmota sends its local time with no offset.
        timestamp: {value: 'data["Time"]', location: Europe/Berlin}
        items:
          - {name: tasmota.power, unit: W, value: 'data["ENERGY"]["Power"]'}
          - {name: tasmota.voltage, unit: V, value: 'data["ENERGY"]["Voltage"]', optional: true}
          - {name: tasmota.current, unit: A, value: 'data["ENERGY"]["Current"]', optional: true}
          - name: tasmota.energy
            unit: kWh
            type: total
            value: 'data["ENERGY"]["Total"]'
            # After a power cut the total falls back a little, to its last saved value.
            reset_tolerance: 0.1
      - name: state
        topics: ["tele/{device}/STATE"]
        timestamp: {value: 'data["Time"]', location: Europe/Berlin}
        items:
          - {name: tasmota.relay.on, value: 'Coalesce([data["POWER"], data["POWER1"]])', optional: true}
          - {name: tasmota.uptime, unit: s, value: 'data["UptimeSec"]'}
          - {name: tasmota.wifi.quality, unit: "%", value: 'data["Wifi"]["RSSI"]', optional: true}
      - name: availability
        topics: ["tele/{device}/LWT"]
        decode: {format: text}
        items:
          # Sent only on a change, so it is held.
          - {name: tasmota.online, hold: 720h}
          - {name: tasmota.disconnects, unit: "{disconnect}", type: counter, where: 'data == "Offline"'}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    sending_queue:
      # By bytes, so that no request passes the 4 MiB that gRPC servers take.
      batch: {flush_timeout: 200ms, sizer: bytes, min_size: 250000, max_size: 4000000}

service:
  pipelines:
    metrics/tasmota: {receivers: [mqtt2otel/tasmota], exporters: [otlp_grpc]}
