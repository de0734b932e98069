# Shelly relays, plugs and meters: the first generation, with a topic for each value, and later ones, with JSON.
#   mqtt2otel try --config examples/shelly.yaml --messages examples/messages/shelly.jsonl
#   mqtt2otel profiles shelly    # prints the rules

receivers:
  mqtt2otel/shelly:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    profiles: [shelly]
    storage: file_storage

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

extensions:
  file_storage: {directory: "${env:MQTT2OTEL_DATA:-./mqtt2otel-data}", create_directory: true}

service:
  extensions: [file_storage]
  pipelines:
    metrics/shelly: {receivers: [mqtt2otel/shelly], exporters: [otlp_grpc]}
