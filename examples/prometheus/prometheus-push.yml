# Prometheus 3, for a Collector that runs push.yaml. Start it with --web.enable-otlp-receiver.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

storage:
  tsdb:
    # Lets in readings that were overtaken by newer ones, or that waited in a device or the broker.
    out_of_order_time_window: 6h

otlp:
  # Otherwise devices that differ only in resource attributes become one series.
  promote_all_resource_attributes: true

scrape_configs:
  # The Collector's own metrics, for the dashboard and the alerts.
  - job_name: collector
    static_configs:
      - targets: ["localhost:8888"]
