# The shape of the messages is from https://github.com/open-telemetry/opentelemetry-collector-contrib/issues/51299
receivers:
  mqtt2otel:
    metrics:
      - name: readings
        topics: [bridge/up]
        attributes:
          - {key: eui, value: 'ParseJSON(data["body"])["eui"]'}
        items:
          - {name: half, value: 'ParseJSON(data["body"])["n"] / 2'}
