# Any broker, with no rule: every device that announces itself, and every family that has a profile.
#   MQTT_ENDPOINT=tcp://broker:1883 otelcol-mqtt --config examples/auto.yaml --config examples/prometheus/push.yaml
#   mqtt2otel try --config examples/auto.yaml --messages examples/messages/auto.jsonl

receivers:
  mqtt2otel/auto:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    username: ${env:MQTT_USERNAME:-}
    password: ${env:MQTT_PASSWORD:-}
    discovery:
      home_assistant: {}
      homie: {}
    profiles: [all]
    storage: file_storage

connectors:
  forward:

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
    metrics/auto: {receivers: [mqtt2otel/auto], exporters: [forward]}
    logs/auto: {receivers: [mqtt2otel/auto], exporters: [forward]}
    # The files under prometheus/ replace these two.
    metrics/out: {receivers: [forward], exporters: [otlp_grpc]}
    logs/out: {receivers: [forward], exporters: [otlp_grpc]}
