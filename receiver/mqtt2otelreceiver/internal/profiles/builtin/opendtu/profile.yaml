# OpenDTU: Hoymiles solar inverters and their panels.
# Source: github.com/tbnobody/OpenDTU, MqttHandleInverter.cpp and MqttHandleDtu.cpp.
# Base: solar
# Signs: +/0/yieldtotal
#
# OpenDTU's own sums, such as ac/yieldtotal, lack the inverters that have not answered since its start.
# So they fall and leap, and are left out. Add the inverters up in your query instead.
lookups:
  # A key with no name here keeps its own.
  opendtu_inverter:
    power: {name: opendtu.ac.power, unit: W}
    voltage: {name: opendtu.ac.voltage, unit: V}
    current: {name: opendtu.ac.current, unit: A}
    frequency: {name: opendtu.ac.frequency, unit: Hz}
    powerfactor: {name: opendtu.ac.power_factor}
    reactivepower: {name: opendtu.ac.reactive_power, unit: var}
    powerdc: {unit: W}
    temperature: {unit: Cel}
    efficiency: {unit: "%"}
    limit_relative: {name: opendtu.limit, unit: "%"}
    limit_absolute: {unit: W}
  opendtu_input_units: {power: W, voltage: V, current: A, irradiation: "%"}
metrics:
  # Channel 0 is the inverter as a whole.
  - name: opendtu_inverters
    topics: ["solar/{inverter}/0/{_key}", "solar/{inverter}/status/{_key}"]
    where: 'captures["_key"] != "last_update"'
    decode: {format: text}
    attributes: &device
      - {key: device, value: 'captures["inverter"]'}
    items:
      - name_from: 'Concat(["opendtu", captures["_key"]], ".")'
        metric_from: 'Lookup("opendtu_inverter", captures["_key"])'
        where: &is_gauge 'not HasPrefix(captures["_key"], "yield")'
        optional: true
        hold: 20m
      # An inverter is silent at night. Until it has answered, its yieldtotal is a false 0.
      - {name: opendtu.ac.energy, unit: kWh, type: total, where: &is_total 'captures["_key"] == "yieldtotal" and data != 0', hold: 24h}
      - {name: opendtu.ac.energy.today, unit: Wh, type: total, where: 'captures["_key"] == "yieldday"', hold: 24h}
  # The channels from 1 are its inputs, each with a panel. Commands, such as cmd/power, have topics of the same shape.
  - name: opendtu_inputs
    topics: ["solar/{inverter}/{input}/{_key}"]
    where: 'IsMatch(captures["input"], "^[1-9]$") and captures["_key"] != "name"'
    decode: {format: text}
    attributes: *device
    items:
      - name_from: 'Concat(["opendtu.dc", captures["_key"]], ".")'
        unit_from: 'Lookup("opendtu_input_units", captures["_key"], "")'
        where: *is_gauge
        optional: true
        hold: 20m
      - {name: opendtu.dc.energy, unit: kWh, type: total, where: *is_total, hold: 24h}
      - {name: opendtu.dc.energy.today, unit: Wh, type: total, where: 'captures["_key"] == "yieldday"', hold: 24h}
  - name: opendtu_gateway
    topics:
      - {filter: "solar/dtu/uptime", vars: {name: opendtu.uptime, unit: s}}
      - {filter: "solar/dtu/rssi", vars: {name: opendtu.wifi.signal, unit: dBm}}
    attributes: &gateway
      - {key: device, literal: opendtu}
    items:
      - {name_from: 'vars["name"]', unit_from: 'vars["unit"]', hold: 20m}
  - name: opendtu_availability
    topics: ["solar/dtu/status"]
    decode: {format: text}
    attributes: *gateway
    items:
      - {name: device.online, type: availability}
      - {name: opendtu.online, hold: 720h}
