receivers:
  mqtt2otel:
    metrics:
      - name: as_json
        topics: ["{node}/sensor/humidity/state"]
        items:
          - {name: humidity}
      - name: as_text
        topics: ["{node}/sensor/humidity/state"]
        decode: {format: text}
        items:
          - {name: ratio, value: 'Number(data) / 100'}
