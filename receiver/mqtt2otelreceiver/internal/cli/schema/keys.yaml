# What the config types do not tell about their keys, under the name of the type that declares them.
# Tests check that every key is described, and that the choices are those that the compiler takes.
RuleFile:
  descriptions:
    lookups: Small tables for the Lookup converter, by name. Each is a map, or a list of from and to.
    tables: Tables for the Lookup converter, by name, from a CSV file or from the messages of a topic.
    metrics: Rules that turn messages into points.
    logs: Rules that turn messages into log records.
    traces: Rules that turn messages into spans.
LookupEntry:
  required: [to]
  descriptions:
    from: The key, which is compared as text.
    to: What Lookup gives for the key. It is a scalar, or a map for a row of several values.
Table:
  required: [key]
  descriptions:
    file: A CSV file, relative to the rule file.
    topic: A topic pattern. Each message is the row for the capture that key names.
    key: The column of the file, or the capture of the topic, by which a row is found.
Rule:
  required: [name, topics]
  choices:
    retained: [accept, ignore]
  descriptions:
    name: Names the rule in logs and self-metrics. It is unique over all files.
    topics: The topic patterns whose messages the rule takes. {x} is a named +, and a last {x...} is a named multi-level wildcard.
    retained: Whether the rule reads retained messages. By default only metric rules do.
    decode: The format of the payload, which expressions read as data.
    for_each: An expression that gives a list or map. The rule runs for each element. Several make nested loops.
    encoding: For a payload that is telemetry already, otlp_proto, otlp_json or the ID of an encoding extension.
    where: A condition. If it is false, the rule skips the message or element.
    timestamp: Where the device's time is. Without it, the time is that of the arrival.
    attributes: Attributes of all that the rule gives. Captures become attributes by themselves.
    attributes_from: Expressions that give maps. Each member becomes an attribute.
    resource_attributes: Attributes of the resource.
    scope: The instrumentation scope.
    error_handling: Overrides the receiver's settings for failures, key by key.
    shard_by: The captures whose values choose the shard. By default, the first that becomes an attribute.
Topic:
  required: [filter]
  descriptions:
    filter: The topic pattern.
    vars: Values that expressions read as vars when this pattern matched.
Decode:
  choices:
    format: [json, json5, json_lines, text, xml, csv, regex, grok, dissect, line_protocol, senml, senml_cbor, cbor, msgpack, protobuf,
             sparkplug_b, hivemq_event_log]
    compression: [gzip, zlib, deflate, zstd]
  descriptions:
    format: The format of the payload. The default is json.
    pattern: The pattern of the formats regex, grok and dissect.
    charset: The character set of a text format, such as windows-1252. The default is UTF-8.
    decimal_separator: The character before the fraction, for numbers in text.
    group_separator: The character between groups of digits, for numbers in text.
    delimiter: The character between CSV cells. The default is a comma.
    columns: The names of the columns, for CSV with no header row.
    skip_lines: The number of lines above a CSV header.
    compression: How the payload is compressed.
    schema: A .proto file or a descriptor set, relative to the rule file.
    message: The full name of the protobuf message.
    import_paths: Folders in which to look for the imports of a .proto file.
    extensions: The folder of HiveMQ's extension configs.
    optional: Skips a payload that does not fit the format, in place of failing.
Timestamp:
  choices:
    unit: [s, ms, us, ns]
  descriptions:
    value: An expression that gives the time.
    layout: A strptime layout, such as %d.%m.%Y %H:%M:%S.
    location: The zone of a time that has no offset, such as Europe/Berlin.
    unit: The unit of a Unix time. By default the size of the number decides.
    max_ahead: How far a time may be ahead of the arrival. The default is 24h.
    max_behind: How far a time may be behind the arrival.
Attribute:
  required: [key]
  descriptions:
    key: The attribute's name.
    value: An expression that gives its value.
    literal: A fixed value, in place of value.
    optional: Leaves the attribute out if its value is absent, in place of failing.
Scope:
  descriptions:
    name: The name of the instrumentation scope.
    version: Its version.
    attributes: Its attributes.
ErrorHandling:
  descriptions:
    block_topics: Whether a failure blocks the rule or item for its topic. The default is true.
    deactivate_items: Whether an item that fails on many topics is deactivated. The default is true.
    deactivate_rules: Whether a rule that fails on many topics is deactivated. The default is true.
    blocked_topic_limit: More blocked topics in a row than this deactivate the rule or item. The default is 3.
    failures_before_block: The number of failures in a row that block a topic. The default is 1.
    retry_after: How long a block lasts. With 0, it lasts until a reload. By default, blocks heal by themselves.
    log_message_details: Whether log lines may quote payloads. The default is false.
MetricRule:
  descriptions:
    items: Each item gives a point for each message or element.
Shape:
  choices:
    type: [gauge, total, counter, histogram, state, info, presence, availability]
    value_type: [double, int]
  descriptions:
    name: The metric's name. Beside flatten, it is a prefix.
    name_from: An expression that gives the name.
    unit: The metric's unit, such as W or Cel.
    unit_from: An expression that gives the unit.
    description: The metric's description.
    description_from: An expression that gives the description.
    value: An expression that gives the value. The default is data, or element.value under for_each.
    value_type: How the number is stored. The default is double, and int rounds it.
    type: The type of the series. The default is gauge.
    monotonic: Set it to false for a total or counter that may fall.
    buckets: The rising upper bounds of a histogram.
    attributes: Attributes of these points alone.
Item:
  descriptions:
    where: A condition. If it is false, the item gives no point.
    metric_from: An expression that gives a row of a table. The row's name, unit, description and type replace the item's.
    flatten: In place of value, an expression that gives a tree. Each number in it becomes a point.
    separator: Joins the parts of a flattened name. The default is a dot.
    name_only: Names a flattened leaf by its last key alone.
    optional: An absent or unusable value gives no point, and is not a failure.
    default: The number to use for an absent key.
    reset_tolerance: A total that falls by less than this has dipped, and was not reset.
    hold: How long the last value is repeated while the device is quiet.
    hold_interval: How often a held value is repeated. The default is 30s.
    numeric_text: Makes flatten also take text that reads as a number.
    wraps_at: The value at which the device's total starts again from 0.
    states: The words that an item of type state can have.
    timeout: The silence after which an item of type presence is 0.
    overrides: Change or drop some of the item's points.
Override:
  descriptions:
    where: A condition. The override applies if it holds.
    drop: Gives no point.
    clear_attributes: Removes all attributes.
    remove_attributes: Removes the attributes with these names.
    log: Writes a line to the Collector's own log.
Note:
  choices:
    level: [debug, info, warn, error]
  descriptions:
    message: An expression that gives the line.
    level: The level of the line. The default is info.
LogRule:
  descriptions:
    body: An expression that gives the body. The default is the payload.
    severity: A severity such as warn, or an expression that gives one.
    min_severity: Records below this severity are skipped.
    span: An expression that gives the key of the open span whose IDs the record gets.
    span_group: The group of that span.
TraceRule:
  choices:
    kind: [internal, client, server, producer, consumer]
    on_timeout: [error, keep, drop]
  descriptions:
    span: An expression that gives the key by which several messages make one span.
    span_group: Rules in one group share their keys. The default is the rule's name.
    start: The condition under which a message starts its span.
    event: The condition under which a message is an event of its span.
    end: The condition under which a message ends its span.
    span_name: An expression that gives the span's name. The default is the rule's name.
    event_name: An expression that gives an event's name. The default is the rule's name.
    kind: The span's kind. The default is internal.
    error: The condition under which the status is error.
    ok: The condition under which the status is ok.
    duration: An expression that gives seconds or a duration, for a span from one message.
    trace_context: An expression that gives the parent as a W3C traceparent.
    parent_span: An expression that gives the key of the parent in this rule's span_group.
    links: Expressions that give the keys of linked spans.
    end_count: An expression that gives how many end messages close the span. The default is 1.
    timeout: How long a span may stay open. The default is 1h.
    on_timeout: What becomes of a span that times out. The default is error.
    linger: How long an ended span waits for late parts.
