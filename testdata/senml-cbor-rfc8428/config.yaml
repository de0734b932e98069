# The payloads are examples from RFC 8428.
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        decode: {format: senml_cbor}
        for_each: data
        timestamp: {value: 'element.value["timestamp"]'}
        items:
          - {name_from: 'element.value["name"]', unit_from: 'element.value["unit"]', value: 'element.value["value"]'}
