# Tasmota plugs, meters and relays: energy, state and availability.
#   mqtt2otel try --config examples/tasmota.yaml --messages examples/messages/tasmota.jsonl

receivers:
  mqtt2otel/tasmota:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    # Points have the arrival time, because Tasmota's own is local time with no zone.
    # Readings are held for 20 minutes, which is four reports at Tasmota's default TelePeriod.
    metrics:
      # A meter with several phases or channels may send any reading as a list.
      # Each entry of a list gets the attribute phase, from 1.
      - name: power
        topics: ["tele/{device}/SENSOR"]
        for_each: 'data["ENERGY"]["Power"]'
        attributes:
          - {key: phase, value: 'If(IsList(data["ENERGY"]["Power"]), element.key + 1, nil)'}
        items:
          - {name: tasmota.power, unit: W, hold: 20m}
      - name: voltage
        topics: ["tele/{device}/SENSOR"]
        for_each: 'data["ENERGY"]["Voltage"]'
        attributes:
          - {key: phase, value: 'If(IsList(data["ENERGY"]["Voltage"]), element.key + 1, nil)'}
        items:
          - {name: tasmota.voltage, unit: V, hold: 20m}
      - name: current
        topics: ["tele/{device}/SENSOR"]
        for_each: 'data["ENERGY"]["Current"]'
        attributes:
          - {key: phase, value: 'If(IsList(data["ENERGY"]["Current"]), element.key + 1, nil)'}
        items:
          - {name: tasmota.current, unit: A, hold: 20m}
      - name: energy
        topics: ["tele/{device}/SENSOR"]
        for_each: 'data["ENERGY"]["Total"]'
        attributes:
          - {key: phase, value: 'If(IsList(data["ENERGY"]["Total"]), element.key + 1, nil)'}
        items:
          - {name: tasmota.energy, unit: kWh, type: total, hold: 20m}
      - name: sensors
        topics: ["tele/{device}/SENSOR"]
        for_each: 'data'
        where: 'IsMap(element.value)'
        attributes:
          - {key: sensor, value: 'element.key'}
        items:
          - name: tasmota.sensor.temperature
            unit: Cel
            value: 'element.value["Temperature"]'
            optional: true
            hold: 20m
            overrides:
              - {where: 'data["TempUnit"] == "F"', value: 'Round((item.value - 32) / 1.8, 2)'}
          - {name: tasmota.sensor.humidity, unit: "%", value: 'element.value["Humidity"]', optional: true, hold: 20m}
      # A lone relay is POWER. Several are POWER1, POWER2 and so on, and get the attribute relay.
      - name: relays
        topics: ["tele/{device}/STATE"]
        for_each: 'data'
        where: 'IsMatch(element.key, "^POWER\\d*$$")'
        attributes:
          - {key: relay, value: 'Number(Extract(element.key, "\\d+"))'}
        items:
          - {name: tasmota.relay.on, hold: 20m}
      - name: state
        topics: ["tele/{device}/STATE"]
        items:
          - {name: tasmota.uptime, unit: s, value: 'data["UptimeSec"]', hold: 20m}
          - {name: tasmota.wifi.quality, unit: "%", value: 'data["Wifi"]["RSSI"]', optional: true, hold: 20m}
          # Adding 0 starts the series before the first disconnect, so that a scrape sees it rise.
          - {name: tasmota.disconnects, unit: "{disconnect}", type: counter, value: 0, hold: 720h}
      - name: availability
        topics: ["tele/{device}/LWT"]
        decode: {format: text}
        items:
          # Sent only on a change.
          - {name: tasmota.online, hold: 720h}
          - {name: tasmota.disconnects, unit: "{disconnect}", type: counter, where: 'data == "Offline"', hold: 720h}
      - name: presence
        topics: ["tele/{device}/STATE", "tele/{device}/SENSOR"]
        items:
          - {name: tasmota.present, type: presence, timeout: 20m}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

service:
  pipelines:
    metrics/tasmota: {receivers: [mqtt2otel/tasmota], exporters: [otlp_grpc]}
