receivers:
  mqtt2otel:
    metrics:
      - name: plant
        topics: ["spBv1.0/#"]
        decode: {format: sparkplug_b}
