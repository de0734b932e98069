receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        decode: {format: msgpack}
        for_each: 'data["rows"]'
        timestamp: {value: 'element.value["ts"]'}
        items:
          - {name: power, value: 'element.value["kw"]', unit: kW}
