receivers:
  mqtt2otel:
    metrics:
      - name: rooms
        topics: ["site/{room}/temperature"]
        items:
          - {name: temperature, hold: 1h}
    logs:
      - {name: changes, topics: ["site/#"], retained: accept}
