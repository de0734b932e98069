# Serves the metrics of auto.yaml, or of any device examples, for Prometheus to scrape. Name this file last.
#   prometheus --config.file examples/prometheus/prometheus-scrape.yml
#   otelcol-mqtt --config examples/tasmota.yaml --config examples/shelly.yaml --config examples/prometheus/scrape.yaml

receivers:
  # The device examples send here. In a config of your own, name the exporter below in
  # the pipeline of mqtt2otel instead.
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}

exporters:
  # A queue would let requests overtake each other, and an old value could follow the end of its series.
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    compression: none
    # The exporter starts before the otlp receiver above listens.
    wait_for_ready: true
    sending_queue: {enabled: false}
    retry_on_failure: {enabled: false}
  prometheus:
    # For a Prometheus on another host, set SCRAPE_ENDPOINT to 0.0.0.0:9464.
    endpoint: ${env:SCRAPE_ENDPOINT:-localhost:9464}
    without_scope_info: true
    # Otherwise devices that differ only in resource attributes become one series.
    resource_constant_labels: {included: ["*"]}
  # Prometheus takes neither logs nor spans, so the Collector only counts them in its own log.
  debug:

# auto.yaml sends straight to this connector, and so needs no port.
connectors:
  forward:

service:
  pipelines:
    metrics/prometheus: {receivers: [otlp], exporters: [forward]}
    logs/prometheus: {receivers: [otlp], exporters: [forward]}
    metrics/out: {receivers: [forward], exporters: [prometheus]}
    logs/out: {receivers: [forward], exporters: [debug]}
    traces/prometheus: {receivers: [otlp], exporters: [debug]}
