receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [press/job]
        timestamp: {value: 'Unix(data["at"])'}
        attributes:
          - {key: job, value: 'Substring(data["code"], 0, data["len"])'}
        items:
          - {name: sheets, value: 'data["n"]'}
