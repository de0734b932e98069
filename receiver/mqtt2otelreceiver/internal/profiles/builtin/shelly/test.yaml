rule_files: [profile.yaml]
tests:
  - name: a first-generation plug counts watt-minutes
    messages:
      - {topic: shellies/shellyplug-s-0A0B0C/relay/0, payload: overpower}
      - {topic: shellies/shellyplug-s-0A0B0C/relay/0/power, payload: "61.40"}
      - {topic: shellies/shellyplug-s-0A0B0C/relay/0/energy, payload: "90210"}
      - {topic: shellies/shellyplug-s-0A0B0C/relay/0/command, payload: "on"}
      - {topic: shellies/shellyswitch-1A2B3C/relay/power, payload: "112.35"}
    expect:
      points:
        - {name: shelly.relay.on, value: 0, attributes: {channel: "0", device: shellyplug-s-0A0B0C}}
        - {name: shelly.power, value: 61.4, unit: W, attributes: {channel: "0", device: shellyplug-s-0A0B0C}}
        - {name: shelly.energy, value: 1503.5, unit: Wh, attributes: {channel: "0", device: shellyplug-s-0A0B0C}}
        - {name: shelly.power, value: 112.35, unit: W, attributes: {device: shellyswitch-1A2B3C}}
  - name: a 3EM gives its lasting totals
    messages:
      - {topic: shellies/shellyem3-4D5E6F/emeter/1/power, payload: "-318.42"}
      - {topic: shellies/shellyem3-4D5E6F/emeter/1/energy, payload: "412"}
      - {topic: shellies/shellyem3-4D5E6F/emeter/1/total, payload: "80412.6"}
      - {topic: shellies/shellyem3-4D5E6F/emeter/1/total_returned, payload: "1530.2"}
    expect:
      points:
        - {name: shelly.power, value: -318.42, unit: W, attributes: {channel: "1", device: shellyem3-4D5E6F}}
        - {name: shelly.energy, value: 80412.6, unit: Wh, attributes: {channel: "1", device: shellyem3-4D5E6F}}
        - {name: shelly.energy.returned, value: 1530.2, unit: Wh, attributes: {channel: "1", device: shellyem3-4D5E6F}}
  - name: first-generation sensors
    messages:
      - {topic: shellies/shellyflood-778899/sensor/flood, payload: "true"}
      - {topic: shellies/shellyflood-778899/sensor/battery, payload: "91"}
      - {topic: shellies/shellydw2-AABB01/sensor/state, payload: close}
      - topic: shellies/shelly1-0D0E0F/ext_temperatures
        payload: {"0": {hwID: "28aa000000000001", tC: 61.25}, "1": {hwID: "28aa000000000002", tC: 999}}
    expect:
      points:
        - {name: shelly.flood, value: 1, attributes: {device: shellyflood-778899}}
        - {name: shelly.battery, value: 91, unit: "%", attributes: {device: shellyflood-778899}}
        - {name: shelly.state, value: 0, attributes: {device: shellydw2-AABB01}}
        - {name: shelly.temperature, value: 61.25, unit: Cel, attributes: {device: shelly1-0D0E0F, probe: "28aa000000000001"}}
  - name: the energy consumed does not include the energy returned
    messages:
      - topic: "shellypmminig3-d4e5f6/status/pm1:0"
        payload: {id: 0, apower: -410.2, freq: 50, aenergy: {total: 5230.5}, ret_aenergy: {total: 5101.25}}
      - topic: shellypmminig3-d4e5f6/events/rpc
        payload: {src: shellypmminig3-d4e5f6, method: NotifyStatus, params: {ts: 1773480460.02, "pm1:0": {id: 0, aenergy: {total: 5237.3}}}}
    expect:
      points:
        - {name: shelly.energy.returned, value: 5101.25, unit: Wh, attributes: {channel: "0", device: shellypmminig3-d4e5f6}}
        - {name: shelly.energy, value: 129.25, unit: Wh, attributes: {channel: "0", device: shellypmminig3-d4e5f6}}
        - {name: shelly.power, value: -410.2, unit: W, attributes: {channel: "0", device: shellypmminig3-d4e5f6}}
        - {name: shelly.frequency, value: 50, unit: Hz, attributes: {channel: "0", device: shellypmminig3-d4e5f6}}
  - name: a switch that measures one direction
    messages:
      - topic: shellyplus1pm-a1b2c3/events/rpc
        payload:
          src: shellyplus1pm-a1b2c3
          method: NotifyStatus
          params:
            ts: 1773480400.12
            "switch:0":
              id: 0
              source: button
              output: true
              timer_started_at: 1773480400
              aenergy: {total: 1204.75}
              temperature: {tC: 44.1, tF: 111.4}
    expect:
      points:
        - {name: shelly.relay.on, value: 1, attributes: {channel: "0", device: shellyplus1pm-a1b2c3}}
        - {name: shelly.internal_temperature, value: 44.1, unit: Cel, attributes: {channel: "0", device: shellyplus1pm-a1b2c3}}
        - {name: shelly.energy, value: 1204.75, unit: Wh, attributes: {channel: "0", device: shellyplus1pm-a1b2c3}}
  - name: a three-phase meter
    messages:
      - topic: "shellypro3em-778899/status/em:0"
        payload: {id: 0, a_act_power: 951.2, b_act_power: -20.5, b_pf: 0.4, n_current: null, total_act_power: 930.7}
      - topic: "shellypro3em-778899/status/emdata:0"
        payload: {id: 0, a_total_act_energy: 2776.1, a_total_act_ret_energy: 12, total_act: 2776.1}
    expect:
      points:
        - {name: shelly.power, value: 951.2, unit: W, attributes: {channel: "0", device: shellypro3em-778899, phase: a}}
        - {name: shelly.power, value: -20.5, unit: W, attributes: {channel: "0", device: shellypro3em-778899, phase: b}}
        - {name: shelly.power_factor, value: 0.4, attributes: {channel: "0", device: shellypro3em-778899, phase: b}}
        - {name: shelly.energy, value: 2776.1, unit: Wh, attributes: {channel: "0", device: shellypro3em-778899, phase: a}}
        - {name: shelly.energy.returned, value: 12, unit: Wh, attributes: {channel: "0", device: shellypro3em-778899, phase: a}}
  - name: later sensors
    messages:
      - {topic: "shellyplus1pm-a1b2c3/status/temperature:100", payload: {id: 100, tC: 48.5, tF: 119.3}}
      - topic: shellyhtg3-112233/events/rpc
        payload:
          src: shellyhtg3-112233
          method: NotifyFullStatus
          params:
            ts: 1773480400.12
            "humidity:0": {id: 0, rh: 54.5}
            "devicepower:0": {id: 0, battery: {V: 5.6, percent: 80}}
            wifi: {ssid: home}
    expect:
      points:
        - {name: shelly.temperature, value: 48.5, unit: Cel, attributes: {device: shellyplus1pm-a1b2c3, probe: "100"}}
        - {name: shelly.humidity, value: 54.5, unit: "%", attributes: {device: shellyhtg3-112233, probe: "0"}}
        - {name: shelly.battery, value: 80, unit: "%", attributes: {device: shellyhtg3-112233}}
        - {name: shelly.battery_voltage, value: 5.6, unit: V, attributes: {device: shellyhtg3-112233}}
  - name: the last will
    messages:
      - {topic: shellyplus1-445566/online, payload: "false"}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: shellyplus1-445566}}
        - {name: shelly.online, value: 0, attributes: {device: shellyplus1-445566}}
  - name: a battery device that sleeps is not offline
    messages:
      - {topic: shellies/shellyht-AABB02/online, payload: "false"}
    expect:
      points:
        - {name: shelly.online, value: 0, attributes: {device: shellyht-AABB02}}
  - name: a device reports on itself
    messages:
      - {topic: shellies/shellyplug-s-0A0B0C/temperature, payload: "31.2"}
      - {topic: shellyplus1pm-a1b2c3/status/sys, payload: {uptime: 8200, ram_free: 151000, cfg_rev: 12}}
      - {topic: router/status/sys, payload: {uptime: 5}}
    expect:
      points:
        - {name: shelly.internal_temperature, value: 31.2, unit: Cel, attributes: {device: shellyplug-s-0A0B0C}}
        - {name: shelly.uptime, value: 8200, unit: s, attributes: {device: shellyplus1pm-a1b2c3}}
        - {name: shelly.memory.free, value: 151000, unit: By, attributes: {device: shellyplus1pm-a1b2c3}}
