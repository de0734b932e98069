receivers:
  mqtt2otel:
    metrics:
      - name: plant
        topics: ["spBv1.0/{group}/+/{node}/#"]
        decode: {format: sparkplug_b}
