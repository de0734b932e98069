receivers:
  mqtt2otel:
    metrics:
      - name: state
        topics: ["tele/{device}/STATE"]
        items:
          - {name: relay, value: 'data["POWER"]'}
          - {name: uptime, value: 'data["UptimeSec"]', unit: s}
          - {name: quality, value: 'data["Wifi"]["RSSI"]'}
