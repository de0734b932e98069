# Shelly relays, plugs and meters: the first generation, with a topic for each value, and later ones, with JSON.
#   mqtt2otel try --config examples/shelly.yaml --messages examples/messages/shelly.jsonl

receivers:
  mqtt2otel/shelly:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    # The rules' filters can overlap. Without this list, the receiver would merge them into one that matches far more.
    subscriptions: ["shellies/#", "+/events/rpc", "+/status/+", "+/online"]
    metrics:
      # The Shelly 2 has one meter for both relays, so its topics have no channel.
      - name: gen1_power
        topics: ["shellies/{device}/relay/{channel}/power", "shellies/{device}/relay/power"]
        items:
          - {name: shelly.power, unit: W, hold: 20m}
      - name: gen1_energy
        topics: ["shellies/{device}/relay/{channel}/energy", "shellies/{device}/relay/energy"]
        items:
          # Watt-minutes, from 0 after each restart.
          - {name: shelly.energy, unit: Wh, type: total, value: 'data / 60', hold: 20m}
      - name: gen1_relay
        topics: ["shellies/{device}/relay/{channel}"]
        where: 'IsMatch(captures["channel"], "^\\d+$$")'
        decode: {format: text}
        items:
          # A relay that reports overpower has switched itself off.
          - {name: shelly.relay.on, value: 'Replace(data, "overpower", "off")', optional: true, hold: 20m}
      # The EM and 3EM. Their totals are in Wh, and outlast a restart. On a 3EM, the channels are the phases.
      - name: gen1_meters
        topics:
          - {filter: "shellies/{device}/emeter/{channel}/power", vars: {name: shelly.power, unit: W}}
          - {filter: "shellies/{device}/emeter/{channel}/voltage", vars: {name: shelly.voltage, unit: V}}
          - {filter: "shellies/{device}/emeter/{channel}/current", vars: {name: shelly.current, unit: A}}
        items:
          - {name_from: 'vars["name"]', unit_from: 'vars["unit"]', hold: 20m}
      - name: gen1_meter_totals
        topics:
          - {filter: "shellies/{device}/emeter/{channel}/total", vars: {name: shelly.energy}}
          - {filter: "shellies/{device}/emeter/{channel}/total_returned", vars: {name: shelly.energy.returned}}
        items:
          - {name_from: 'vars["name"]', unit: Wh, type: total, hold: 20m}
      - name: gen1_probes
        topics: ["shellies/{device}/ext_temperatures"]
        for_each: 'data'
        attributes:
          - {key: probe, value: 'element.value["hwID"]'}
        items:
          # A probe that does not answer reads 999.
          - {name: shelly.temperature, unit: Cel, value: 'If(Compare(element.value["tC"], "==", 999), nil, element.value["tC"])', hold: 20m}
      # Later devices send what has changed to events/rpc, under the names of their components, such as switch:0.
      # They can also send each component's whole status to a topic of its own. Both are read alike.
      - name: gen2_channels
        topics: &gen2_topics ["{device}/events/rpc", "{device}/status/{_component}"]
        # Other makes use such topics too.
        decode: {format: json, optional: true}
        for_each: &gen2_components 'Coalesce([data["params"], Entry(captures["_component"], data)])'
        where: 'IsMatch(element.key, "^(switch|cover|light|pm1|em1|em1data):")'
        attributes:
          - {key: channel, value: 'Extract(element.key, ":(\\d+)")'}
        items:
          # Sent only on a change.
          - {name: shelly.relay.on, value: 'element.value["output"]', optional: true, hold: 720h}
          - {name: shelly.power, unit: W, value: 'Coalesce([element.value["apower"], element.value["act_power"]])', optional: true, hold: 1h}
          - {name: shelly.voltage, unit: V, value: 'element.value["voltage"]', optional: true, hold: 1h}
          - {name: shelly.current, unit: A, value: 'element.value["current"]', optional: true, hold: 1h}
          # aenergy counts both directions, so the energy consumed is aenergy less ret_aenergy, on devices that have that.
          # A pm1 has it, so its aenergy alone does not tell what was consumed.
          - name: shelly.energy
            unit: Wh
            type: total
            where: 'element.value["ret_aenergy"] != nil or not HasPrefix(element.key, "pm1:")'
            value: >-
              Coalesce([
              Round(element.value["aenergy"]["total"] - element.value["ret_aenergy"]["total"], 3),
              element.value["aenergy"]["total"],
              element.value["total_act_energy"]])
            optional: true
            hold: 1h
          - name: shelly.energy.returned
            unit: Wh
            type: total
            value: 'Coalesce([element.value["ret_aenergy"]["total"], element.value["total_act_ret_energy"]])'
            optional: true
            hold: 1h
      # A three-phase meter starts its keys with the phase, as in a_act_power.
      - name: gen2_phases
        topics: *gen2_topics
        decode: {format: json, optional: true}
        for_each: [*gen2_components, '["a", "b", "c"]']
        where: 'IsMatch(parent.key, "^(em|emdata):")'
        attributes:
          - {key: channel, value: 'Extract(parent.key, ":(\\d+)")'}
          - {key: phase, value: 'element.value'}
        items:
          - {name: shelly.power, unit: W, value: 'parent.value[Concat([element.value, "act_power"], "_")]', optional: true, hold: 1h}
          - {name: shelly.voltage, unit: V, value: 'parent.value[Concat([element.value, "voltage"], "_")]', optional: true, hold: 1h}
          - {name: shelly.current, unit: A, value: 'parent.value[Concat([element.value, "current"], "_")]', optional: true, hold: 1h}
          - name: shelly.energy
            unit: Wh
            type: total
            value: 'parent.value[Concat([element.value, "total_act_energy"], "_")]'
            optional: true
            hold: 1h
          - name: shelly.energy.returned
            unit: Wh
            type: total
            value: 'parent.value[Concat([element.value, "total_act_ret_energy"], "_")]'
            optional: true
            hold: 1h
      # A built-in sensor has the ID 0, and the probes of an add-on have IDs from 100. A battery device may sleep for hours.
      - name: gen2_sensors
        topics: *gen2_topics
        decode: {format: json, optional: true}
        for_each: *gen2_components
        where: 'IsMatch(element.key, "^(temperature|humidity):")'
        attributes:
          - {key: probe, value: 'Extract(element.key, ":(\\d+)")'}
        items:
          - {name: shelly.temperature, unit: Cel, value: 'element.value["tC"]', optional: true, hold: 24h}
          - {name: shelly.humidity, unit: "%", value: 'element.value["rh"]', optional: true, hold: 24h}
      - name: availability
        topics: ["shellies/{device}/online", "{device}/online"]
        decode: {format: text}
        items:
          # Sent only on a change.
          - {name: shelly.online, optional: true, hold: 720h}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

service:
  pipelines:
    metrics/shelly: {receivers: [mqtt2otel/shelly], exporters: [otlp_grpc]}
