# The config that `make run` uses.
#   mqtt2otel try --config examples/demo.yaml --messages examples/messages/demo.jsonl

receivers:
  mqtt2otel:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    storage: file_storage
    status_page:
      # Port 0 takes a free one. The Collector logs the address.
      endpoint: 127.0.0.1:0
      workbench: true
    discovery:
      home_assistant: {}
    metrics:
      - name: plugs
        topics: ["tele/{device}/SENSOR"]
        items:
          - {name: plug.power, unit: W, value: 'data["ENERGY"]["Power"]'}
          - {name: plug.energy, unit: kWh, type: total, value: 'data["ENERGY"]["Total"]', optional: true}
      - name: rooms
        topics: ["home/{room}/temperature"]
        decode: {format: text}
        items:
          - {name: room.temperature, unit: Cel}
      - name: plant
        topics: ["spBv1.0/#"]
        decode: {format: sparkplug_b}
    logs:
      - name: bridge
        topics: ["zigbee2mqtt/bridge/logging"]
        decode: {format: json}
        body: 'data["message"]'
        severity: 'data["level"]'

exporters:
  otlp_http:
    endpoint: ${env:OTLP_ENDPOINT:-http://localhost:4318}
    compression: none
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

extensions:
  file_storage: {directory: "${env:MQTT2OTEL_DATA:-./mqtt2otel-data}", create_directory: true}

service:
  extensions: [file_storage]
  pipelines:
    metrics: {receivers: [mqtt2otel], exporters: [otlp_http]}
    logs: {receivers: [mqtt2otel], exporters: [otlp_http]}
