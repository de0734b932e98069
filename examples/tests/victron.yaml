config: ../victron.yaml
tests:
  - name: the sample messages
    messages: ../messages/victron.jsonl
    expect:
      points:
        - {name: victron.present, value: 1, type: presence, attributes: {portal: c0619ab00001}}
        - {name: victron.system.battery.soc, value: 81.5, unit: '%', type: gauge, attributes: {portal: c0619ab00001}}
        - {name: victron.system.grid.power, value: -412, unit: W, type: gauge, attributes: {phase: L1, portal: c0619ab00001}}
        - {name: victron.battery.voltage, value: 53.12, unit: V, type: gauge, attributes: {device_instance: "512", portal: c0619ab00001}}
        - {name: victron.solarcharger.energy, value: 1840.27, unit: kWh, type: total, attributes: {device_instance: "279", portal: c0619ab00001}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: "off"}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: low_power}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: fault}}
        - {name: victron.solarcharger.state, value: 1, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: bulk}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: absorption}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: float}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: storage}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: equalize}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: passthru}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: inverting}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: power_assist}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: power_supply}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: external_control}}
        - {name: victron.solarcharger.state, value: 0, type: state, attributes: {device_instance: "279", portal: c0619ab00001, state: other}}
        - {name: victron.grid.energy.exported, value: 922.4, unit: kWh, type: total, attributes: {device_instance: "30", portal: c0619ab00001}}
        - {name: victron.pvinverter.power, value: 936, unit: W, type: gauge, attributes: {device_instance: "20", portal: c0619ab00001}}
        - {name: victron.pvinverter.power, ended: true, unit: W, type: gauge, attributes: {device_instance: "20", portal: c0619ab00001}}
        - {name: victron.alarm, value: 1, type: gauge, attributes: {alarm: HighTemperature, device_instance: "276", portal: c0619ab00001, service: vebus}}
        - {name: victron.alarm, value: 0, type: gauge, attributes: {alarm: L1/Overload, device_instance: "276", portal: c0619ab00001, service: vebus}}
