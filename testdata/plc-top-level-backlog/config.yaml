receivers:
  mqtt2otel:
    metrics:
      - name: backlog
        topics: ["plant/{line}/backlog"]
        for_each: 'data'
        timestamp: {value: 'element.value["timestamp"]'}
        attributes: [{key: tag, value: 'element.value["tagname"]'}]
        items:
          - {name: flow, value: 'element.value["value"]', hold: 1h}
