# AhoyDTU: Hoymiles solar inverters and their panels, with a topic for each value or with JSON.
# Source: github.com/lumapu/ahoy, src/hm/hmDefines.h and src/publisher.
# Base: inverter
# Signs: +/ch0/YieldTotal +/ch0/P_AC
#
# AhoyDTU's own sums below total/ are left out. Add the inverters up in your query instead.
lookups:
  # Other keys keep their own name, in lower case.
  ahoydtu_inverter_names:
    P_AC: ac.power
    U_AC: ac.voltage
    I_AC: ac.current
    F_AC: ac.frequency
    Q_AC: ac.reactive_power
    PF_AC: ac.power_factor
    Temp: temperature
    PowerLimit: limit
    active_PowerLimit: limit
  ahoydtu_input_names: {P_DC: power, U_DC: voltage, I_DC: current}
  # A key of one phase, such as U_AC_1N, has the unit of its stem.
  ahoydtu_units:
    P_AC: W
    P_DC: W
    MaxPower: W
    U_AC: V
    U_DC: V
    I_AC: A
    I_DC: A
    F_AC: Hz
    Q_AC: var
    Temp: Cel
    MaxTemp: Cel
    Efficiency: "%"
    Irradiation: "%"
    PowerLimit: "%"
    active_PowerLimit: "%"
metrics:
  # Channel 0 is the inverter as a whole.
  - name: ahoydtu_inverters
    topics: ["inverter/{device}/ch0/{_key}", "inverter/{device}/ch0"]
    decode: &json {format: json, optional: true}
    for_each: &readings 'Coalesce([Entry(captures["_key"], data), data])'
    where: 'not IsMatch(element.key, "^(FW|HW|Bootloader|GridProfile|Timestamp)")'
    items:
      - name_from: 'Concat(["ahoydtu", Lookup("ahoydtu_inverter_names", element.key, ToLowerCase(element.key))], ".")'
        unit_from: &unit 'Lookup("ahoydtu_units", Extract(element.key, "^(.*?)(?:_\\d.?)?$"), "")'
        where: &is_gauge 'element.key != "YieldDay" and element.key != "YieldTotal"'
        optional: true
        hold: 20m
      # An inverter is silent at night. Until it has answered, its YieldTotal is a false 0.
      - {name: ahoydtu.ac.energy, unit: kWh, type: total, where: &is_total 'element.key == "YieldTotal" and element.value != 0', hold: 24h}
      - {name: ahoydtu.ac.energy.today, unit: Wh, type: total, where: 'element.key == "YieldDay"', hold: 24h}
  # The channels from 1 are its inputs, each with a panel.
  - name: ahoydtu_inputs
    topics: ["inverter/{device}/{_channel}/{_key}", "inverter/{device}/{_channel}"]
    decode: *json
    for_each: *readings
    where: 'IsMatch(captures["_channel"], "^ch[1-9]$")'
    attributes:
      - {key: input, value: 'Extract(captures["_channel"], "\\d")'}
    items:
      - name_from: 'Concat(["ahoydtu.dc", Lookup("ahoydtu_input_names", element.key, ToLowerCase(element.key))], ".")'
        unit_from: *unit
        where: *is_gauge
        optional: true
        hold: 20m
      - {name: ahoydtu.dc.energy, unit: kWh, type: total, where: *is_total, hold: 24h}
      - {name: ahoydtu.dc.energy.today, unit: Wh, type: total, where: 'element.key == "YieldDay"', hold: 24h}
  # 0 is off, 1 is starting, 2 is producing, 3 has stopped producing, and 4 has stopped answering.
  - name: ahoydtu_status
    topics: ["inverter/{device}/available"]
    decode: *json
    items:
      - {name: ahoydtu.reachable, value: 'ContainsValue([1, 2, 3], data)', hold: 720h}
      - {name: ahoydtu.producing, value: 'Compare(data, "==", 2)', hold: 720h}
  - name: ahoydtu_gateway
    topics:
      - {filter: "inverter/uptime", vars: {name: ahoydtu.uptime, unit: s}}
      - {filter: "inverter/wifi_rssi", vars: {name: ahoydtu.wifi.signal, unit: dBm}}
    attributes: &gateway
      - {key: device, literal: ahoydtu}
    items:
      - {name_from: 'vars["name"]', unit_from: 'vars["unit"]', hold: 20m}
  - name: ahoydtu_availability
    topics: ["inverter/mqtt"]
    decode: {format: text}
    attributes: *gateway
    items:
      - {name: device.online, type: availability, value: 'Compare(data, "==", "connected")'}
