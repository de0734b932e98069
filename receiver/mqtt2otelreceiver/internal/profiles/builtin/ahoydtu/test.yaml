rule_files: [profile.yaml]
tests:
  - name: an inverter and a panel
    messages:
      - {topic: inverter/garage/ch0/P_AC, payload: "284.1"}
      - {topic: inverter/garage/ch0/YieldDay, payload: "640"}
      - {topic: inverter/garage/ch0/YieldTotal, payload: "977.25"}
      - {topic: inverter/garage/ch0/U_AC_1N, payload: "230.4"}
      - {topic: inverter/garage/ch2/P_DC, payload: "151.7"}
      - {topic: inverter/garage/available, payload: "2"}
    expect:
      points:
        - {name: ahoydtu.ac.power, value: 284.1, unit: W, attributes: {device: garage}}
        - {name: ahoydtu.ac.energy.today, value: 640, unit: Wh, attributes: {device: garage}}
        - {name: ahoydtu.ac.energy, value: 977.25, unit: kWh, attributes: {device: garage}}
        - {name: ahoydtu.u_ac_1n, value: 230.4, unit: V, attributes: {device: garage}}
        - {name: ahoydtu.dc.power, value: 151.7, unit: W, attributes: {device: garage, input: "2"}}
        - {name: ahoydtu.reachable, value: 1, attributes: {device: garage}}
        - {name: ahoydtu.producing, value: 1, attributes: {device: garage}}
  - name: the same values as JSON
    messages:
      - {topic: inverter/roof/ch0, payload: {P_AC: 512.5, Temp: 28.1}}
      - {topic: inverter/roof/ch1, payload: {U_DC: 35.5, YieldTotal: 301.5}}
    expect:
      points:
        - {name: ahoydtu.ac.power, value: 512.5, unit: W, attributes: {device: roof}}
        - {name: ahoydtu.temperature, value: 28.1, unit: Cel, attributes: {device: roof}}
        - {name: ahoydtu.dc.voltage, value: 35.5, unit: V, attributes: {device: roof, input: "1"}}
        - {name: ahoydtu.dc.energy, value: 301.5, unit: kWh, attributes: {device: roof, input: "1"}}
  - name: commands, sums and a false 0 are left out
    messages:
      - {topic: inverter/ctrl/power/0, payload: "1"}
      - {topic: inverter/total/YieldTotal, payload: "1278.75"}
      - {topic: inverter/fence/ch0/YieldTotal, payload: "0"}
    expect:
      points: []
  - name: the last will
    messages:
      - {topic: inverter/mqtt, payload: not_connected}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: ahoydtu}}
