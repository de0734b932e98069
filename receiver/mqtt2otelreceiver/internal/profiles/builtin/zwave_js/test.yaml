rule_files: [profile.yaml]
tests:
  - name: a plug, on ValueID topics
    messages:
      - {topic: zwave/nodeID_7/50/0/value/65537, payload: {time: 1773480400000, value: 18.25}}
      - {topic: zwave/nodeID_7/50/0/value/66049, payload: {time: 1773480400000, value: 61.5}}
      - {topic: zwave/nodeID_7/37/0/currentValue, payload: {time: 1773480400000, value: true}}
    expect:
      points:
        - {name: zwave.energy, value: 18.25, unit: kWh, attributes: {device: nodeID_7, endpoint: "0"}}
        - {name: zwave.power, value: 61.5, unit: W, attributes: {device: nodeID_7, endpoint: "0"}}
        - {name: zwave.switch.on, value: 1, attributes: {device: nodeID_7, endpoint: "0"}}
  - name: a meter that gives no direction, and one in gallons
    messages:
      - {topic: zwave/nodeID_3/50/0/value/65536, payload: {time: 1773480400000, value: 7.5}}
      - {topic: zwave/nodeID_4/50/0/value/197121, payload: {time: 1773480400000, value: 310}}
    expect:
      points:
        - {name: zwave.energy, value: 7.5, unit: kWh, type: total}
        - {name: zwave.water.gallons, value: 310, unit: "[gal_us]", type: total}
  - name: named topics with a location, and a property with no entry
    messages:
      - {topic: zwave/Hall/Multisensor/sensor_multilevel/endpoint_0/Air_temperature, payload: {value: 68.9, unit: "°F"}}
      - {topic: zwave/Hall/Multisensor/sensor_multilevel/endpoint_0/Ultraviolet, payload: {time: 1773480400000, value: 2}}
      - {topic: zwave/Hall/9/128/0/level, payload: "55"}
    expect:
      points:
        - {name: zwave.temperature, value: 20.5, unit: Cel, attributes: {device: Hall/Multisensor, endpoint: "0"}}
        - {name: zwave.sensor.ultraviolet, value: 2, attributes: {device: Hall/Multisensor, endpoint: "0"}}
        - {name: zwave.battery, value: 55, unit: "%", attributes: {device: Hall/9, endpoint: "0"}}
  - name: commands, settings and user codes are left out
    messages:
      - {topic: zwave/nodeID_7/37/0/targetValue, payload: {time: 1773480400000, value: false}}
      - {topic: zwave/nodeID_7/67/0/setpoint/1/set, payload: "22"}
      - {topic: zwave/nodeID_7/112/0/3, payload: {time: 1773480400000, value: 1}}
      - {topic: zwave/nodeID_8/99/0/userCode/1, payload: {time: 1773480400000, value: "4711"}}
    expect:
      points: []
  - name: availability
    messages:
      - {topic: zwave/Cellar/Pump/status, payload: {time: 1773480400000, value: false, status: Dead, nodeId: 11}}
      - {topic: zwave/_CLIENTS/ZWAVE_GATEWAY-house/status, payload: {time: 1773480400000, value: true}}
    expect:
      points:
        - {name: device.online, value: 0, attributes: {device: Cellar/Pump}}
        - {name: device.online, value: 1, attributes: {device: ZWAVE_GATEWAY-house}}
