# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a short outage is quiet, a long one fires until it ends
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_mqtt2otel_connected{instance="a"}', values: 1 0 0 1 0 0 0 1}
    alert_rule_test:
      - {eval_time: 2m, alertname: MQTTDisconnected}
      - eval_time: 6m
        alertname: MQTTDisconnected
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: a is not connected to its broker.}
      - {eval_time: 7m, alertname: MQTTDisconnected}

  - name: the last receiver goes away
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_mqtt2otel_connected{instance="a"}', values: 1+0x9 stale}
    alert_rule_test:
      - {eval_time: 14m, alertname: MQTTReceiverAbsent}
      - eval_time: 15m
        alertname: MQTTReceiverAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No mqtt2otel receiver is being scraped.}

  - name: an item is blocked and then a rule deactivated, until a reload
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_mqtt2otel_blocked_topics{instance="a",rule="plugs",item="power"}', values: 0 2+0x16 0}
      - {series: 'otelcol_receiver_mqtt2otel_deactivated{instance="a",rule="plugs"}', values: 0+0x15 1 1 0}
    alert_rule_test:
      - {eval_time: 15m, alertname: MQTTTopicsBlocked}
      - {eval_time: 15m, alertname: MQTTRuleDeactivated}
      - eval_time: 16m
        alertname: MQTTTopicsBlocked
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, rule: plugs, item: power}
            exp_annotations: {summary: "Rule plugs, item power, is blocked for 2 topic(s) on a."}
      - eval_time: 16m
        alertname: MQTTRuleDeactivated
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, rule: plugs}
            exp_annotations: {summary: Rule plugs is deactivated on a.}
      - {eval_time: 18m, alertname: MQTTTopicsBlocked}
      - {eval_time: 18m, alertname: MQTTRuleDeactivated}

  - name: the first drop fires, and so does a later one
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_mqtt2otel_messages_dropped{instance="a",consumer="plugs|#",reason="payload_size"}', values: _ _ 1+0x19 2+0x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: MQTTMessagesDropped
        exp_alerts: &dropped
          - exp_labels: {severity: warning, instance: a, consumer: "plugs|#", reason: payload_size}
            exp_annotations: {summary: "a dropped messages of plugs|#: payload_size."}
      - {eval_time: 20m, alertname: MQTTMessagesDropped}
      - {eval_time: 22m, alertname: MQTTMessagesDropped, exp_alerts: *dropped}

  - name: only refusals that last, and only those of this receiver
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_mqtt2otel_connected{instance="a",receiver="mqtt2otel"}', values: 1+0x20}
      - {series: 'otelcol_receiver_refused_metric_points{instance="a",receiver="mqtt2otel"}', values: 0 5+0x8 10+5x10}
      - {series: 'otelcol_receiver_refused_metric_points{instance="a",receiver="otlp"}', values: 0+5x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: MQTTExportFailing}
      - eval_time: 14m
        alertname: MQTTExportFailing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, receiver: mqtt2otel}
            exp_annotations: {summary: "The backend refuses data from a, or cannot be reached."}

  - name: only Sparkplug data that goes on being skipped for lack of a birth
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_mqtt2otel_skipped{instance="a",rule="plant",reason="no_birth"}', values: 0+6x20 120+0x10}
      - {series: 'otelcol_receiver_mqtt2otel_skipped{instance="b",rule="plant",reason="no_birth"}', values: 0 200+0x30}
      - {series: 'otelcol_receiver_mqtt2otel_skipped{instance="b",rule="plant",reason="where"}', values: 0+6x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: MQTTSparkplugBirthsMissing}
      - eval_time: 12m
        alertname: MQTTSparkplugBirthsMissing
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, rule: plant, reason: no_birth}
            exp_annotations:
              summary: "Rule plant on a skips Sparkplug data for lack of a birth. Restart the nodes, or set sparkplug.request_rebirth: true."
      - {eval_time: 27m, alertname: MQTTSparkplugBirthsMissing}

  - name: one of two Collectors dies, and another exporter is none of our business
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_mqtt2otel_connected{job="collector",instance="a"}', values: 1+0x20}
      - {series: 'otelcol_receiver_mqtt2otel_connected{job="collector",instance="b"}', values: 1+0x4 stale}
      - {series: 'up{job="collector",instance="b"}', values: 1+0x4 0+0x15}
      - {series: 'up{job="node",instance="c"}', values: 0+0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: MQTTCollectorDown}
      - eval_time: 20m
        alertname: MQTTCollectorDown
        exp_alerts:
          - exp_labels: {severity: critical, job: collector, instance: b}
            exp_annotations: {summary: The Collector b is down.}

  - name: a device of any family that stays offline fires once
    interval: 1m
    input_series:
      - {series: 'device_online{device="kiln"}', values: 1 0+0x15}
      - {series: 'tasmota_online{device="kiln"}', values: 1 0+0x15}
      - {series: 'device_online{device="restarted"}', values: 1 0 0 1+0x13}
      - {series: 'sparkplug_online{node="gw-1"}', values: 1 0+0x15}
    alert_rule_test:
      - {eval_time: 10m, alertname: DeviceOffline}
      - eval_time: 11m
        alertname: DeviceOffline
        exp_alerts:
          - exp_labels: {severity: warning, kind: device, device: kiln}
            exp_annotations: {summary: kiln is offline.}
          - exp_labels: {severity: warning, kind: sparkplug, node: gw-1}
            exp_annotations: {summary: gw-1 is offline.}

  - name: a device is silent by its presence, or because its readings have ended
    interval: 1m
    input_series:
      - {series: 'otelcol_receiver_mqtt2otel_connected{instance="a"}', values: 1+0x30 stale}
      - {series: 'tasmota_present{device="kiln"}', values: 1+0x4 0+0x25 stale}
      - {series: 'tasmota_power_watts{device="kiln"}', values: 40+0x4 stale}
      - {series: 'zigbee_temperature_celsius{device="attic"}', values: 20+0x4 stale}
      - {series: 'device_online{device="attic"}', values: 1+0x40}
      - {series: 'zigbee_temperature_celsius{device="cellar"}', values: 9+0x30 stale}
      - {series: 'shelly_power_watts{device="unplugged"}', values: 5+0x4 stale}
      - {series: 'device_online{device="unplugged"}', values: 1+0x4 0+0x35}
      - {series: 'teslamate_is_user_present{device="car-1"}', values: 0+0x40}
      - {series: 'node_network_up{job="node",device="veth0"}', values: 1 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: DeviceSilent}
      - eval_time: 30m
        alertname: DeviceSilent
        exp_alerts:
          - exp_labels: {severity: warning, kind: tasmota, device: kiln}
            exp_annotations: {summary: kiln has stopped publishing.}
          - exp_labels: {severity: warning, kind: readings, device: attic}
            exp_annotations: {summary: attic has stopped publishing.}
      # With the Collector dead, its own alert says all.
      - {eval_time: 45m, alertname: DeviceSilent}
