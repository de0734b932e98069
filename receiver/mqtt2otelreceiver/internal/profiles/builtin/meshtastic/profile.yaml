# Meshtastic: the telemetry of a mesh's nodes, from a gateway with JSON output turned on.
# Source: github.com/meshtastic/firmware, src/serialization/MeshPacketSerializer.cpp,
# and telemetry.proto of github.com/meshtastic/protobufs.
# Base: msh
#
# Positions and text messages are not read. Nodes report seldom, so readings are held for hours.
lookups:
  # Other keys keep their own name.
  meshtastic_names:
    battery_level: battery
    uptime_seconds: uptime
    relative_humidity: humidity
    barometric_pressure: pressure
    lux: illuminance
    # The firmware counts particle sizes in tenths of a micrometre.
    pm10: pm1
    pm100: pm10
    pm10_e: pm1.environmental
    pm25_e: pm25.environmental
    pm100_e: pm10.environmental
  # A key of one channel, such as voltage_ch2, has the unit of its stem.
  meshtastic_units:
    # 101 means that the node has external power.
    battery_level: "%"
    voltage: V
    # The protocol names no unit. The drivers of the INA sensors give mA.
    current: mA
    channel_utilization: "%"
    air_util_tx: "%"
    uptime_seconds: s
    temperature: Cel
    soil_temperature: Cel
    relative_humidity: "%"
    soil_moisture: "%"
    barometric_pressure: hPa
    lux: lx
    white_lux: lx
    radiation: uR/h
    distance: mm
    weight: kg
    wind_speed: m/s
    wind_gust: m/s
    wind_lull: m/s
    wind_direction: deg
    rainfall_1h: mm
    rainfall_24h: mm
    pm10: ug/m3
    pm25: ug/m3
    pm100: ug/m3
    pm10_e: ug/m3
    pm25_e: ug/m3
    pm100_e: ug/m3
    co2: ppm
    co2_temperature: Cel
    co2_humidity: "%"
metrics:
  # A topic is msh/EU_868/2/json/<channel>/<gateway>, and the region may have several levels.
  - name: meshtastic_telemetry
    topics: &topics ["msh/{_path...}"]
    decode: &json {format: json, optional: true}
    where: 'IsMatch(captures["_path"], "(^|/)2/json/[^/]+/!") and data["type"] == "telemetry"'
    for_each: 'data["payload"]'
    attributes:
      - &node {key: device, value: 'Format("!%08x", [data["from"]])'}
    items:
      - name_from: 'Concat(["meshtastic", Lookup("meshtastic_names", element.key, element.key)], ".")'
        unit_from: 'Lookup("meshtastic_units", Extract(element.key, "^(.*?)(?:_ch\\d)?$"), "")'
        # Older firmware sends 0 for each sensor that a node lacks. These cannot be 0.
        where: 'element.value != 0 or not IsMatch(element.key, "^(barometric_pressure|relative_humidity|gas_resistance)$")'
        optional: true
        hold: 6h
        overrides:
          # A node's own report has its battery's voltage under the key that a sensor uses too.
          - {where: 'element.key == "voltage" and data["payload"]["air_util_tx"] != nil', name: meshtastic.battery.voltage}
  # The signal is that of the last hop, so it is the node's own only if the gateway heard the node directly.
  - name: meshtastic_signal
    topics: *topics
    decode: *json
    where: 'IsMatch(captures["_path"], "(^|/)2/json/[^/]+/!") and data["rssi"] != nil and not (data["hops_away"] > 0)'
    attributes:
      - *node
      - {key: gateway, value: 'data["sender"]'}
    items:
      - {name: meshtastic.rssi, unit: dBm, value: 'data["rssi"]', hold: 6h}
      - {name: meshtastic.snr, unit: dB, value: 'data["snr"]', default: 0, hold: 6h}
  # Only gateways with older firmware have a last will.
  - name: meshtastic_availability
    topics: *topics
    where: 'IsMatch(captures["_path"], "(^|/)2/stat/![^/]+$")'
    decode: {format: text}
    attributes:
      - {key: device, value: 'Extract(captures["_path"], "[^/]+$")'}
    items:
      - {name: device.online, type: availability}
