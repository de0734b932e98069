# The health of a mosquitto broker, from its $SYS topics.
#   mqtt2otel try --config examples/mosquitto.yaml --messages examples/messages/mosquitto.jsonl

receivers:
  mqtt2otel/mosquitto:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    metrics:
      # The broker publishes a value only when it changes, so all are held.
      - name: levels
        topics:
          - {filter: "$SYS/broker/clients/connected", vars: {name: clients, unit: "{client}"}}
          - {filter: "$SYS/broker/subscriptions/count", vars: {name: subscriptions, unit: "{subscription}"}}
          - {filter: "$SYS/broker/store/messages/count", vars: {name: messages.stored, unit: "{message}"}}
          - {filter: "$SYS/broker/store/messages/bytes", vars: {name: store.size, unit: By}}
        items:
          - {name_from: 'Concat(["mosquitto", vars["name"]], ".")', unit_from: 'vars["unit"]', hold: 720h}
      - name: totals
        topics:
          - {filter: "$SYS/broker/publish/messages/received", vars: {name: messages.received, unit: "{message}"}}
          - {filter: "$SYS/broker/publish/messages/sent", vars: {name: messages.sent, unit: "{message}"}}
          - {filter: "$SYS/broker/publish/messages/dropped", vars: {name: messages.dropped, unit: "{message}"}}
          - {filter: "$SYS/broker/bytes/received", vars: {name: network.received, unit: By}}
          - {filter: "$SYS/broker/bytes/sent", vars: {name: network.sent, unit: By}}
        items:
          - {name_from: 'Concat(["mosquitto", vars["name"]], ".")', unit_from: 'vars["unit"]', type: total, hold: 720h}
      - name: uptime
        topics: ["$SYS/broker/uptime"]
        decode: {format: dissect, pattern: "%{seconds} seconds"}
        items:
          - {name: mosquitto.uptime, unit: s, value: 'data["seconds"]', hold: 20m}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    # With no queue, a message is acknowledged only once the backend has its data. The receiver does the retries.
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}

service:
  pipelines:
    metrics/mosquitto: {receivers: [mqtt2otel/mosquitto], exporters: [otlp_grpc]}
