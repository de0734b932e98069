# The shape of the messages is from https://github.com/home-assistant/core/issues/42393
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [cellar/climate]
        decode: {format: json5}
        items:
          - {flatten: data}
