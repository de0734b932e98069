# Sparkplug B: every metric of every node and device, and their texts as log records.
#   mqtt2otel try --config examples/sparkplug.yaml --messages examples/messages/sparkplug.jsonl

receivers:
  mqtt2otel/sparkplug:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    storage: file_storage
    sparkplug:
      # A node's data can be read only after its birth. With true, the receiver asks the nodes that
      # were running before it started, or whose birth it has missed. That is a write to plant equipment.
      request_rebirth: false
    limits:
      # Each metric of each node and device is one series.
      series: 250000
    metrics:
      - name: plant
        topics: ["spBv1.0/{group}/+/{node}/#"]
        decode: {format: sparkplug_b}
    logs:
      - name: plant-texts
        topics: ["spBv1.0/{group}/+/{node}/#"]
        decode: {format: sparkplug_b}
        where: 'element.value["text"] != nil'
        body: 'element.value["text"]'
        attributes:
          - {key: metric, value: 'element.value["name"]'}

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
    metrics/sparkplug: {receivers: [mqtt2otel/sparkplug], exporters: [otlp_grpc]}
    logs/sparkplug: {receivers: [mqtt2otel/sparkplug], exporters: [otlp_grpc]}
