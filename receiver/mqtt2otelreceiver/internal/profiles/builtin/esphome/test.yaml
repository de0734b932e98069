rule_files: [profile.yaml]
tests:
  - name: sensors, known and unknown
    messages:
      - {topic: attic/sensor/temperature/state, payload: "21.4"}
      - {topic: attic/sensor/tank_depth/state, payload: "1.25"}
      - {topic: attic/sensor/humidity/state, payload: "nan"}
      - {topic: attic/sensor/version/state, payload: "2026.2.1 Feb 20 2026"}
      - {topic: attic/binary_sensor/hatch/state, payload: "ON"}
    expect:
      points:
        - {name: esphome.temperature, value: 21.4, unit: Cel, attributes: {device: attic, node: attic}}
        - {name: esphome.tank_depth, value: 1.25, attributes: {device: attic, node: attic}}
        - {name: esphome.hatch, value: 1, attributes: {device: attic, node: attic}}
  - name: positions and secrets are left out
    messages:
      - {topic: van/sensor/latitude/state, payload: "52.1"}
      - {topic: van/sensor/door_pin/state, payload: "4711"}
    expect:
      points: []
  - name: a line of the log
    messages:
      - {topic: attic/debug, payload: "[W][dht:060]: Invalid readings"}
      - {topic: attic/debug, payload: "[D][sensor:094]: Sending state 21.4"}
    expect:
      points: []
      logs:
        - {body: Invalid readings}
  - name: the last will
    messages:
      - {topic: shed/status, payload: offline}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: shed, node: shed}}
        - {name: esphome.online, value: 0, attributes: {device: shed, node: shed}}
  - name: the status of another family is no node
    messages:
      - {topic: homeassistant/status, payload: online}
    expect:
      points: []
