receivers:
  mqtt2otel:
    metrics:
      - name: plugs
        topics: ["tele/{device}/SENSOR"]
        timestamp: {value: 'data["Time"]', location: Europe/Berlin}
        items:
          - {name: power, value: 'data["ENERGY"]["Power"]', unit: W}
          - {name: energy, value: 'data["ENERGY"]["Total"]', unit: kWh, type: total}
