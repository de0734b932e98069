receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [mixer/state]
        items:
          - {name: healthy, value: 'Compare(data["fault"], "==", nil)'}
