apiVersion: 1
providers:
  - name: mqtt2otel
    type: file
    options:
      path: /dashboards
