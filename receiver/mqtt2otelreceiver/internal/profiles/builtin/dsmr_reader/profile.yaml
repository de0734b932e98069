# DSMR-reader: a Dutch or Belgian smart meter's electricity and gas, as JSON or with a topic for each value.
# Source: github.com/dsmrreader/dsmr-reader, dsmr_mqtt/models/settings.
# Base: dsmr
# Signs: reading/electricity_delivered_1
#
# Its sums for the day, month and year are left out, since they follow from the totals.
lookups:
  # By the key without its tariff or phase. A key with no name here keeps its own.
  dsmr_reader_keys:
    electricity_delivered: {name: dsmr.energy.delivered, unit: kWh, type: total}
    electricity_returned: {name: dsmr.energy.returned, unit: kWh, type: total}
    electricity_currently_delivered: {name: dsmr.power.delivered, unit: kW}
    electricity_currently_returned: {name: dsmr.power.returned, unit: kW}
    phase_currently_delivered: {name: dsmr.phase.power.delivered, unit: kW}
    phase_currently_returned: {name: dsmr.phase.power.returned, unit: kW}
    phase_voltage: {name: dsmr.voltage, unit: V}
    phase_power_current: {name: dsmr.current, unit: A}
    voltage_sag_count: {name: dsmr.voltage.sags, unit: "{sag}", type: total}
    voltage_swell_count: {name: dsmr.voltage.swells, unit: "{swell}", type: total}
    power_failure_count: {unit: "{failure}", type: total}
    long_power_failure_count: {unit: "{failure}", type: total}
    rejected_telegrams: {unit: "{telegram}", type: total}
    extra_device_delivered: {name: dsmr.extra_device.delivered, unit: m3, type: total}
    delivered: {name: dsmr.gas.delivered, unit: m3, type: total}
    currently_delivered: {name: dsmr.gas.last_interval, unit: m3}
metrics:
  - name: dsmr_reader_readings
    topics:
      - "dsmr/json"
      - "dsmr/reading/{_key}"
      - "dsmr/consumption/gas/json"
      - "dsmr/consumption/gas/{_key}"
      - "dsmr/meter-stats/{_key}"
    # A number may have leading zeros, which plain JSON does not allow.
    decode: {format: json5, optional: true}
    for_each: 'Coalesce([Entry(captures["_key"], data), data])'
    where: 'not IsMatch(element.key, "^(id|read_at|dsmr_version)$|timestamp")'
    attributes:
      - {key: device, literal: dsmr}
      - {key: tariff, value: 'Number(Extract(element.key, "_(\\d)$"))'}
      - {key: phase, value: 'Number(Extract(element.key, "_l(\\d)$"))'}
    items:
      - name_from: 'Concat(["dsmr", element.key], ".")'
        metric_from: 'Lookup("dsmr_reader_keys", Extract(element.key, "^(.*?)(?:_l?\\d)?$"))'
        optional: true
        # Older meters read the gas once an hour.
        hold: 2h
