rule_files: [profile.yaml]
tests:
  - name: the site, in older and newer topics
    messages:
      - {topic: evcc/site/gridPower, payload: "-820.5"}
      - {topic: evcc/site/grid/energy, payload: "4410.25"}
      - {topic: evcc/site/grid/currents/l2, payload: "3.5"}
      - {topic: evcc/site/battery/soc, payload: "61"}
      - {topic: evcc/site/pv/1/power, payload: "3150"}
      - {topic: evcc/site/battery/devices/1/power, payload: "-400"}
      - {topic: evcc/site/statistics/total/chargedKWh, payload: "1204.5"}
    expect:
      points:
        - {name: evcc.site.grid_power, value: -820.5, unit: W, attributes: {device: evcc}}
        - {name: evcc.site.grid_energy, value: 4410.25, unit: kWh, attributes: {device: evcc}}
        - {name: evcc.site.grid_currents, value: 3.5, unit: A, attributes: {device: evcc, phase: l2}}
        - {name: evcc.site.battery_soc, value: 61, unit: "%", attributes: {device: evcc}}
        - {name: evcc.meter.power, value: 3150, unit: W, attributes: {device: evcc, kind: pv, meter: "1"}}
        - {name: evcc.meter.power, value: -400, unit: W, attributes: {device: evcc, kind: battery, meter: "1"}}
        - {name: evcc.charged.energy, value: 1204.5, unit: kWh, attributes: {device: evcc}}
  - name: a charge point
    messages:
      - {topic: evcc/loadpoints/1/chargePower, payload: "7360"}
      - {topic: evcc/loadpoints/1/charging, payload: "true"}
      - {topic: evcc/loadpoints/1/chargedEnergy, payload: "5120"}
      - {topic: evcc/loadpoints/1/phasesActive, payload: "3"}
      - {topic: evcc/loadpoints/1/mode, payload: "off"}
    expect:
      points:
        - {name: evcc.loadpoint.charge_power, value: 7360, unit: W, attributes: {device: evcc, loadpoint: "1"}}
        - {name: evcc.loadpoint.charging, value: 1, attributes: {device: evcc, loadpoint: "1"}}
        - {name: evcc.loadpoint.charged_energy, value: 5120, unit: Wh, attributes: {device: evcc, loadpoint: "1"}}
        - {name: evcc.loadpoint.phases_active, value: 3, attributes: {device: evcc, loadpoint: "1"}}
        - {name: evcc.loadpoint.mode, value: 1, attributes: {device: evcc, loadpoint: "1", state: "off"}}
        - {name: evcc.loadpoint.mode, value: 0, attributes: {device: evcc, loadpoint: "1", state: now}}
        - {name: evcc.loadpoint.mode, value: 0, attributes: {device: evcc, loadpoint: "1", state: minpv}}
        - {name: evcc.loadpoint.mode, value: 0, attributes: {device: evcc, loadpoint: "1", state: pv}}
  - name: times, commands, identities and sums of phases are left out
    messages:
      - {topic: evcc/loadpoints/1/planProjectedStart, payload: "1773480400"}
      - {topic: evcc/loadpoints/1/limitSoc/set, payload: "80"}
      - {topic: evcc/loadpoints/1/vehicleIdentity, payload: "04112233"}
      - {topic: evcc/loadpoints/1/chargeVoltages, payload: "690"}
      - {topic: evcc/site/pv, payload: "2"}
      - {topic: evcc/site/statistics/30d/chargedKWh, payload: "210"}
    expect:
      points: []
  - name: the last will
    messages:
      - {topic: evcc/status, payload: online}
    expect:
      points:
        - {name: device.online, value: 1, attributes: {device: evcc}}
