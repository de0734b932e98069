# Prometheus alert rules on the Collector's own metrics. alerts_test.yaml tests them with promtool.
groups:
  - name: mqtt2otel
    rules:
      - alert: MQTTDisconnected
        expr: otelcol_receiver_mqtt2otel_connected == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not connected to its broker."

      - alert: MQTTReceiverAbsent
        expr: absent(otelcol_receiver_mqtt2otel_connected)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No mqtt2otel receiver is being scraped."

      - alert: MQTTTopicsBlocked
        expr: otelcol_receiver_mqtt2otel_blocked_topics > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Rule {{ $labels.rule }}{{ with $labels.item }}, item {{ . }},{{ end }} is blocked for {{ $value }} topic(s) on {{ $labels.instance }}."

      - alert: MQTTRuleDeactivated
        expr: otelcol_receiver_mqtt2otel_deactivated > 0
        labels: {severity: critical}
        annotations:
          summary: "Rule {{ $labels.rule }}{{ with $labels.item }}, item {{ . }},{{ end }} is deactivated on {{ $labels.instance }}."

      # increase() misses the first drop, because the series begins with it. The second half of the query finds that drop.
      - alert: MQTTMessagesDropped
        expr: |
          increase(otelcol_receiver_mqtt2otel_messages_dropped[10m]) > 0
          or
          (otelcol_receiver_mqtt2otel_messages_dropped > 0 unless otelcol_receiver_mqtt2otel_messages_dropped offset 10m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} dropped messages{{ with $labels.consumer }} of {{ . }}{{ end }}: {{ $labels.reason }}."

      - alert: MQTTExportQueueFilling
        expr: |
          otelcol_exporter_queue_size / otelcol_exporter_queue_capacity > 0.5
          and on (job, instance) otelcol_receiver_mqtt2otel_connected
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.data_type }} queue of {{ $labels.instance }} is over half full."
