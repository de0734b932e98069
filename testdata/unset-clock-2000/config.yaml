receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [pump/log]
        timestamp: {value: 'data["at"]', max_behind: 720h}
        items:
          - {name: bar, value: 'data["bar"]'}
