# ESPHome nodes: sensors, binary sensors, switches, availability and the debug log.
#   mqtt2otel try --config examples/esphome.yaml --messages examples/messages/esphome.jsonl
#   mqtt2otel profiles esphome    # prints the rules

receivers:
  mqtt2otel/esphome:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    profiles: [esphome]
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
    metrics/esphome: {receivers: [mqtt2otel/esphome], exporters: [otlp_grpc]}
    logs/esphome: {receivers: [mqtt2otel/esphome], exporters: [otlp_grpc]}
