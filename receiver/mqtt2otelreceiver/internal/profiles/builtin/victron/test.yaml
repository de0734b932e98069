rule_files: [profile.yaml]
tests:
  - name: listed paths
    messages:
      - {topic: N/c0619ab00001/system/0/Dc/Battery/Soc, payload: {value: 81.5}}
      - {topic: N/c0619ab00001/system/0/Ac/Grid/L1/Power, payload: {value: -412}}
      - {topic: N/c0619ab00001/system/0/Ac/Grid/L2/Power, payload: {value: null}}
      - {topic: N/c0619ab00001/solarcharger/279/Yield/User, payload: {value: 1840.27}}
      - {topic: N/c0619ab00001/heartbeat, payload: {value: 1773480405}}
    expect:
      points:
        - {name: victron.system.battery.soc, value: 81.5, unit: "%", attributes: {device: c0619ab00001, portal: c0619ab00001}}
        - {name: victron.system.grid.power, value: -412, unit: W, attributes: {device: c0619ab00001, phase: L1, portal: c0619ab00001}}
        - name: victron.solarcharger.energy
          value: 1840.27
          unit: kWh
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001}
        - {name: victron.present, value: 1, attributes: {device: c0619ab00001, portal: c0619ab00001}}
  - name: other paths give their own name
    messages:
      - {topic: N/c0619ab00001/tank/20/Level, payload: {value: 64}}
      - {topic: N/c0619ab00001/temperature/24/Temperature, payload: {value: 4.5}}
      - {topic: N/c0619ab00001/pvinverter/20/Ac/Energy/Forward, payload: {value: 9120.4}}
    expect:
      points:
        - {name: victron.tank.level, value: 64, unit: "%", attributes: {device: c0619ab00001, device_instance: "20", portal: c0619ab00001}}
        - name: victron.temperature.temperature
          value: 4.5
          unit: Cel
          attributes: {device: c0619ab00001, device_instance: "24", portal: c0619ab00001}
        - name: victron.pvinverter.ac.energy.forward
          value: 9120.4
          unit: kWh
          attributes: {device: c0619ab00001, device_instance: "20", portal: c0619ab00001}
  - name: an alarm has no unit
    messages:
      - {topic: N/c0619ab00001/vebus/276/Alarms/HighTemperature, payload: {value: 1}}
    expect:
      points:
        - name: victron.alarm
          value: 1
          attributes: {alarm: HighTemperature, device: c0619ab00001, device_instance: "276", portal: c0619ab00001, service: vebus}
  - name: a charger's state
    messages:
      - {topic: N/c0619ab00001/solarcharger/279/State, payload: {value: 3}}
    expect:
      points:
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: "off"}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: low_power}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: fault}
        - name: victron.solarcharger.state
          value: 1
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: bulk}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: absorption}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: float}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: storage}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: equalize}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: passthru}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: inverting}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: power_assist}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: power_supply}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: external_control}
        - name: victron.solarcharger.state
          value: 0
          attributes: {device: c0619ab00001, device_instance: "279", portal: c0619ab00001, state: other}
  - name: settings, identities and positions are left out
    messages:
      - {topic: N/c0619ab00001/settings/0/Settings/CGwacs/AcPowerSetPoint, payload: {value: 50}}
      - {topic: N/c0619ab00001/gps/0/Position/Latitude, payload: {value: 52.1}}
      - {topic: N/c0619ab00001/battery/512/ProductId, payload: {value: 41865}}
      - {topic: N/c0619ab00001/battery/512/HardwareRevision, payload: {value: "0102"}}
    expect:
      points: []
