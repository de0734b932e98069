# Your own Collector, with the receiver from a clone of this repository:
#
#   go run go.opentelemetry.io/collector/cmd/builder@v0.165.0 --config from-clone.yaml

dist:
  name: my-collector
  output_path: ./my-collector

receivers:
  - gomod: github.com/mqtt2otel/collector v0.0.0
    import: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver
    path: ../mqtt2otelreceiver # the clone, from the folder in which ocb runs

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
