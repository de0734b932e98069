config: ../demo.yaml
tests:
  - name: the sample messages
    messages: ../messages/demo.jsonl
    expect:
      points:
        - {name: plug.power, value: 1840, unit: W, type: gauge, attributes: {device: kettle}}
        - {name: plug.energy, value: 412.538, unit: kWh, type: total, attributes: {device: kettle}}
        - {name: room.temperature, value: 21.4, unit: Cel, type: gauge, attributes: {room: attic}}
        - {name: sparkplug.online, value: 1, type: gauge, attributes: {group: dairy, node: gw-1}}
        - {name: Supply Voltage, value: 24.1, unit: V, type: gauge, attributes: {group: dairy, node: gw-1}}
        - {name: Supply Voltage, value: 23.9, unit: V, type: gauge, attributes: {group: dairy, node: gw-1}}
      logs:
        - {body: lamp-porch gave no answer, severity: warn, attributes: {messaging.destination.name: zigbee2mqtt/bridge/logging, messaging.system: mqtt}}
