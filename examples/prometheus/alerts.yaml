# Prometheus alert rules for the device examples and for the receiver. Both Prometheus configs here load them.
groups:
  - name: devices
    # Add the names of your own metrics. An alert loses the metric's name, so the label `kind` keeps it.
    rules:
      - alert: DeviceSilent
        expr: label_replace({__name__=~"(device|mqtt|tasmota|lorawan|victron)_present"} == 0, "kind", "$1", "__name__", "(.+)_present")
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} device {{ or $labels.device $labels.portal }} has stopped publishing."

      - alert: DeviceOffline
        expr: label_replace({__name__=~"(device|mqtt|tasmota|shelly|zigbee|zigbee_bridge|esphome|opendtu|sparkplug)_online"} == 0, "kind", "$1", "__name__", "(.+)_online")
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} device {{ or $labels.device $labels.node }} is offline."

  - name: receiver
    rules:
      - alert: MQTTDisconnected
        expr: otelcol_receiver_mqtt2otel_connected == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.receiver }} on {{ $labels.instance }} is not connected to its broker."

      - alert: MQTTReceiverAbsent
        expr: absent(otelcol_receiver_mqtt2otel_connected)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No mqtt2otel receiver is being scraped."

      # One torn message blocks its topic only until the next.
      - alert: MQTTTopicsBlocked
        expr: otelcol_receiver_mqtt2otel_blocked_topics > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Rule {{ $labels.rule }} of {{ $labels.receiver }} is blocked for {{ $value }} topic(s). The Collector's log names them."

      # increase() misses the first drop, because the series begins with it. The second half of the query finds that drop.
      - alert: MQTTMessagesDropped
        expr: |
          increase(otelcol_receiver_mqtt2otel_messages_dropped[10m]) > 0
          or
          (otelcol_receiver_mqtt2otel_messages_dropped > 0 unless otelcol_receiver_mqtt2otel_messages_dropped offset 10m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.receiver }} on {{ $labels.instance }} dropped messages: {{ $labels.reason }}."

      # A few skips are usual after a start, until the nodes have answered the requests for their births.
      - alert: MQTTSparkplugBirthsMissing
        expr: rate(otelcol_receiver_mqtt2otel_skipped{reason="no_birth"}[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Rule {{ $labels.rule }} of {{ $labels.receiver }} skips Sparkplug data for lack of a birth."
