rule_files: [profile.yaml]
tests:
  - name: a plug reports its meter
    messages:
      - topic: tele/kiln/SENSOR
        payload:
          Time: "2026-03-14T10:26:40"
          ENERGY:
            TotalStartTime: "2025-11-02T08:00:00"
            Total: 412.538
            TotalTariff: [300, 112.538]
            Today: 1.204
            Period: 12
            Power: 1840
            Factor: 0.98
            Voltage: 231
            ExportActive: 3.5
    expect:
      points:
        - {name: tasmota.energy, value: 412.538, unit: kWh, attributes: {device: kiln}}
        - {name: tasmota.energy.today, value: 1.204, unit: kWh, attributes: {device: kiln}}
        - {name: tasmota.power, value: 1840, unit: W, attributes: {device: kiln}}
        - {name: tasmota.power_factor, value: 0.98, attributes: {device: kiln}}
        - {name: tasmota.voltage, value: 231, unit: V, attributes: {device: kiln}}
        - {name: tasmota.energy.exported, value: 3.5, unit: kWh, attributes: {device: kiln}}
        - {name: tasmota.present, value: 1, attributes: {device: kiln}}
  - name: each entry of a list is a phase
    messages:
      - {topic: tele/barn/SENSOR, payload: {ENERGY: {Total: [120.5, 98.25], Power: [410, 0], Voltage: 230}}}
    expect:
      points:
        - {name: tasmota.energy, value: 120.5, unit: kWh, attributes: {device: barn, phase: 1}}
        - {name: tasmota.energy, value: 98.25, unit: kWh, attributes: {device: barn, phase: 2}}
        - {name: tasmota.power, value: 410, unit: W, attributes: {device: barn, phase: 1}}
        - {name: tasmota.power, value: 0, unit: W, attributes: {device: barn, phase: 2}}
        - {name: tasmota.voltage, value: 230, unit: V, attributes: {device: barn}}
        - {name: tasmota.present, value: 1, attributes: {device: barn}}
  - name: sensors are converted to Celsius and hectopascals, and an unknown key is read
    messages:
      - topic: tele/attic/SENSOR
        payload:
          Time: "2026-03-14T04:26:40"
          DS18B20-1: {Id: "031597791234", Temperature: 68.9}
          BMP280: {Pressure: 750}
          VEML6070: {UvLevel: 7}
          PressureUnit: mmHg
          TempUnit: F
    expect:
      points:
        - {name: tasmota.sensor.temperature, value: 20.5, unit: Cel, attributes: {device: attic, sensor: DS18B20-1}}
        - {name: tasmota.sensor.pressure, value: 999.92, unit: hPa, attributes: {device: attic, sensor: BMP280}}
        - {name: tasmota.sensor.uv_level, value: 7, attributes: {device: attic, sensor: VEML6070}}
        - {name: tasmota.present, value: 1, attributes: {device: attic}}
  - name: positions and cards are left out
    messages:
      - {topic: tele/van/SENSOR, payload: {GPS: {lat: 52.1, lon: 5.1}, Wiegand: {UID: 4711, Size: 26}}}
    expect:
      points:
        - {name: tasmota.present, value: 1, attributes: {device: van}}
  - name: a strip reports its relays
    messages:
      - {topic: tele/desk/STATE, payload: {UptimeSec: 9120, POWER1: "ON", POWER2: "OFF", Wifi: {SSId: home, RSSI: 88, Signal: -56}}}
    expect:
      points:
        - {name: tasmota.relay.on, value: 1, attributes: {device: desk, relay: 1}}
        - {name: tasmota.relay.on, value: 0, attributes: {device: desk, relay: 2}}
        - {name: tasmota.uptime, value: 9120, unit: s, attributes: {device: desk}}
        - {name: tasmota.wifi.quality, value: 88, unit: "%", attributes: {device: desk}}
        - {name: tasmota.wifi.signal, value: -56, unit: dBm, attributes: {device: desk}}
        - {name: tasmota.disconnects, value: 0, unit: "{disconnect}", attributes: {device: desk}}
        - {name: tasmota.disconnects, value: 0, unit: "{disconnect}", attributes: {device: desk}}
        - {name: tasmota.present, value: 1, attributes: {device: desk}}
  - name: the last will
    messages:
      - {topic: tele/pond/LWT, payload: Offline}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: pond}}
        - {name: tasmota.online, value: 0, attributes: {device: pond}}
        - {name: tasmota.disconnects, value: 0, unit: "{disconnect}", attributes: {device: pond}}
        - {name: tasmota.disconnects, value: 1, unit: "{disconnect}", attributes: {device: pond}}
  - name: a pulse counter is a total
    messages:
      - {topic: tele/meter/SENSOR, payload: {COUNTER: {C1: 512}}}
    expect:
      points:
        - {name: tasmota.sensor.c1, value: 512, type: total, attributes: {device: meter, sensor: COUNTER}}
        - {name: tasmota.present, value: 1}
