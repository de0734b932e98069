receivers:
  mqtt2otel:
    metrics:
      - name: victron
        topics: ["N/{portal}/pvinverter/{instance}/{path...}"]
        items:
          - {name: power, value: 'data["value"]', unit: W, hold: 1h}
