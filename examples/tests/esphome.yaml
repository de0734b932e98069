config: ../esphome.yaml
tests:
  - name: the sample messages
    messages: ../messages/esphome.jsonl
    expect:
      points:
        - {name: esphome.temperature, value: 21.4, unit: Cel, type: gauge, attributes: {node: attic-node}}
        - {name: esphome.hatch, value: 1, type: gauge, attributes: {node: attic-node}}
        - {name: esphome.online, value: 1, type: gauge, attributes: {node: attic-node}}
        - {name: esphome.online, value: 0, type: gauge, attributes: {node: attic-node}}
        - {name: device.online, value: 1, type: availability, attributes: {device: attic-node, node: attic-node}}
        - {name: device.online, value: 0, type: availability, attributes: {device: attic-node, node: attic-node}}
      logs:
        - {body: Invalid readings, severity: warn, attributes: {component: dht, messaging.destination.name: attic-node/debug, messaging.system: mqtt, node: attic-node}}
        - {body: 'Scan failed: 0x103', severity: error, attributes: {component: esp32_ble, messaging.destination.name: attic-node/debug, messaging.system: mqtt, node: attic-node, thread: BTC_TASK}}
        - {body: Connection lost, severity: error, attributes: {component: wifi, messaging.destination.name: attic-node/debug, messaging.system: mqtt, node: attic-node}}
