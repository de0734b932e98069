# A Victron GX device (Venus OS): batteries, solar chargers, inverters, the grid and consumption.
#   mqtt2otel try --config examples/victron.yaml --messages examples/messages/victron.jsonl
#   mqtt2otel profiles victron    # prints the rules
#
# The GX device publishes only for 60 seconds after a keep-alive, and the receiver never publishes.
# So keep this running beside the Collector, with your VRM portal ID. Each keep-alive also makes
# the device send the values that have not changed.
#   while sleep 30; do mosquitto_pub -h venus.local -t R/PORTAL_ID/keepalive -n; done

receivers:
  mqtt2otel/victron:
    # The GX device is a broker itself. Set VICTRON_ENDPOINT to it, such as tcp://venus.local:1883.
    endpoint: ${env:VICTRON_ENDPOINT:-${env:MQTT_ENDPOINT:-tcp://localhost:1883}}
    profiles: [victron]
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
    metrics/victron: {receivers: [mqtt2otel/victron], exporters: [otlp_grpc]}
