# The shape of the messages is from https://github.com/OpenBCI/OpenBCI_WIFI/issues/13
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [rig/samples]
        for_each: [data, 'element.value["mv"]']
        timestamp: {value: 'parent.value["at"]'}
        attributes:
          - {key: channel, value: 'element.key'}
        items:
          - {name: rig.mv}
