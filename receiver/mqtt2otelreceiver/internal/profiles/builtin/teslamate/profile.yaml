# TeslaMate: each car's battery, charging, climate, doors and tyres.
# Source: github.com/teslamate-org/teslamate, website/docs/integrations/mqtt.md.
# Base: teslamate
# Signs: cars/+/odometer cars/+/battery_level
#
# Where a car is or is going is not read. TeslaMate publishes a value only when it changes, so all are held.
lookups:
  # A key with no name here keeps its own.
  teslamate_keys:
    battery_level: {name: teslamate.battery, unit: "%"}
    usable_battery_level: {unit: "%"}
    charge_limit_soc: {unit: "%"}
    est_battery_range_km: {name: teslamate.range.estimated, unit: km}
    rated_battery_range_km: {name: teslamate.range.rated, unit: km}
    ideal_battery_range_km: {name: teslamate.range.ideal, unit: km}
    odometer: {unit: km, type: total}
    speed: {unit: km/h}
    # The manual says watts, but TeslaMate's own announcement for Home Assistant says kW.
    power: {unit: kW}
    charger_power: {unit: kW}
    charger_voltage: {unit: V}
    charger_actual_current: {unit: A}
    charge_current_request: {unit: A}
    charge_current_request_max: {unit: A}
    # From 0 with each charge.
    charge_energy_added: {unit: kWh, type: total}
    time_to_full_charge: {unit: h}
    inside_temp: {name: teslamate.inside_temperature, unit: Cel}
    outside_temp: {name: teslamate.outside_temperature, unit: Cel}
    tpms_pressure_fl: {unit: bar}
    tpms_pressure_fr: {unit: bar}
    tpms_pressure_rl: {unit: bar}
    tpms_pressure_rr: {unit: bar}
metrics:
  - name: teslamate_values
    topics: ["teslamate/cars/{_car}/{_key}"]
    # Positions, and text that may look like a number or a boolean.
    where: >-
      not IsMatch(captures["_key"], "itude|location|geofence|heading|elevation|^active_route")
      and not IsMatch(captures["_key"], "^(model|display_name|trim_badging)$|version")
    # This skips words.
    decode: {format: json, optional: true}
    attributes: &device
      - {key: device, value: 'Concat(["car", captures["_car"]], "-")'}
    items:
      - name_from: 'Concat(["teslamate", captures["_key"]], ".")'
        metric_from: 'Lookup("teslamate_keys", captures["_key"])'
        optional: true
        hold: 720h
  - name: teslamate_state
    topics: ["teslamate/cars/{_car}/state"]
    decode: {format: text}
    attributes: *device
    items:
      - {name: teslamate.state, type: state, states: [online, offline, asleep, suspended, driving, charging, updating], hold: 720h}
