receivers:
  mqtt2otel:
    metrics:
      - name: vans
        topics: ["owntracks/{user}/{device}"]
        timestamp: {value: 'data["tst"]'}
        items:
          - {name: battery, value: 'data["batt"]', unit: "%"}
          - {name: speed, value: 'data["vel"]', unit: km/h}
