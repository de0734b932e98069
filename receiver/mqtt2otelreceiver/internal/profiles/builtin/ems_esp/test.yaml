rule_files: [profile.yaml]
tests:
  - name: a boiler gives its readings, and not its settings
    messages:
      - topic: ems-esp/boiler_data
        payload:
          curflowtemp: 41.5
          syspress: 1.6
          curburnpow: 35
          burngas: "on"
          burnstarts: 8120
          burnworkmin: 401200
          nrgtotal: 9120.5
          expvalve: 12
          servicecode: "00"
          burnmaxpower: 80
          boilhyston: -6
          dhw: {curtemp: 52.5, tempok: "on"}
    expect:
      points:
        - {name: ems_esp.boiler.curflowtemp, value: 41.5, unit: Cel, attributes: {device: ems-esp}}
        - {name: ems_esp.boiler.syspress, value: 1.6, unit: bar, attributes: {device: ems-esp}}
        - {name: ems_esp.boiler.curburnpow, value: 35, unit: "%", attributes: {device: ems-esp}}
        - {name: ems_esp.boiler.burngas, value: 1, attributes: {device: ems-esp}}
        - {name: ems_esp.boiler.burnstarts, value: 8120, unit: "{start}", attributes: {device: ems-esp}}
        - {name: ems_esp.boiler.burnworkmin, value: 401200, unit: min, attributes: {device: ems-esp}}
        - {name: ems_esp.boiler.nrgtotal, value: 9120.5, unit: kWh, attributes: {device: ems-esp}}
        - {name: ems_esp.boiler.expvalve, value: 12, attributes: {device: ems-esp}}
        - {name: ems_esp.boiler.curtemp, value: 52.5, unit: Cel, attributes: {circuit: dhw, device: ems-esp}}
        - {name: ems_esp.boiler.tempok, value: 1, attributes: {circuit: dhw, device: ems-esp}}
  - name: a circuit is a map or the end of the topic
    messages:
      - {topic: ems-esp/thermostat_data, payload: {datetime: "14.03.2026 10:26", hc1: {seltemp: 20.5, mode: auto}}}
      - {topic: ems-esp/thermostat_data_hc2, payload: {currtemp: 17.5}}
    expect:
      points:
        - {name: ems_esp.thermostat.seltemp, value: 20.5, unit: Cel, attributes: {circuit: hc1, device: ems-esp}}
        - {name: ems_esp.thermostat.currtemp, value: 17.5, unit: Cel, attributes: {circuit: hc2, device: ems-esp}}
  - name: probes
    messages:
      - {topic: ems-esp/temperaturesensor_data, payload: {"28-AA00-0000-0001": {name: tank, temp: 47.5}}}
    expect:
      points:
        - {name: ems_esp.probe.temperature, value: 47.5, unit: Cel, attributes: {device: ems-esp, probe: "28-AA00-0000-0001"}}
  - name: the gateway
    messages:
      - topic: ems-esp/heartbeat
        payload: {bus_status: connected, uptime: "001+00:00:05.000", uptime_sec: 86405, rxreceived: 51200, rxfails: 3, txfails: 0}
      - {topic: ems-esp/status, payload: online}
    expect:
      points:
        - {name: ems_esp.uptime, value: 86405, unit: s, attributes: {device: ems-esp}}
        - {name: ems_esp.bus.connected, value: 1, attributes: {device: ems-esp}}
        - {name: ems_esp.bus.received, value: 51200, unit: "{telegram}", attributes: {device: ems-esp}}
        - {name: ems_esp.bus.receive_failures, value: 3, unit: "{telegram}", attributes: {device: ems-esp}}
        - {name: ems_esp.bus.send_failures, value: 0, unit: "{telegram}", attributes: {device: ems-esp}}
        - {name: device.online, value: 1, attributes: {device: ems-esp}}
