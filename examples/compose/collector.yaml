# What compose.yaml adds to auto.yaml and push.yaml.

receivers:
  mqtt2otel/auto:
    rule_files: [/examples/compose/rules/*.yaml]

service:
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                # Prometheus scrapes this from another container.
                host: 0.0.0.0
                port: 8888
                # These keep the names that the alerts and the dashboard use.
                without_scope_info: true
                without_type_suffix: true
                without_units: true
