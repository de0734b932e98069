receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: ["dev/{id}"]
        decode: {format: json, compression: gzip}
        items:
          - {name: t, value: 'data["t"]'}
