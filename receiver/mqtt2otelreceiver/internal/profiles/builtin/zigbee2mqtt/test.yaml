rule_files: [profile.yaml]
tests:
  - name: a plug
    messages:
      - topic: zigbee2mqtt/heater
        payload:
          state: "ON"
          power: 812
          voltage: 229
          energy: 40.25
          linkquality: 120
          power_on_behavior: "off"
          update: {installed_version: 192}
    expect:
      points:
        - {name: zigbee.power, value: 812, unit: W, attributes: {device: heater}}
        - {name: zigbee.voltage, value: 229, unit: V, attributes: {device: heater}}
        - {name: zigbee.energy, value: 40.25, unit: kWh, attributes: {device: heater}}
        - {name: zigbee.link_quality, value: 120, attributes: {device: heater}}
        - {name: zigbee.on, value: 1, attributes: {device: heater}}
  - name: a battery sensor sends millivolts, and keys with no entry are read
    messages:
      - topic: zigbee2mqtt/cellar/floor
        payload: {water_leak: true, battery: null, voltage: 2995, co2: 640, noise: 41, last_seen: 1773480400000}
    expect:
      points:
        - {name: zigbee.water_leak, value: 1, attributes: {device: cellar/floor}}
        - {name: zigbee.voltage, value: 2.995, unit: V, attributes: {device: cellar/floor}}
        - {name: zigbee.co2, value: 640, unit: ppm, attributes: {device: cellar/floor}}
        - {name: zigbee.noise, value: 41, attributes: {device: cellar/floor}}
  - name: each endpoint keeps its key
    messages:
      - {topic: zigbee2mqtt/strip, payload: {state_l1: "ON", power_l1: 12.5, energy_l1: 3.5}}
    expect:
      points:
        - {name: zigbee.state_l1, value: 1, attributes: {device: strip}}
        - {name: zigbee.power_l1, value: 12.5, unit: W, attributes: {device: strip}}
        - {name: zigbee.energy_l1, value: 3.5, unit: kWh, attributes: {device: strip}}
  - name: a cover that has stopped is on unless it is closed
    messages:
      - {topic: zigbee2mqtt/blind, payload: {state: STOP, position: 40}}
    expect:
      points:
        - {name: zigbee.position, value: 40, unit: "%", attributes: {device: blind}}
        - {name: zigbee.on, value: 1, attributes: {device: blind}}
  - name: a lock gives no code
    messages:
      - {topic: zigbee2mqtt/door, payload: {state: LOCK, action_code: "4711", action_user: 2, pin_code: "0815"}}
    expect:
      points:
        - {name: zigbee.locked, value: 1, attributes: {device: door}}
  - name: a command is no reading
    messages:
      - {topic: zigbee2mqtt/heater/set, payload: {state: "OFF"}}
    expect:
      points: []
  - name: availability
    messages:
      - {topic: zigbee2mqtt/garden/gate/availability, payload: {state: offline}}
      - {topic: zigbee2mqtt/bridge/state, payload: {state: online}}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: garden/gate}}
        - {name: zigbee.online, value: 0, attributes: {device: garden/gate}}
        - {name: device.online, value: 1, attributes: {device: zigbee2mqtt}}
        - {name: zigbee.bridge.online, value: 1, attributes: {device: zigbee2mqtt}}
  - name: the log, without the lines that repeat payloads
    messages:
      - {topic: zigbee2mqtt/bridge/logging, payload: {level: error, message: "Adapter disconnected, stopping"}}
      - topic: zigbee2mqtt/bridge/logging
        payload: {level: info, message: "z2m:mqtt: MQTT publish: topic 'zigbee2mqtt/door', payload '{\"pin_code\":\"0815\"}'"}
    expect:
      points: []
      logs:
        - {body: "Adapter disconnected, stopping"}
