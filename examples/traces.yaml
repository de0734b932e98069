# Spans from messages: a run with steps, a command with its reply, and a whole span in one message.
#   mqtt2otel try --config examples/traces.yaml --messages examples/messages/traces.jsonl

receivers:
  mqtt2otel/traces:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    storage: file_storage
    traces:
      - name: wash
        topics: ["laundry/{machine}/state"]
        span: 'captures["machine"]'
        start: 'data["state"] == "running"'
        event: 'data["step"] != nil'
        event_name: 'data["step"]'
        end: 'data["state"] == "done" or data["state"] == "fault"'
        error: 'data["state"] == "fault"'
        timeout: 4h
        resource_attributes: [{key: service.name, literal: laundry}]
      - name: command
        topics: ["dev/{device}/cmd", "dev/{device}/reply"]
        span: 'Concat([captures["device"], data["id"]], "/")'
        start: 'topic_levels[2] == "cmd"'
        end: 'topic_levels[2] == "reply"'
        error: 'data["error"] != nil'
        span_name: 'data["method"]'
        kind: client
        timeout: 30s
        # A reply can reach the receiver before its command.
        linger: 2s
        resource_attributes: [{key: service.name, literal: device-control}]
      - name: weld
        topics: ["cell/{robot}/weld"]
        timestamp: {value: 'data["started"]'}
        duration: 'data["ms"] / 1000'
        resource_attributes: [{key: service.name, literal: welding}]
    logs:
      # A backend shows these records beside the span of their run.
      - name: wash-log
        topics: ["laundry/{machine}/log"]
        span: 'captures["machine"]'
        span_group: wash
        resource_attributes: [{key: service.name, literal: laundry}]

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
    traces/traces: {receivers: [mqtt2otel/traces], exporters: [otlp_grpc]}
    logs/traces: {receivers: [mqtt2otel/traces], exporters: [otlp_grpc]}
