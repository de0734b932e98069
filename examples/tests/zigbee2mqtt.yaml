config: ../zigbee2mqtt.yaml
tests:
  - name: the sample messages
    messages: ../messages/zigbee2mqtt.jsonl
    expect:
      points:
        - {name: zigbee.temperature, value: -3.5, unit: Cel, type: gauge, attributes: {device: Gewächshaus/Tür Süd}}
        - {name: zigbee.contact, value: 0, type: gauge, attributes: {device: Gewächshaus/Tür Süd}}
        - {name: zigbee.occupancy, value: 1, type: gauge, attributes: {device: Gewächshaus/Tür Süd}}
        - {name: zigbee.link_quality, value: 120, type: gauge, attributes: {device: heater}}
        - {name: zigbee.on, value: 1, type: gauge, attributes: {device: heater}}
        - {name: zigbee.power, value: 812, unit: W, type: gauge, attributes: {device: heater}}
        - {name: zigbee.energy, value: 40.25, unit: kWh, type: total, attributes: {device: heater}}
        - {name: zigbee.on, value: 1, type: gauge, attributes: {device: blind}}
        - {name: zigbee.position, value: 100, unit: '%', type: gauge, attributes: {device: blind}}
        - {name: zigbee.on, value: 0, type: gauge, attributes: {device: blind}}
        - {name: zigbee.position, value: 0, unit: '%', type: gauge, attributes: {device: blind}}
        - {name: zigbee.on, value: 1, type: gauge, attributes: {device: blind}}
        - {name: zigbee.position, value: 40, unit: '%', type: gauge, attributes: {device: blind}}
        - {name: zigbee.online, value: 0, type: gauge, attributes: {device: Gewächshaus/Tür Süd}}
        - {name: zigbee.online, value: 1, type: gauge, attributes: {device: heater}}
        - {name: zigbee.bridge.online, value: 1, type: gauge}
        - {name: zigbee.water_leak, value: 1, type: gauge, attributes: {device: cellar}}
        - {name: zigbee.co2, value: 640, unit: ppm, type: gauge, attributes: {device: cellar}}
        - {name: device.online, value: 0, type: availability, attributes: {device: Gewächshaus/Tür Süd}}
        - {name: device.online, value: 1, type: availability, attributes: {device: heater}}
        - {name: device.online, value: 1, type: availability, attributes: {device: zigbee2mqtt}}
      logs:
        - {body: "lamp-porch gave no answer\nafter 3 tries", severity: error, attributes: {messaging.destination.name: zigbee2mqtt/bridge/logging, messaging.system: mqtt}}
        - {body: 'Adapter disconnected, stopping', severity: error, attributes: {messaging.destination.name: zigbee2mqtt/bridge/logging, messaging.system: mqtt}}
