# Prometheus, for a Collector that runs scrape.yaml.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: devices
    # Keeps the job and instance that a rule gives through service.name and service.instance.id.
    honor_labels: true
    static_configs:
      - targets: ["localhost:9464"]
  # The Collector's own metrics, for the dashboard and the alerts.
  - job_name: collector
    static_configs:
      - targets: ["localhost:8888"]
