receivers:
  mqtt2otel:
    metrics:
      - name: press
        topics: ["plant/{press}/count"]
        timestamp: {value: 'data["ts"]'}
        attributes: [{key: serial, value: 'data["serial"]'}]
        items:
          - {name: strokes, value: 'data["strokes"]'}
