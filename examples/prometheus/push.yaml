# Pushes the metrics of auto.yaml, or of any device examples, to Prometheus 3. Name this file last.
#   prometheus --config.file examples/prometheus/prometheus-push.yml --web.enable-otlp-receiver
#   otelcol-mqtt --config examples/tasmota.yaml --config examples/shelly.yaml --config examples/prometheus/push.yaml

receivers:
  # The device examples send here. In a config of your own, name the exporter below in
  # the pipeline of mqtt2otel instead.
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}

# No exporter has a queue, so the mqtt2otel receiver sees Prometheus's answer. It acknowledges a message
# only once Prometheus has its points, and saves the other points when Prometheus refuses a request for one.
exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    compression: none
    # The exporter starts before the otlp receiver above listens.
    wait_for_ready: true
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}
  otlp_http/prometheus:
    endpoint: ${env:PROMETHEUS_URL:-http://localhost:9090}/api/v1/otlp
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}
  # Prometheus takes neither logs nor spans, so the Collector only counts them in its own log.
  debug:

# auto.yaml sends straight to this connector, and so needs no port.
connectors:
  forward:

service:
  pipelines:
    metrics/prometheus: {receivers: [otlp], exporters: [forward]}
    logs/prometheus: {receivers: [otlp], exporters: [forward]}
    metrics/out: {receivers: [forward], exporters: [otlp_http/prometheus]}
    logs/out: {receivers: [forward], exporters: [debug]}
    traces/prometheus: {receivers: [otlp], exporters: [debug]}
