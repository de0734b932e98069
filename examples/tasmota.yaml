# Tasmota plugs, meters and relays: energy, state and availability.
#   mqtt2otel try --config examples/tasmota.yaml --messages examples/messages/tasmota.jsonl
#   mqtt2otel profiles tasmota    # prints the rules

receivers:
  mqtt2otel/tasmota:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    profiles: [tasmota]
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
    metrics/tasmota: {receivers: [mqtt2otel/tasmota], exporters: [otlp_grpc]}
