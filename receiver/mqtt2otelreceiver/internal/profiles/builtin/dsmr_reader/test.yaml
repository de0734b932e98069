rule_files: [profile.yaml]
tests:
  - name: a telegram as JSON
    messages:
      - topic: dsmr/json
        payload:
          id: 1042
          timestamp: "2026-03-14T10:26:40+01:00"
          electricity_delivered_1: "2104.518"
          electricity_delivered_2: "1873.002"
          electricity_currently_delivered: "0.412"
          phase_currently_delivered_l2: null
          phase_voltage_l3: "229.0"
    expect:
      points:
        - {name: dsmr.energy.delivered, value: 2104.518, unit: kWh, attributes: {device: dsmr, tariff: 1}}
        - {name: dsmr.energy.delivered, value: 1873.002, unit: kWh, attributes: {device: dsmr, tariff: 2}}
        - {name: dsmr.power.delivered, value: 0.412, unit: kW, attributes: {device: dsmr}}
        - {name: dsmr.voltage, value: 229, unit: V, attributes: {device: dsmr, phase: 3}}
  - name: a topic for each value
    messages:
      - {topic: dsmr/reading/extra_device_delivered, payload: "00731.250"}
      - {topic: dsmr/reading/timestamp, payload: "2026-03-14T09:26:40Z"}
      - {topic: dsmr/meter-stats/voltage_sag_count_l1, payload: "4"}
      - {topic: dsmr/meter-stats/electricity_tariff, payload: "2"}
    expect:
      points:
        - {name: dsmr.extra_device.delivered, value: 731.25, unit: m3, attributes: {device: dsmr}}
        - {name: dsmr.voltage.sags, value: 4, unit: "{sag}", attributes: {device: dsmr, phase: 1}}
        - {name: dsmr.electricity_tariff, value: 2, attributes: {device: dsmr}}
  - name: gas
    messages:
      - topic: dsmr/consumption/gas/json
        payload: {read_at: "2026-03-14T10:25:00+01:00", delivered: "731.250", currently_delivered: "0.031"}
    expect:
      points:
        - {name: dsmr.gas.delivered, value: 731.25, unit: m3, attributes: {device: dsmr}}
        - {name: dsmr.gas.last_interval, value: 0.031, unit: m3, attributes: {device: dsmr}}
