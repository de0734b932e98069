# ESPHome nodes: sensors, binary sensors, switches and the debug log.
#   mqtt2otel try --config examples/esphome.yaml --messages examples/messages/esphome.jsonl

receivers:
  mqtt2otel/esphome:
    endpoint: ${env:MQTT_ENDPOINT:-tcp://localhost:1883}
    error_handling:
      # Many devices share these rules, so a few bad ones must not switch them off.
      deactivate_rules: false
      deactivate_items: false
      failures_before_block: 3
      retry_after: 5m
    lookups:
      units:
        - {from: "temperature", to: Cel}
        - {from: "humidity", to: "%"}
        - {from: "pressure", to: hPa}
        - {from: "wifi_signal", to: dBm}
    metrics:
      - name: states
        topics:
          - "{node}/sensor/{_name}/state"
          - "{node}/binary_sensor/{_name}/state"
          - "{node}/switch/{_name}/state"
        decode: {format: text}
        items:
          - name_from: 'Concat(["esphome", captures["_name"]], ".")'
            unit_from: 'Lookup("units", captures["_name"], "")'
            # Text sensors publish under sensor/ too.
            optional: true
    logs:
      - name: debug
        topics: ["{node}/debug"]
        decode:
          format: regex
          # The line is wrapped in colour codes.
          pattern: '\[(?P<level>[EWICDV])V?\]\[(?P<component>[^:\]]+)[^\]]*\]: (?P<text>[^\x1b]*)'
          optional: true
        body: 'data["text"]'
        # C marks a line of the config dump.
        severity: 'Replace(data["level"], "C", "I")'
        min_severity: info
        attributes:
          - {key: component, value: 'data["component"]'}

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT:-localhost:4317}
    tls: {insecure: true}
    sending_queue:
      # By bytes, so that no request passes the 4 MiB that gRPC servers take.
      batch: {flush_timeout: 200ms, sizer: bytes, min_size: 250000, max_size: 4000000}

service:
  pipelines:
    metrics/esphome: {receivers: [mqtt2otel/esphome], exporters: [otlp_grpc]}
    logs/esphome: {receivers: [mqtt2otel/esphome], exporters: [otlp_grpc]}
