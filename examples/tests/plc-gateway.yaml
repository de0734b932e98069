config: ../plc-gateway.yaml
tests:
  - name: the sample messages
    messages: ../messages/plc-gateway.jsonl
    expect:
      points:
        - {name: plc.temperature, value: 182.5, unit: Cel, type: gauge, attributes: {line: line-2, tag: Line2.Oven.Zone 1 Temp}, time: '2026-03-14T09:26:40.1Z'}
        - {name: plc.tag, value: 1, type: gauge, attributes: {line: line-2, tag: Line2.Oven.Running}, time: '2026-03-14T09:26:40.2Z'}
        - {name: plc.tag, value: 12.5, type: gauge, attributes: {line: line-2, tag: Line2.Oven.Speed}, time: '2026-03-14T09:26:40.5Z'}
        - {name: plc.pieces, value: 5120, unit: '{piece}', type: total, attributes: {line: line-2, tag: Line2.Packer.Count}, time: '2026-03-14T09:26:41Z'}
        - {name: plc.load, value: 63.5, unit: '%', type: gauge, attributes: {line: mill-2}, time: '2026-03-14T09:26:40Z'}
        - {name: plc.speed, value: 8200, unit: rpm, type: gauge, attributes: {line: mill-2}, time: '2026-03-14T09:26:40Z'}
        - {name: plc.temperature, ended: true, unit: Cel, type: gauge, attributes: {line: line-2, tag: Line2.Oven.Zone 1 Temp}}
