# Shelly relays, plugs, meters and sensors: the first generation, with a topic for each value, and later ones, with JSON.
# Source: shelly-api-docs.shelly.cloud.
# Base: shellies
#
# Only the first generation has that base. The topics of later devices start with the device's own name.
lookups:
  # The keys of all generations. A key with no name here keeps its own.
  shelly_keys:
    power: {unit: W}
    apower: {name: shelly.power, unit: W}
    act_power: {name: shelly.power, unit: W}
    aprt_power: {name: shelly.apparent_power, unit: VA}
    reactive_power: {unit: var}
    energy: {unit: Wh, type: total}
    total: {name: shelly.energy, unit: Wh, type: total}
    total_act_energy: {name: shelly.energy, unit: Wh, type: total}
    total_returned: {name: shelly.energy.returned, unit: Wh, type: total}
    total_act_ret_energy: {name: shelly.energy.returned, unit: Wh, type: total}
    voltage: {unit: V}
    current: {unit: A}
    freq: {name: shelly.frequency, unit: Hz}
    pf: {name: shelly.power_factor}
    pos: {name: shelly.position, unit: "%"}
    current_pos: {name: shelly.position, unit: "%"}
    brightness: {unit: "%"}
    temperature: {unit: Cel}
    tC: {name: shelly.temperature, unit: Cel}
    humidity: {unit: "%"}
    rh: {name: shelly.humidity, unit: "%"}
    battery: {unit: "%"}
    lux: {name: shelly.illuminance, unit: lx}
    concentration: {unit: ppm}
metrics:
  # The Shelly 2 has one meter for both relays, so its topics have no channel. On a 3EM, the channels are the phases.
  - name: shelly_gen1_channels
    topics:
      - "shellies/{device}/relay/{channel}/{_key}"
      - "shellies/{device}/light/{channel}/{_key}"
      - "shellies/{device}/roller/{channel}/{_key}"
      - "shellies/{device}/relay/{_key}"
    where: 'not IsMatch(captures["_key"], "^(\\d+|command|set|status)$")'
    decode: {format: text}
    items:
      - name_from: &gen1_name 'Concat(["shelly", captures["_key"]], ".")'
        metric_from: &gen1_key 'Lookup("shelly_keys", captures["_key"])'
        optional: true
        hold: 20m
        overrides:
          # Watt-minutes, from 0 after each restart.
          - {where: 'captures["_key"] == "energy"', value: 'Number(data) / 60'}
  # The EM and 3EM. Their totals outlast a restart, unlike energy and returned_energy.
  - name: shelly_gen1_meters
    topics: ["shellies/{device}/emeter/{channel}/{_key}"]
    where: 'not IsMatch(captures["_key"], "^(energy|returned_energy|command)$")'
    decode: {format: text}
    items:
      - {name_from: *gen1_name, metric_from: *gen1_key, optional: true, hold: 20m}
  # A battery device may sleep for 12 hours. Set it to Celsius, since the topic does not tell the unit.
  - name: shelly_gen1_sensors
    topics: ["shellies/{device}/sensor/{_key}"]
    decode: {format: text}
    items:
      - name_from: *gen1_name
        metric_from: *gen1_key
        optional: true
        hold: 24h
        overrides:
          - {where: 'data == "close"', value: 0}
  - name: shelly_gen1_relays
    topics: ["shellies/{device}/relay/{channel}"]
    where: 'IsMatch(captures["channel"], "^\\d+$")'
    decode: {format: text}
    items:
      # A relay that reports overpower has switched itself off.
      - {name: shelly.relay.on, value: 'Replace(data, "overpower", "off")', optional: true, hold: 20m}
  # This is always in Celsius. Fahrenheit has a topic of its own.
  - name: shelly_gen1_internal_temperature
    topics: ["shellies/{device}/temperature"]
    decode: {format: text}
    items:
      - {name: shelly.internal_temperature, unit: Cel, optional: true, hold: 20m}
  - name: shelly_gen1_probes
    topics: ["shellies/{device}/ext_temperatures"]
    for_each: 'data'
    attributes:
      - {key: probe, value: 'element.value["hwID"]'}
    items:
      # A probe that does not answer reads 999.
      - {name: shelly.temperature, unit: Cel, value: 'If(Compare(element.value["tC"], "==", 999), nil, element.value["tC"])', hold: 20m}
  # Later devices send what has changed to events/rpc, under the names of their components, such as switch:0.
  # They can also send each component's whole status to a topic of its own. Both are read alike.
  - name: shelly_gen2_channels
    topics: &gen2_topics ["{device}/events/rpc", "{device}/status/{_component}"]
    # Other makes use such topics too.
    decode: &json {format: json, optional: true}
    for_each: &components 'Coalesce([data["params"], Entry(captures["_component"], data)])'
    where: 'IsMatch(element.key, "^(switch|cover|light|pm1):\\d+$")'
    attributes:
      - {key: channel, value: 'Extract(element.key, ":(\\d+)")'}
    items:
      # Sent only on a change.
      - {name: shelly.relay.on, value: 'element.value["output"]', optional: true, hold: 720h}
      - {name: shelly.internal_temperature, unit: Cel, value: 'element.value["temperature"]["tC"]', optional: true, hold: 1h}
      - {name: shelly.energy.returned, unit: Wh, type: total, value: 'element.value["ret_aenergy"]["total"]', optional: true, hold: 1h}
      # aenergy counts both directions, so the energy consumed is aenergy less ret_aenergy, on devices that have that.
      # A pm1 has it, so its aenergy alone does not tell what was consumed.
      - name: shelly.energy
        unit: Wh
        type: total
        where: 'element.value["ret_aenergy"] != nil or not HasPrefix(element.key, "pm1:")'
        value: 'Round(element.value["aenergy"]["total"] - Coalesce([element.value["ret_aenergy"]["total"], 0.0]), 3)'
        optional: true
        hold: 1h
  - name: shelly_gen2_readings
    topics: *gen2_topics
    decode: *json
    for_each: [*components, 'element.value']
    where: >-
      IsMatch(parent.key, "^(switch|cover|light|pm1|em1|em1data|input|voltmeter):\\d+$")
      and not IsString(element.value)
      and not IsMatch(element.key, "^(id|output|temperature|aenergy|ret_aenergy)$|^(timer|move)_")
    attributes:
      - {key: channel, value: 'Extract(parent.key, ":(\\d+)")'}
    items:
      - name_from: &gen2_name 'Concat(["shelly", element.key], ".")'
        metric_from: &gen2_key 'Lookup("shelly_keys", element.key)'
        optional: true
        hold: 1h
  # A three-phase meter starts its keys with the phase, as in a_act_power.
  - name: shelly_gen2_phases
    topics: *gen2_topics
    decode: *json
    for_each: [*components, 'element.value']
    where: 'IsMatch(parent.key, "^(em|emdata):\\d+$") and IsMatch(element.key, "^[abc]_")'
    attributes:
      - {key: channel, value: 'Extract(parent.key, ":(\\d+)")'}
      - {key: phase, value: 'Extract(element.key, "^.")'}
    items:
      - name_from: 'Concat(["shelly", Extract(element.key, "_(.*)")], ".")'
        metric_from: 'Lookup("shelly_keys", Extract(element.key, "_(.*)"))'
        optional: true
        hold: 1h
  # A built-in sensor has the ID 0, and the probes of an add-on have IDs from 100.
  - name: shelly_gen2_sensors
    topics: *gen2_topics
    decode: *json
    for_each: [*components, 'element.value']
    where: 'IsMatch(parent.key, "^(temperature|humidity|illuminance|smoke|flood):\\d+$") and not IsMatch(element.key, "^(id|tF)$")'
    attributes:
      - {key: probe, value: 'Extract(parent.key, ":(\\d+)")'}
    items:
      - {name_from: *gen2_name, metric_from: *gen2_key, optional: true, hold: 24h}
  - name: shelly_gen2_battery
    topics: *gen2_topics
    decode: *json
    for_each: *components
    where: 'element.key == "devicepower:0"'
    items:
      - {name: shelly.battery, unit: "%", value: 'element.value["battery"]["percent"]', optional: true, hold: 24h}
      - {name: shelly.battery_voltage, unit: V, value: 'element.value["battery"]["V"]', optional: true, hold: 24h}
  - name: shelly_gen2_system
    topics: *gen2_topics
    decode: *json
    for_each: *components
    # Other makes have a status/sys too, but not this key.
    where: 'element.key == "sys" and element.value["cfg_rev"] != nil'
    items:
      - {name: shelly.uptime, unit: s, value: 'element.value["uptime"]', optional: true}
      - {name: shelly.memory.free, unit: By, value: 'element.value["ram_free"]', optional: true}
  - name: shelly_availability
    topics: ["shellies/{device}/online", "{device}/online"]
    decode: {format: regex, pattern: '^(?P<online>true|false)$', optional: true}
    items:
      # A battery device goes offline after each report, and its readings should outlast that.
      - name: device.online
        type: availability
        value: 'data["online"]'
        where: 'not IsMatch(captures["device"], "(?i)^shelly(plus)?(ht|flood|dw|smoke|button)")'
      - {name: shelly.online, value: 'data["online"]', hold: 720h}
