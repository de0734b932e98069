receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [bus/node]
        attributes:
          - {key: name, value: 'Format("node-%03d", [data["id"]])'}
          - {key: load, value: 'Format("%.1f", [data["id"]])'}
          - {key: hex, value: 'Hex(data["id"])'}
          - {key: whole, value: 'IsInt(data["id"])'}
        items:
          - {name: half, value: 'data["id"] / 2'}
