rule_files: [profile.yaml]
tests:
  - name: a weather station
    messages:
      - topic: rtl_433/loft/events
        payload:
          time: "2026-03-14 10:26:40"
          model: Bresser-6in1
          id: 4410
          channel: 0
          battery_ok: 1
          temperature_C: 7.4
          humidity: 82
          wind_avg_m_s: 3.1
          rain_mm: 118.4
          uvi: 0.5
          mic: CRC
          freq: 868.3
    expect:
      points:
        - {name: rtl_433.battery_ok, value: 1, attributes: {channel: 0, device: Bresser-6in1-4410, gateway: loft}}
        - {name: rtl_433.temperature, value: 7.4, unit: Cel, attributes: {channel: 0, device: Bresser-6in1-4410, gateway: loft}}
        - {name: rtl_433.humidity, value: 82, unit: "%", attributes: {channel: 0, device: Bresser-6in1-4410, gateway: loft}}
        - {name: rtl_433.wind_avg_m_s, value: 3.1, unit: m/s, attributes: {channel: 0, device: Bresser-6in1-4410, gateway: loft}}
        - {name: rtl_433.rain_mm, value: 118.4, unit: mm, attributes: {channel: 0, device: Bresser-6in1-4410, gateway: loft}}
        - {name: rtl_433.uvi, value: 0.5, attributes: {channel: 0, device: Bresser-6in1-4410, gateway: loft}}
  - name: Fahrenheit is converted
    messages:
      - {topic: rtl_433/loft/events, payload: {time: "2026-03-14 10:26:41", model: Acurite-Tower, id: 902, channel: B, temperature_F: 68.9}}
    expect:
      points:
        - {name: rtl_433.temperature, value: 20.5, unit: Cel, attributes: {channel: B, device: Acurite-Tower-902, gateway: loft}}
  - name: tyres, codes and the copies below devices are left out
    messages:
      - {topic: rtl_433/loft/events, payload: {time: "2026-03-14 10:26:42", model: Toyota, type: TPMS, id: d1a2b3c4, pressure_PSI: 34.5}}
      - {topic: rtl_433/loft/events, payload: {time: "2026-03-14 10:26:43", model: Generic-Remote, id: 77, code: 4711, tristate: "0110"}}
      - {topic: rtl_433/loft/devices/Acurite-Tower/B/902/temperature_F, payload: "68.9"}
    expect:
      points: []
  - name: the last will
    messages:
      - {topic: rtl_433/shed/availability, payload: offline}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: shed}}
  - name: a topic that names no gateway
    messages:
      - {topic: rtl_433/events, payload: {model: Probe, id: 7, humidity: 40}}
    expect:
      points:
        - {name: rtl_433.humidity, value: 40, unit: "%", attributes: {device: Probe-7}}
