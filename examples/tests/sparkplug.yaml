config: ../sparkplug.yaml
tests:
  - name: the sample messages
    messages: ../messages/sparkplug.jsonl
    expect:
      points:
        - {name: sparkplug.online, value: 1, type: gauge, attributes: {group: dairy, node: gw-1}}
        - {name: Supply Voltage, value: 24.1, unit: V, type: gauge, attributes: {group: dairy, node: gw-1}}
        - {name: sparkplug.online, value: 1, type: gauge, attributes: {device: vat-2, group: dairy, node: gw-1}}
        - {name: Milk/Temperature, value: 3.9, unit: Cel, type: gauge, attributes: {device: vat-2, group: dairy, node: gw-1}}
        - {name: Agitator/Running, value: 0, type: gauge, attributes: {device: vat-2, group: dairy, node: gw-1}}
        - {name: Milk/Temperature, value: 4.25, unit: Cel, type: gauge, attributes: {device: vat-2, group: dairy, node: gw-1}}
        - {name: Agitator/Running, value: 1, type: gauge, attributes: {device: vat-2, group: dairy, node: gw-1}}
        - {name: Supply Voltage, ended: true, unit: V, type: gauge, attributes: {group: dairy, node: gw-1}}
        - {name: sparkplug.online, value: 0, type: gauge, attributes: {group: dairy, node: gw-1}}
        - {name: sparkplug.online, value: 0, type: gauge, attributes: {device: vat-2, group: dairy, node: gw-1}}
        - {name: Milk/Temperature, ended: true, unit: Cel, type: gauge, attributes: {device: vat-2, group: dairy, node: gw-1}}
        - {name: Agitator/Running, ended: true, type: gauge, attributes: {device: vat-2, group: dairy, node: gw-1}}
      logs:
        - {body: Filling, attributes: {device: vat-2, group: dairy, messaging.destination.name: spBv1.0/dairy/DBIRTH/gw-1/vat-2, messaging.system: mqtt, metric: Step, node: gw-1}}
        - {body: Stirring, attributes: {device: vat-2, group: dairy, messaging.destination.name: spBv1.0/dairy/DDATA/gw-1/vat-2, messaging.system: mqtt, metric: Step, node: gw-1}}
