receivers:
  mqtt2otel:
    metrics:
      - name: uptime
        topics: ["$SYS/broker/uptime"]
        decode: {format: regex, pattern: '^(?P<seconds>\d+) seconds'}
        items:
          - {name: uptime, value: 'data["seconds"]', unit: s}
      - name: everything
        topics: ["#"]
        items:
          - {name: never}
      - name: any_broker
        topics: ["+/broker/uptime"]
        items:
          - {name: never}
