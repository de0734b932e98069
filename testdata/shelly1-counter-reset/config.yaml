receivers:
  mqtt2otel:
    metrics:
      - name: energy
        topics: ["shellies/{device}/relay/{channel}/energy"]
        items:
          - {name: energy, value: 'data / 60', unit: Wh, type: total}
