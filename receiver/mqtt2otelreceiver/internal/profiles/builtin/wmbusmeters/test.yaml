rule_files: [profile.yaml]
tests:
  - name: a water meter
    messages:
      - topic: wmbusmeters/garden
        payload:
          "_": telegram
          media: water
          meter: iperl
          name: garden
          id: "33225544"
          total_m3: 123.529
          target_m3: 120.1
          max_flow_m3h: 0.4
          consumption_at_history_1_m3: 118
          timestamp: "2026-03-14T09:26:40Z"
          timestamp_ut: 1773480400
          rssi_dbm: -67
    expect:
      points:
        - {name: wmbusmeters.total_m3, value: 123.529, unit: m3, attributes: {device: garden}}
        - {name: wmbusmeters.target_m3, value: 120.1, unit: m3, attributes: {device: garden}}
        - {name: wmbusmeters.max_flow_m3h, value: 0.4, unit: m3/h, attributes: {device: garden}}
        - {name: wmbusmeters.rssi_dbm, value: -67, unit: dBm, attributes: {device: garden}}
  - name: a heat meter, and a key with no unit
    messages:
      - topic: wmbusmeters/flat
        payload:
          media: heat
          name: flat
          id: "44556677"
          total_energy_consumption_kwh: 8120
          power_kw: "1.250"
          flow_temperature_c: 55.5
          alarm_counter: 2
          status: OK
    expect:
      points:
        - {name: wmbusmeters.total_energy_consumption_kwh, value: 8120, unit: kWh, attributes: {device: flat}}
        - {name: wmbusmeters.power_kw, value: 1.25, unit: kW, attributes: {device: flat}}
        - {name: wmbusmeters.flow_temperature_c, value: 55.5, unit: Cel, attributes: {device: flat}}
        - {name: wmbusmeters.alarm_counter, value: 2, attributes: {device: flat}}
