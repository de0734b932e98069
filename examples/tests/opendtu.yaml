config: ../opendtu.yaml
tests:
  - name: the sample messages
    messages: ../messages/opendtu.jsonl
    expect:
      points:
        - {name: opendtu.online, value: 1, type: gauge}
        - {name: opendtu.ac.power, value: 412.6, unit: W, type: gauge, attributes: {inverter: "114182000001"}}
        - {name: opendtu.temperature, value: 31.4, unit: Cel, type: gauge, attributes: {inverter: "114182000001"}}
        - {name: opendtu.ac.energy, value: 1290.412, unit: kWh, type: total, attributes: {inverter: "114182000001"}}
        - {name: opendtu.dc.power, value: 218.3, unit: W, type: gauge, attributes: {input: "1", inverter: "114182000001"}}
        - {name: opendtu.dc.voltage, value: 33.1, unit: V, type: gauge, attributes: {input: "2", inverter: "114182000001"}}
        - {name: opendtu.dc.energy, value: 655.1, unit: kWh, type: total, attributes: {input: "1", inverter: "114182000001"}}
        - {name: opendtu.reachable, value: 1, type: gauge, attributes: {inverter: "114182000001"}}
        - {name: opendtu.limit, value: 100, unit: '%', type: gauge, attributes: {inverter: "114182000001"}}
        - {name: opendtu.ac.energy, value: 1290.431, unit: kWh, type: total, attributes: {inverter: "114182000001"}}
        - {name: opendtu.online, value: 0, type: gauge}
        - {name: device.online, value: 1, type: availability, attributes: {device: opendtu}}
        - {name: device.online, value: 0, type: availability, attributes: {device: opendtu}}
