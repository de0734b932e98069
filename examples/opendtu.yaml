# OpenDTU: Hoymiles solar inverters and their panels, under the default base topic solar/.
#   mqtt2otel try --config examples/opendtu.yaml --messages examples/messages/opendtu.jsonl
#   mqtt2otel profiles opendtu    # prints the rules

receivers:
  mqtt2otel/opendtu:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    profiles: [opendtu]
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
    metrics/opendtu: {receivers: [mqtt2otel/opendtu], exporters: [otlp_grpc]}
