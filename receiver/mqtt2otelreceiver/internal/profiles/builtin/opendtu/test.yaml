rule_files: [profile.yaml]
tests:
  - name: an inverter and a panel
    messages:
      - {topic: solar/114182000001/0/power, payload: "412.6"}
      - {topic: solar/114182000001/0/yieldtotal, payload: "1290.412"}
      - {topic: solar/114182000001/0/yieldday, payload: "830"}
      - {topic: solar/114182000001/0/efficiency, payload: "95.2"}
      - {topic: solar/114182000001/status/reachable, payload: "1"}
      - {topic: solar/114182000001/2/voltage, payload: "33.1"}
      - {topic: solar/114182000001/2/yieldtotal, payload: "655.100"}
    expect:
      points:
        - {name: opendtu.ac.power, value: 412.6, unit: W, attributes: {device: "114182000001", inverter: "114182000001"}}
        - {name: opendtu.ac.energy, value: 1290.412, unit: kWh, attributes: {device: "114182000001", inverter: "114182000001"}}
        - {name: opendtu.ac.energy.today, value: 830, unit: Wh, attributes: {device: "114182000001", inverter: "114182000001"}}
        - {name: opendtu.efficiency, value: 95.2, unit: "%", attributes: {device: "114182000001", inverter: "114182000001"}}
        - {name: opendtu.reachable, value: 1, attributes: {device: "114182000001", inverter: "114182000001"}}
        - {name: opendtu.dc.voltage, value: 33.1, unit: V, attributes: {device: "114182000001", input: "2", inverter: "114182000001"}}
        - {name: opendtu.dc.energy, value: 655.1, unit: kWh, attributes: {device: "114182000001", input: "2", inverter: "114182000001"}}
  - name: commands, sums, times and a false 0 are left out
    messages:
      - {topic: solar/114182000002/cmd/power, payload: "1"}
      - {topic: solar/114182000002/0/yieldtotal, payload: "0.000"}
      - {topic: solar/114182000002/1/name, payload: "1"}
      - {topic: solar/114182000002/status/last_update, payload: "1773480400"}
      - {topic: solar/ac/yieldtotal, payload: "1290.412"}
    expect:
      points: []
  - name: the gateway
    messages:
      - {topic: solar/dtu/rssi, payload: "-61"}
      - {topic: solar/dtu/status, payload: online}
    expect:
      points:
        - {name: opendtu.wifi.signal, value: -61, unit: dBm, attributes: {device: opendtu}}
        - {name: device.online, value: 1, attributes: {device: opendtu}}
        - {name: opendtu.online, value: 1, attributes: {device: opendtu}}
