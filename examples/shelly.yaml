# Shelly relays and plugs: the first generation, with a topic for each value, and later ones, with JSON.
#   mqtt2otel try --config examples/shelly.yaml --messages examples/messages/shelly.jsonl

receivers:
  mqtt2otel/shelly:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    error_handling:
      # Many devices share these rules, so a few bad ones must not switch them off.
      deactivate_rules: false
      deactivate_items: false
      failures_before_block: 3
      retry_after: 5m
    # The two kinds of filter overlap in theory, and would otherwise be merged into +/+/+.
    subscriptions: ["shellies/#", "+/status/+"]
    metrics:
      - name: gen1_power
        topics: ["shellies/{device}/relay/{channel}/power"]
        items:
          - {name: shelly.power, unit: W}
      - name: gen1_energy
        topics: ["shellies/{device}/relay/{channel}/energy"]
        items:
          # Watt-minutes, from 0 after each restart.
          - {name: shelly.energy, unit: Wh, type: total, value: 'data / 60'}
      - name: gen1_relay
        topics: ["shellies/{device}/relay/{channel}"]
        decode: {format: text}
        items:
          - {name: shelly.relay.on, value: 'data', optional: true}
      - name: gen1_probes
        topics: ["shellies/{device}/ext_temperatures"]
        for_each: 'data'
        attributes:
          - {key: probe, value: 'element.value["hwID"]'}
        items:
          - {name: shelly.temperature, unit: Cel, value: 'element.value["tC"]'}
      - name: gen2_switch
        topics: ["{device}/status/{_component}"]
        where: 'HasPrefix(captures["_component"], "switch:")'
        attributes:
          - {key: channel, value: 'String(Int(data["id"]))'}
        items:
          - {name: shelly.relay.on, value: 'data["output"]'}
          - {name: shelly.power, unit: W, value: 'data["apower"]', optional: true}
          - {name: shelly.voltage, unit: V, value: 'data["voltage"]', optional: true}
          - {name: shelly.energy, unit: Wh, type: total, value: 'data["aenergy"]["total"]', optional: true}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    sending_queue:
      # By bytes, so that no request passes the 4 MiB that gRPC servers take.
      batch: {flush_timeout: 200ms, sizer: bytes, min_size: 250000, max_size: 4000000}

service:
  pipelines:
    metrics/shelly: {receivers: [mqtt2otel/shelly], exporters: [otlp_grpc]}
