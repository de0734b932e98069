# The settings of ../prometheus/prometheus-push.yml, which explains them, with the Collector in another container.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [../prometheus/alerts.yaml]

storage:
  tsdb:
    out_of_order_time_window: 6h

otlp:
  promote_all_resource_attributes: true

scrape_configs:
  - job_name: collector
    static_configs:
      - targets: ["collector:8888"]
