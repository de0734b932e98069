# HiveMQ's event.log, forwarded to logs/hivemq/<node>/event with one or many lines a message, as text or JSON.
# Gives a log record for each dropped message, a counter of drops, and gauges of QoS 0 memory.
# docs/reference/hivemq.md shows how to forward the file.
#   mqtt2otel try --config examples/hivemq.yaml --messages examples/messages/hivemq.jsonl

receivers:
  mqtt2otel/hivemq:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    storage: file_storage
    error_handling:
      # All lines of a node share one topic. While it was blocked after a run of bad messages, good lines would be skipped.
      block_topics: false
    logs:
      - name: hivemq_drop_records
        topics: &topics ["logs/hivemq/{node}/event"]
        decode: &decode
          format: hivemq_event_log
          # A copy of HiveMQ's extensions folder, to name the config entry behind a consumer ID.
          extensions: ${env:HIVEMQ_EXTENSIONS:-}
        # event.log has the broker's local time with no offset. Set HIVEMQ_ZONE to its zone, which in a container is often UTC.
        timestamp: &timestamp {value: 'data["time"]', location: "${env:HIVEMQ_ZONE:-Europe/Berlin}"}
        severity: '"warn"'
        attributes_from: ['Omit(data, ["time"])']
    metrics:
      - name: hivemq_drop_metrics
        topics: *topics
        decode: *decode
        timestamp: *timestamp
        attributes:
          - {key: kind, value: 'data["kind"]'}
          # The consumer ID, client ID or shared subscription. Each makes its own series, so remove this if your client IDs are random.
          - {key: consumer, value: 'data["consumer"]'}
          - {key: shared_group, value: 'data["shared_group"]', optional: true}
          - {key: extension, value: 'data["extension"]', optional: true}
          - {key: entry_id, value: 'data["entry_id"]', optional: true}
          - {key: topic_filter, value: 'data["topic_filter"]', optional: true}
        items:
          - name: hivemq.messages.dropped
            description: Messages that the broker dropped.
            unit: "{message}"
            type: counter
            # Drops are rare. Hold keeps the series from going stale between them.
            hold: 24h
            value_type: int
            attributes:
              - {key: reason, value: 'data["reason_code"]'}
          # For other reasons, size and max are those of a packet.
          - name: hivemq.qos0.memory.usage
            description: QoS 0 memory in use when a message was dropped.
            unit: By
            where: 'data["reason_code"] == "qos_0_memory_exceeded"'
            value: 'data["size"]'
            value_type: int
          - name: hivemq.qos0.memory.limit
            description: QoS 0 memory allowed when a message was dropped.
            unit: By
            where: 'data["reason_code"] == "qos_0_memory_exceeded"'
            value: 'data["max"]'
            value_type: int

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
    logs/hivemq: {receivers: [mqtt2otel/hivemq], exporters: [otlp_grpc]}
    metrics/hivemq: {receivers: [mqtt2otel/hivemq], exporters: [otlp_grpc]}
