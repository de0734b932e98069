# Your own Collector, with the receiver from a git URL. The module is not published,
# so tell Go to fetch it with git, and tell git where it is:
#
#   export GOPRIVATE=github.com/mqtt2otel/collector
#   git config --global url."$GIT_URL".insteadOf https://github.com/mqtt2otel/collector
#   go run go.opentelemetry.io/collector/cmd/builder@v0.165.0 --config from-git.yaml

dist:
  name: my-collector
  output_path: ./my-collector

receivers:
  - gomod: github.com/mqtt2otel/collector main # a branch, tag or commit
    import: github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
