config: ../auto.yaml
tests:
  - name: the sample messages
    messages: ../messages/auto.jsonl
    expect:
      points:
        - {name: device.online, value: 1, type: availability, attributes: {device: kiln}}
        - {name: tasmota.online, value: 1, type: gauge, attributes: {device: kiln}}
        - {name: tasmota.energy, value: 412.538, unit: kWh, type: total, attributes: {device: kiln}}
        - {name: tasmota.power, value: 1840, unit: W, type: gauge, attributes: {device: kiln}}
        - {name: tasmota.present, value: 1, type: presence, attributes: {device: kiln}}
        - {name: zigbee.temperature, value: 21.4, unit: Cel, type: gauge, attributes: {device: attic}}
        - {name: zigbee.battery, value: 87, unit: '%', type: gauge, attributes: {device: attic}}
        - {name: dsmr.power.delivered, value: 2.105, unit: kW, type: gauge, attributes: {device: dsmr}}
        - {name: shelly.energy, value: 80412.6, unit: Wh, type: total, attributes: {channel: "0", device: shellyem3-4D5E6F}}
        - {name: device.info, value: 1, type: info, attributes: {device: Cellar, device_id: c4f1}}
        - {name: sensor.temperature, value: 10, unit: Cel, type: gauge, attributes: {device: Cellar, device_id: c4f1, entity: temperature}}
