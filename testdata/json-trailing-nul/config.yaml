receivers:
  mqtt2otel:
    metrics:
      - name: cells
        topics: ["rig/{cell}/state"]
        items:
          - {name: voltage, value: 'data["volts"]', unit: V}
