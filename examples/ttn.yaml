# The Things Network: decoded uplinks, and how well each gateway heard them.
#   mqtt2otel try --config examples/ttn.yaml --messages examples/messages/ttn.jsonl
#   mqtt2otel profiles ttn    # prints the rules

receivers:
  mqtt2otel/ttn:
    # Set TTN_ENDPOINT to your cluster, such as tls://eu1.cloud.thethings.network:8883.
    endpoint: ${env:TTN_ENDPOINT:-${env:MQTT_ENDPOINT:-tcp://localhost:1883}}
    username: ${env:TTN_APPLICATION:-orchard@ttn}
    password: ${env:TTN_API_KEY:-your-api-key}
    protocol_version: "3.1.1"
    qos: 0
    profiles: [ttn]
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
    metrics/ttn: {receivers: [mqtt2otel/ttn], exporters: [otlp_grpc]}
