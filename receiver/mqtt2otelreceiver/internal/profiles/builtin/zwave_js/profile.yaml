# Z-Wave JS UI: meters, sensors, switches, thermostats, locks and batteries, with ValueID topics or named topics.
# Source: github.com/zwave-js/zwave-js-ui, docs/guide/mqtt.md, and Meters.ts and CCValueUtils.ts of github.com/zwave-js/zwave-js.
# Base: zwave
# Signs: _CLIENTS/+/status
#
# A temperature comes with its unit only if the payload type is the entire Z-Wave value object. Otherwise it is taken as Celsius.
lookups:
  # The command classes that are read, by number and by name. Others hold settings and user codes.
  zwave_js_classes:
    "37": switch
    switch_binary: switch
    "38": dimmer
    switch_multilevel: dimmer
    "48": binary_sensor
    sensor_binary: binary_sensor
    "49": sensor
    sensor_multilevel: sensor
    "50": meter
    meter: meter
    "64": thermostat
    thermostat_mode: thermostat
    "66": thermostat
    thermostat_operating_state: thermostat
    "67": thermostat
    thermostat_setpoint: thermostat
    "98": lock
    door_lock: lock
    "113": notification
    notification: notification
    "128": battery
    battery: battery
  # By the name that the topic gives. A meter's key is its type times 65536, plus its scale times 256, plus its direction.
  # The direction is 1 for consumed, 2 for produced, and 0 if the meter does not say.
  zwave_js_values:
    zwave.meter.value.65536: &energy {name: zwave.energy, unit: kWh, type: total}
    zwave.meter.value.65537: *energy
    zwave.meter.value.65538: {name: zwave.energy.produced, unit: kWh, type: total}
    zwave.meter.value.65793: {name: zwave.apparent_energy, unit: kVAh, type: total}
    zwave.meter.value.66048: &power {name: zwave.power, unit: W}
    zwave.meter.value.66049: *power
    zwave.meter.value.66050: {name: zwave.power.produced, unit: W}
    zwave.meter.value.66560: &voltage {name: zwave.voltage, unit: V}
    zwave.meter.value.66561: *voltage
    zwave.meter.value.66816: &current {name: zwave.current, unit: A}
    zwave.meter.value.66817: *current
    zwave.meter.value.67073: {name: zwave.power_factor}
    zwave.meter.value.67329: {name: zwave.reactive_power, unit: kvar}
    zwave.meter.value.67585: {name: zwave.reactive_energy, unit: kvarh, type: total}
    zwave.meter.value.131072: &gas {name: zwave.gas, unit: m3, type: total}
    zwave.meter.value.131073: *gas
    zwave.meter.value.131329: {name: zwave.gas.cubic_feet, unit: "[cft_i]", type: total}
    zwave.meter.value.196608: &water {name: zwave.water, unit: m3, type: total}
    zwave.meter.value.196609: *water
    zwave.meter.value.196865: {name: zwave.water.cubic_feet, unit: "[cft_i]", type: total}
    zwave.meter.value.197121: {name: zwave.water.gallons, unit: "[gal_us]", type: total}
    zwave.meter.value.262145: {name: zwave.heating.energy, unit: kWh, type: total}
    zwave.meter.value.327681: {name: zwave.cooling.energy, unit: kWh, type: total}
    zwave.switch.currentvalue: {name: zwave.switch.on}
    zwave.dimmer.currentvalue: {name: zwave.dimmer.level}
    zwave.sensor.air_temperature: {name: zwave.temperature, unit: Cel}
    zwave.sensor.humidity: {name: zwave.humidity, unit: "%"}
    zwave.thermostat.setpoint.1: {name: zwave.thermostat.heating_setpoint, unit: Cel}
    zwave.thermostat.setpoint.2: {name: zwave.thermostat.cooling_setpoint, unit: Cel}
    zwave.battery.level: {name: zwave.battery, unit: "%"}
    zwave.battery.islow: {name: zwave.battery.low}
metrics:
  # A node's location, if it has one, comes before its name, and is a part of the attribute device.
  - name: zwave_js_values
    topics: ["zwave/{_path...}"]
    decode: &json {format: json, optional: true}
    # The one element is the parts of the topic.
    for_each: >-
      [ExtractPatterns(captures["_path"], "^(?P<node>[^_].*?)/(?P<class>\\w+)/(?:endpoint_)?(?P<endpoint>\\d+)/(?P<property>\\D.*)$")]
    where: >-
      Lookup("zwave_js_classes", element.value["class"]) != nil
      and not IsMatch(element.value["property"], "/set$|^(target|duration|reset|restore|previous|delta)")
    attributes:
      - {key: device, value: 'element.value["node"]'}
      - {key: endpoint, value: 'element.value["endpoint"]'}
    items:
      - name_from: >-
          Concat(["zwave", Lookup("zwave_js_classes", element.value["class"]),
          ToLowerCase(Replace(element.value["property"], "/", "."))], ".")
        metric_from: 'Lookup("zwave_js_values", item.name)'
        value: &value 'If(IsMap(data), data["value"], data)'
        optional: true
        # Many values are sent only on a change.
        hold: 720h
        overrides:
          - {where: 'IsMap(data) and data["unit"] == "°F"', value: 'Round((item.value - 32) / 1.8, 2)'}
  # The gateway's own last will comes first. A node that sleeps counts as available.
  - name: zwave_js_availability
    topics: ["zwave/_CLIENTS/{_node}/status", "zwave/{_node}/status", "zwave/{_location}/{_node}/status"]
    decode: *json
    attributes:
      - {key: device, value: 'Coalesce([Concat([captures["_location"], captures["_node"]], "/"), captures["_node"]])'}
    items:
      - {name: device.online, type: availability, value: *value}
