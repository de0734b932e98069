# Zigbee2MQTT: the readings and availability of all devices, and the bridge's log.
#   mqtt2otel try --config examples/zigbee2mqtt.yaml --messages examples/messages/zigbee2mqtt.jsonl
#   mqtt2otel profiles zigbee2mqtt    # prints the rules

receivers:
  mqtt2otel/zigbee2mqtt:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    profiles: [zigbee2mqtt]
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
    metrics/zigbee2mqtt: {receivers: [mqtt2otel/zigbee2mqtt], exporters: [otlp_grpc]}
    logs/zigbee2mqtt: {receivers: [mqtt2otel/zigbee2mqtt], exporters: [otlp_grpc]}
