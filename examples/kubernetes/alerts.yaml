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

      # Messages wait at the broker meanwhile, and it drops them once its queue is full.
      - alert: MQTTExportFailing
        expr: |
          (
            rate(otelcol_receiver_refused_metric_points[2m]) > 0
            or rate(otelcol_receiver_refused_log_records[2m]) > 0
            or rate(otelcol_receiver_refused_spans[2m]) > 0
          )
          and on (job, instance, receiver) otelcol_receiver_mqtt2otel_connected
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "The backend refuses data from {{ $labels.instance }}, or cannot be reached."

      # A few skips are usual after a start, until the nodes have answered the requests for their births.
      - alert: MQTTSparkplugBirthsMissing
        expr: rate(otelcol_receiver_mqtt2otel_skipped{reason="no_birth"}[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Rule {{ $labels.rule }} on {{ $labels.instance }} skips Sparkplug data for lack of a birth. Restart the nodes, or set sparkplug.request_rebirth: true."
