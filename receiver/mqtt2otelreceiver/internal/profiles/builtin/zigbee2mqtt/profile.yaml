# Zigbee2MQTT: the readings and availability of all devices, and the bridge's log.
# Source: github.com/Koenkk/zigbee2mqtt, and the exposes of its devices in version 2.14.
# Base: zigbee2mqtt
# Signs: bridge/state bridge/devices bridge/logging
lookups:
  # A key of one endpoint or phase, such as power_l2, has the unit and type of its stem.
  # pressure is not listed, since some devices send hPa and others kPa.
  zigbee2mqtt_keys:
    linkquality: {name: zigbee.link_quality}
    temperature: {unit: Cel}
    local_temperature: {unit: Cel}
    device_temperature: {unit: Cel}
    current_temperature: {unit: Cel}
    target_temperature: {unit: Cel}
    current_heating_setpoint: {unit: Cel}
    occupied_heating_setpoint: {unit: Cel}
    occupied_cooling_setpoint: {unit: Cel}
    humidity: {unit: "%"}
    soil_moisture: {unit: "%"}
    battery: {unit: "%"}
    position: {unit: "%"}
    tilt: {unit: "%"}
    pi_heating_demand: {unit: "%"}
    illuminance: {unit: lx}
    illuminance_lux: {unit: lx}
    co2: {unit: ppm}
    pm25: {unit: ug/m3}
    pm10: {unit: ug/m3}
    power: {unit: W}
    power_apparent: {unit: VA}
    voltage: {unit: V}
    current: {unit: A}
    ac_frequency: {unit: Hz}
    energy: {unit: kWh, type: total}
    produced_energy: {unit: kWh, type: total}
  # A cover is 1 unless it is closed.
  zigbee2mqtt_states:
    CLOSE: 0
    LOCK: 1
    UNLOCK: 0
metrics:
  # Battery devices report seldom, so readings are held for hours.
  - name: zigbee2mqtt_readings
    # A friendly name may hold slashes.
    topics: &devices ["zigbee2mqtt/{device...}"]
    where: &is_report 'not IsMatch(captures["device"], "^bridge/|/(set|get|availability)(/|$)")'
    # Some topics below a device hold plain text.
    decode: &json {format: json, optional: true}
    for_each: 'If(IsMap(data), data, [])'
    items:
      - name_from: 'Concat(["zigbee", element.key], ".")'
        metric_from: 'Lookup("zigbee2mqtt_keys", Extract(element.key, "^(.*?)(?:_l?\\d+|_left|_right|(?:_phase)?_[abc])?$"))'
        # The pattern finds events, times, settings, positions, and the codes of locks and keypads.
        # A word in lower case, such as off, is one choice of several and no switch.
        where: >-
          not IsMatch(element.key, "^(state|online|last_seen|elapsed)$|^action|calibration|startup|itude$|password|(^|_)(pin|code|key)($|_)")
          and (not IsString(element.value) or IsMatch(element.value, "^(ON|OFF|-?[\\d.]+)$"))
        optional: true
        hold: 6h
        overrides:
          # Mains devices send volts, and battery devices millivolts.
          - {where: 'element.key == "voltage" and element.value > 600', value: 'Number(element.value) / 1000'}
  - name: zigbee2mqtt_state
    topics: *devices
    where: *is_report
    decode: *json
    items:
      - name: zigbee.on
        value: 'Lookup("zigbee2mqtt_states", data["state"], data["state"])'
        optional: true
        hold: 6h
        overrides:
          - {where: 'data["state"] == "STOP"', value: 'Sign(data["position"])'}
          - {where: 'data["state"] == "LOCK" or data["state"] == "UNLOCK"', name: zigbee.locked}
  # Turn on availability in Zigbee2MQTT's settings to get these.
  - name: zigbee2mqtt_availability
    topics: ["zigbee2mqtt/{_path...}"]
    where: 'HasSuffix(captures["_path"], "/availability")'
    # The payload is {"state":"online"}, or in older versions the bare word.
    decode: &online {format: regex, pattern: '\b(?P<state>online|offline)\b'}
    attributes:
      - {key: device, value: 'Extract(captures["_path"], "^(.*)/")'}
    items:
      - {name: device.online, type: availability, value: 'data["state"]'}
      - {name: zigbee.online, value: 'data["state"]', hold: 720h}
  - name: zigbee2mqtt_bridge
    topics: ["zigbee2mqtt/bridge/state"]
    decode: *online
    attributes:
      - {key: device, literal: zigbee2mqtt}
    items:
      - {name: device.online, type: availability, value: 'data["state"]'}
      - {name: zigbee.bridge.online, value: 'data["state"]', hold: 720h}
logs:
  - name: zigbee2mqtt_log
    topics: ["zigbee2mqtt/bridge/logging"]
    decode: *json
    # These lines repeat whole payloads, which can hold the code of a lock.
    where: 'not IsMatch(data["message"], "MQTT publish:|Received MQTT message")'
    body: 'data["message"]'
    severity: 'data["level"]'
    min_severity: info
