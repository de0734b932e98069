receivers:
  mqtt2otel:
    metrics:
      - name: scales
        topics: ["plant/{scale}/weight"]
        items:
          - {name: weight, value: 'data["kg"]', unit: kg}
