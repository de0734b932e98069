receivers:
  mqtt2otel:
    metrics:
      - name: tags
        topics: ["plant/{line}/gateway"]
        for_each: 'data["values"]'
        where: 'element.value["q"] == true'
        timestamp: {value: 'element.value["t"]'}
        attributes: [{key: id, value: 'element.value["id"]'}]
        items:
          - {name: tag, value: 'element.value["v"]'}
