receivers:
  mqtt2otel:
    metrics:
      - name: heating
        topics: ["events/heating/otmonitor/modulation"]
        decode: {format: text}
        items:
          - {name: modulation}
