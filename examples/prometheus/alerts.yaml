# Prometheus alert rules for the receiver and for devices. Both Prometheus configs here load them, and alerts_test.yaml tests them.
groups:
  - name: mqtt2otel
    rules:
      - alert: MQTTDisconnected
        expr: otelcol_receiver_mqtt2otel_connected == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ with $labels.receiver }}{{ . }} on {{ end }}{{ $labels.instance }} is not connected to its broker."

      # The Collector is dead, or cannot be scraped.
      - alert: MQTTReceiverAbsent
        expr: absent(otelcol_receiver_mqtt2otel_connected)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No mqtt2otel receiver is being scraped."

      # One of several Collectors is dead. A target that Prometheus has removed on purpose has no series up.
      - alert: MQTTCollectorDown
        expr: |
          up == 0
          and on (job, instance) last_over_time(otelcol_receiver_mqtt2otel_connected[1d])
          and on () otelcol_receiver_mqtt2otel_connected
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The Collector {{ $labels.instance }} is down."

      # One torn message blocks its topic only until the next.
      - alert: MQTTTopicsBlocked
        expr: otelcol_receiver_mqtt2otel_blocked_topics > 0
        for: 15m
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

  - name: devices
    rules:
      # Profiles and discovery give device_online. An alert loses the metric's name, so the label kind keeps it.
      - alert: DeviceOffline
        expr: label_replace({__name__=~"(device|mqtt|sparkplug)_online"} == 0, "kind", "$1", "__name__", "(.+)_online")
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.device $labels.node }} is offline."

      # Add the names of your own presence items.
      - alert: DeviceSilent
        expr: label_replace({__name__=~"(device|mqtt|tasmota|lorawan|victron)_present"} == 0, "kind", "$1", "__name__", "(.+)_present")
        labels: {severity: warning}
        annotations:
          summary: "{{ or $labels.device $labels.portal }} has stopped publishing."

      # The devices that have a current reading. Pushed series have no job, and prometheus-scrape.yml names its job devices.
      - record: device:reporting
        expr: group by (device) ({job=~"|devices", device!="", __name__!~"ALERTS.*|device:.*|.+_(online|present|info)"})

      # A device without a presence item is silent once the holds of all its readings have run out. It is forgotten after a day.
      - alert: DeviceSilent
        expr: |
          max_over_time(device:reporting[1d]) unless device:reporting
          unless on (device) {__name__=~"(device|mqtt|tasmota|lorawan|victron)_present"}
          unless on (device) {__name__=~"(device|mqtt|sparkplug)_online"} == 0
          and on () otelcol_receiver_mqtt2otel_connected == 1
        for: 10m
        labels: {severity: warning, kind: readings}
        annotations:
          summary: "{{ $labels.device }} has stopped publishing."
