# The shape of the messages is from https://github.com/eclipse-archived/smarthome/issues/4862
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [shop/sensors]
        for_each: 'JSONPathAll("$.sensors[?@.kind == ''temp'']")'
        attributes:
          - {key: id, value: 'element.value["id"]'}
        items:
          - {name: temp, value: 'element.value["v"]'}
