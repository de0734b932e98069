receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [timer/state]
        items:
          - {name: serviced, value: 'UnixSeconds(ParseTime(data["serviced"], "UTC", "%c"))'}
          - {name: started, value: 'UnixSeconds(ParseTime(data["started"], "UTC", "%H:%M hrs"))'}
