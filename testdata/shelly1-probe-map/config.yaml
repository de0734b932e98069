receivers:
  mqtt2otel:
    metrics:
      - name: probes
        topics: ["shellies/{device}/ext_temperatures"]
        for_each: 'data'
        attributes:
          - {key: probe, value: 'element.key'}
          - {key: hwID, value: 'element.value["hwID"]'}
        items:
          - {name: temperature, value: 'element.value["tC"]', unit: Cel}
