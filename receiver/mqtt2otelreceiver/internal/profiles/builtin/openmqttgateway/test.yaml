rule_files: [profile.yaml]
tests:
  - name: a thermometer, and a key with no entry
    messages:
      - topic: home/hall/BTtoMQTT/A4C138AA0001
        payload:
          id: "A4:C1:38:AA:00:01"
          mac_type: 0
          rssi: -71
          brand: Govee
          model: Thermo-Hygrometer
          model_id: H5075
          type: THB
          tempc: 19.5
          tempf: 67.1
          hum: 48.2
          batt: 64
          open: true
          servicedata: "0012"
    expect:
      points:
        - {name: openmqttgateway.rssi, value: -71, unit: dBm, attributes: {device: A4C138AA0001, gateway: hall}}
        - {name: openmqttgateway.temperature, value: 19.5, unit: Cel, attributes: {device: A4C138AA0001, gateway: hall}}
        - {name: openmqttgateway.humidity, value: 48.2, unit: "%", attributes: {device: A4C138AA0001, gateway: hall}}
        - {name: openmqttgateway.battery, value: 64, unit: "%", attributes: {device: A4C138AA0001, gateway: hall}}
        - {name: openmqttgateway.open, value: 1, attributes: {device: A4C138AA0001, gateway: hall}}
  - name: an old gateway sends a value alone, as text
    messages:
      - {topic: home/hall/BTtoMQTT/C47C8DAA0002, payload: {moi: "31"}}
    expect:
      points:
        - {name: openmqttgateway.moisture, value: 31, unit: "%", attributes: {device: C47C8DAA0002, gateway: hall}}
  - name: phones and trackers are left out
    messages:
      - {topic: home/hall/BTtoMQTT/5E11D2AA0003, payload: {id: "5E:11:D2:AA:00:03", rssi: -80, distance: 9.5}}
      - topic: home/hall/BTtoMQTT/E0F1A2AA0004
        payload: {id: "E0:F1:A2:AA:00:04", rssi: -60, model: Smart Tracker, model_id: TILE, type: TRACK}
    expect:
      points: []
  - name: the gateway
    messages:
      - {topic: home/hall/SYStoMQTT, payload: {uptime: 8400, version: v1.8.0, freemem: 88120, rssi: -58, SSID: home, mqttp: "1883"}}
      - {topic: home/hall/LWT, payload: online}
    expect:
      points:
        - {name: openmqttgateway.uptime, value: 8400, unit: s, attributes: {device: hall}}
        - {name: openmqttgateway.memory.free, value: 88120, unit: By, attributes: {device: hall}}
        - {name: openmqttgateway.wifi.signal, value: -58, unit: dBm, attributes: {device: hall}}
        - {name: device.online, value: 1, attributes: {device: hall}}
