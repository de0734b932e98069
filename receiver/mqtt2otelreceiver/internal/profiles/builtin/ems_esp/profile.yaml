# EMS-ESP: Bosch, Buderus and Nefit boilers, heat pumps and thermostats, and the gateway's own probes.
# Source: github.com/emsesp/EMS-ESP32, dump_entities.csv and system.cpp.
# Base: ems-esp
# Signs: boiler_data thermostat_data
#
# Leave the gateway set to Celsius, since the payloads do not tell the unit.
lookups:
  # The keys whose unit does not follow from one of the words below.
  ems_esp_units:
    syspress: bar
    flamecurr: uA
    hppower: kW
    hpcurrpower: W
    solarpower: W
    energytoday: Wh
    energylasthour: Wh
    curflow: l/min
    pc0flow: l/h
    pc1flow: l/h
    airhumidity: "%"
    hpbrinein: Cel
    hpbrineout: Cel
    hptc0: Cel
    hptc1: Cel
    hptc3: Cel
    heatblock: Cel
    tempok: ""
    wwtempok: ""
    temprise: ""
    tempstatus: ""
  # A word in a key tells its unit, as temp does in curflowtemp.
  ems_esp_words:
    temp: Cel
    mod: "%"
    spd: "%"
    burnpow: "%"
  ems_esp_totals:
    nrg: {unit: kWh, type: total}
    meter: {unit: kWh, type: total}
    energytotal: {unit: kWh, type: total}
    starts: {unit: "{start}", type: total}
    workm: {unit: min, type: total}
    worktime: {unit: min, type: total}
    uptime: {unit: min, type: total}
metrics:
  # A circuit, such as hc1 or dhw, is a map in the payload. Any other member counts as a map of one.
  - name: ems_esp_devices
    topics: ["ems-esp/{_topic}"]
    decode: &json {format: json, optional: true}
    for_each: ['data', 'If(IsMap(element.value), element.value, Entry(element.key, element.value))']
    # Text counts only as on or off, since a service code may look like a number.
    # The last two patterns find choices of which one is off, and settings.
    where: >-
      IsMatch(captures["_topic"], "^(boiler|thermostat|mixer|solar|heatpump|heatsource|water|pool|ventilation)_data")
      and (not IsString(element.value) or IsMatch(element.value, "(?i)^(on|off)$"))
      and not IsMatch(element.key, "mode|type|config|maintenance|^(auxheaterstatus|control|floordry|hpactivity|hpoperatingstate)$")
      and (HasSuffix(element.key, "workmin") or not IsMatch(element.key, "(?i)min|max|hyst|offset|diff|delay|period|limit|metering|^cal"))
    attributes:
      - &gateway {key: device, literal: ems-esp}
      # Without nested payloads, the circuit is the end of the topic, as in thermostat_data_hc1.
      - key: circuit
        value: 'If(IsMap(parent.value), parent.key, Try(Split(captures["_topic"], "_data_")[1], nil))'
    items:
      - name_from: 'Concat(["ems_esp", Extract(captures["_topic"], "^[a-z]+"), ToLowerCase(element.key)], ".")'
        unit_from: >-
          Coalesce([
          Lookup("ems_esp_units", element.key),
          Lookup("ems_esp_words", Extract(ToLowerCase(element.key), "temp|mod$|spd$|burnpow$"), "")])
        metric_from: 'Lookup("ems_esp_totals", Extract(element.key, "nrg|meter|energytotal|starts|workm|worktime|uptime"))'
        optional: true
        hold: 1h
  # A probe is a number under its name, or a map under its ID. Old versions number the maps, and have the ID inside.
  - name: ems_esp_probes
    topics: ["ems-esp/temperaturesensor_data", "ems-esp/dallassensor_data", "ems-esp/sensor_data"]
    decode: *json
    for_each: 'data'
    attributes:
      - *gateway
      - {key: probe, value: 'If(IsMap(element.value), Coalesce([element.value["id"], element.key]), element.key)'}
    items:
      - name: ems_esp.probe.temperature
        unit: Cel
        value: 'If(IsMap(element.value), element.value["temp"], element.value)'
        optional: true
        hold: 1h
  - name: ems_esp_heartbeat
    topics: ["ems-esp/heartbeat"]
    attributes: [*gateway]
    items:
      - {name: ems_esp.uptime, unit: s, value: 'data["uptime_sec"]', optional: true, hold: 20m}
      - {name: ems_esp.wifi.signal, unit: dBm, value: 'data["rssi"]', optional: true, hold: 20m}
      - {name: ems_esp.bus.connected, value: 'Compare(data["bus_status"], "==", "connected")', optional: true, hold: 20m}
      - {name: ems_esp.bus.received, unit: "{telegram}", type: total, value: 'data["rxreceived"]', optional: true, hold: 20m}
      - {name: ems_esp.bus.receive_failures, unit: "{telegram}", type: total, value: 'data["rxfails"]', optional: true, hold: 20m}
      - {name: ems_esp.bus.send_failures, unit: "{telegram}", type: total, value: 'data["txfails"]', optional: true, hold: 20m}
  - name: ems_esp_availability
    topics: ["ems-esp/status"]
    decode: {format: text}
    attributes: [*gateway]
    items:
      - {name: device.online, type: availability}
