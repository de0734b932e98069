receivers:
  mqtt2otel:
    metrics:
      - name: plant
        topics: ["spBv1.0/{group}/+/{node}/#"]
        decode: {format: sparkplug_b}
        items:
          - {name: phase.l3, where: 'element.value["name"] == "Phases"', value: 'element.value["list"][2]'}
          - {name: valve.3, where: 'element.value["type"] == "BooleanArray"', value: 'element.value["list"][2]'}
          - {name: mode.auto, where: 'element.value["name"] == "Mode"', value: 'Compare(element.value["text"], "==", "AUTO")'}
