display_name: MQTT to OpenTelemetry Receiver
type: mqtt2otel
github_project: mqtt2otel/collector
description: Turns MQTT messages into metrics, logs and traces through rules.

status:
  class: receiver
  stability:
    alpha: [metrics, logs, traces]
  disable_codecov_badge: true

attributes:
  cause:
    description: The kind of failure.
    type: string
  consumer:
    description: A rule and one of its filters, as `rule|filter`.
    type: string
  item:
    description: The item's label. Empty for the rule itself.
    type: string
  reason:
    description: Why it happened.
    type: string
  receiver:
    description: The component's ID.
    type: string
  rule:
    description: The rule's name.
    type: string

tests:
  config:
    # Nothing listens on port 1, so the lifecycle test also shows a start without a broker.
    endpoint: tcp://127.0.0.1:1
    metrics:
      - {name: gauges, topics: ["a/#"], items: [{name: a}]}
    logs:
      - {name: records, topics: ["b/#"]}

telemetry:
  metrics:
    receiver_mqtt2otel_blocked_topics:
      enabled: true
      stability: alpha
      description: Topics for which a rule or an item is blocked.
      unit: "{topic}"
      gauge: {value_type: int, async: true}
      attributes: [receiver, rule, item]
    receiver_mqtt2otel_buffer_bytes:
      enabled: true
      stability: alpha
      description: Memory held by messages that wait for the rules.
      unit: "By"
      gauge: {value_type: int, async: true}
      attributes: [receiver]
    receiver_mqtt2otel_connected:
      enabled: true
      stability: alpha
      description: 1 while the receiver is connected to the broker, else 0.
      unit: "{connection}"
      gauge: {value_type: int, async: true}
      attributes: [receiver]
    receiver_mqtt2otel_deactivated:
      enabled: true
      stability: alpha
      description: 1 while a rule or an item is deactivated, else 0. For a flattened item, the number of deactivated leaves.
      unit: "{deactivation}"
      gauge: {value_type: int, async: true}
      attributes: [receiver, rule, item]
    receiver_mqtt2otel_failures:
      enabled: true
      stability: alpha
      description: Failures of rules and items.
      unit: "{failure}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [receiver, rule, item, cause]
    receiver_mqtt2otel_last_message_time:
      enabled: true
      stability: alpha
      description: When a rule last had a message, in seconds since the Unix epoch. Absent until it has had one.
      unit: "s"
      gauge: {value_type: int, async: true}
      attributes: [receiver, rule]
    receiver_mqtt2otel_messages_dropped:
      enabled: true
      stability: alpha
      description: Messages dropped by a limit, or after the pipeline refused their data for good.
      unit: "{message}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [receiver, reason, consumer]
    receiver_mqtt2otel_messages_received:
      enabled: true
      stability: alpha
      description: Messages received from the broker.
      unit: "{message}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [receiver]
    receiver_mqtt2otel_messages_unmatched:
      enabled: true
      stability: alpha
      description: Messages whose topic no rule matches.
      unit: "{message}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [receiver]
    receiver_mqtt2otel_open_spans:
      enabled: true
      stability: alpha
      description: Spans that have started and not yet ended, with the parts that wait for theirs.
      unit: "{span}"
      gauge: {value_type: int, async: true}
      attributes: [receiver]
    receiver_mqtt2otel_rule_files_failing:
      enabled: true
      stability: alpha
      description: Rule files and tables whose latest version is wrong, and so is not in use.
      unit: "{file}"
      gauge: {value_type: int, async: true}
      attributes: [receiver]
    receiver_mqtt2otel_series:
      enabled: true
      stability: alpha
      description: Series that keep state.
      unit: "{series}"
      gauge: {value_type: int, async: true}
      attributes: [receiver]
    receiver_mqtt2otel_skipped:
      enabled: true
      stability: alpha
      description: Work that gave nothing and is no failure.
      unit: "{event}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [receiver, rule, reason]
    receiver_mqtt2otel_sparkplug_sequence_gaps:
      enabled: true
      stability: alpha
      description: Gaps in the sequence numbers of Sparkplug B nodes.
      unit: "{gap}"
      sum: {value_type: int, monotonic: true, async: true}
      attributes: [receiver]
    receiver_mqtt2otel_subscriptions_refused:
      enabled: true
      stability: alpha
      description: Filters that the broker refused when it was last asked.
      unit: "{filter}"
      gauge: {value_type: int, async: true}
      attributes: [receiver]
