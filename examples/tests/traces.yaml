config: ../traces.yaml
tests:
  - name: the sample messages
    messages: ../messages/traces.jsonl
    expect:
      logs:
        - {body: load is out of balance, attributes: {machine: m1, messaging.destination.name: laundry/m1/log, messaging.system: mqtt}, resource: {service.name: laundry}}
      spans:
        - {name: valve.open, status: unset, duration: 250ms, attributes: {device: pump7}, resource: {service.name: device-control}}
        - {name: weld, status: unset, duration: 1.4s, attributes: {robot: r2}, resource: {service.name: welding}}
        - {name: wash, status: unset, duration: 52m0s, attributes: {machine: m1}, resource: {service.name: laundry}, events: [wash, spin]}
        - {name: valve.close, status: unset, duration: 0s, attributes: {device: pump7, mqtt2otel.incomplete: shutdown}, resource: {service.name: device-control}}
