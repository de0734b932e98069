rule_files: [profile.yaml]
tests:
  - name: a node that the gateway heard directly
    messages:
      - topic: "msh/US/2/json/LongFast/!b0000001"
        payload:
          channel: 0
          from: 2952790018
          hops_away: 0
          id: 501
          payload: {air_util_tx: 1.25, battery_level: 76, voltage: 3.91}
          rssi: -92
          sender: "!b0000001"
          snr: 5.5
          timestamp: 1773480400
          to: 4294967295
          type: telemetry
    expect:
      points:
        - {name: meshtastic.air_util_tx, value: 1.25, unit: "%", attributes: {device: "!b0000002"}}
        - {name: meshtastic.battery, value: 76, unit: "%", attributes: {device: "!b0000002"}}
        - {name: meshtastic.battery.voltage, value: 3.91, unit: V, attributes: {device: "!b0000002"}}
        - {name: meshtastic.rssi, value: -92, unit: dBm, attributes: {device: "!b0000002", gateway: "!b0000001"}}
        - {name: meshtastic.snr, value: 5.5, unit: dB, attributes: {device: "!b0000002", gateway: "!b0000001"}}
  - name: a relayed sensor has no signal of its own
    messages:
      - topic: "msh/US/hills/2/json/LongFast/!b0000001"
        payload:
          channel: 0
          from: 2952790019
          hops_away: 2
          id: 502
          payload: {temperature: 12.5, voltage: 12.8, iaq: 51}
          rssi: -110
          sender: "!b0000001"
          snr: -4
          type: telemetry
    expect:
      points:
        - {name: meshtastic.temperature, value: 12.5, unit: Cel, attributes: {device: "!b0000003"}}
        - {name: meshtastic.voltage, value: 12.8, unit: V, attributes: {device: "!b0000003"}}
        - {name: meshtastic.iaq, value: 51, attributes: {device: "!b0000003"}}
  - name: positions and text are left out
    messages:
      - topic: "msh/US/2/json/LongFast/!b0000001"
        payload:
          channel: 0
          from: 2952790017
          id: 503
          payload: {latitude_i: 371000000, longitude_i: -1221000000}
          sender: "!b0000001"
          type: position
      - topic: "msh/US/2/json/LongFast/!b0000001"
        payload: {channel: 0, from: 2952790017, id: 504, payload: {pin: 4711}, sender: "!b0000001", type: text}
    expect:
      points: []
  - name: the last will
    messages:
      - {topic: "msh/US/2/stat/!b0000009", payload: offline}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: "!b0000009"}}
  - name: older firmware sends 0 for a sensor that the node lacks
    messages:
      - topic: msh/EU_868/2/json/LongFast/!0000002a
        payload: {from: 42, type: telemetry, payload: {temperature: 0, relative_humidity: 0, barometric_pressure: 0}}
    expect:
      points:
        - {name: meshtastic.temperature, value: 0, unit: Cel}
