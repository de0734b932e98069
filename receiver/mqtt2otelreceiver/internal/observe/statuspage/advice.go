package statuspage

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"

// In these texts, and in those of a problem, what stands in backticks is shown as code.

// causeAdvice says what to do about each cause of a failure.
var causeAdvice = map[string]string{
	"decode": "Check that `decode.format` fits what these devices send. " +
		"If the topics carry something else, narrow the rule's `topics`, or set `decode.optional: true`.",
	"too_deep": "Raise `limits.payload_depth` if the payloads really are nested this deeply.",
	"absent": "Check the key's spelling against a payload. " +
		"If only some messages have the key, set `optional: true` on the item or attribute that reads it.",
	"not_numeric": "Point `value` at a number. " +
		"For text with a unit use `Quantity`, and for the names of states use `type: state` or `Lookup`.",
	"expression": "Run a message through `mqtt2otel try`, which shows each step. Use `where` to leave out messages of another shape.",
	"bad_name":   "Check what `name_from` gives for these messages, or which keys `flatten` meets.",
	"bad_timestamp": "Set `timestamp.layout` or `timestamp.unit` to fit what these devices send. " +
		"Until then, their data gets the time of arrival.",
	"bad_severity": "Turn the device's words into known severities with `Lookup`.",
	"conflict":     "Two items write the same series with different types, units or buckets. Rename one of them, or make them agree.",
	"negative":     "A counter can only go up. Set `monotonic: false` if this one may go down, or use a gauge.",
	"limit": "Have the device send less in one message, or make the rule do less. " +
		"If the reason names a key under `limits`, you can raise it.",
	"panic": "This is a bug in the receiver. Please report it, with the rule and a message that causes it.",
}

// adviceFor is causeAdvice, except for the numbers of trace rules, which are not the values of metrics.
func adviceFor(why blocking.Why) string {
	if (why.Cause == "not_numeric" || why.Cause == "negative") && (why.Key == "duration" || why.Key == "end_count") {
		return "Check what `" + why.Key + "` gives for these messages. `mqtt2otel try` shows it."
	}
	return causeAdvice[why.Cause]
}

// skipAdvice has the reasons for a skip that an operator has not asked for.
var skipAdvice = map[string]struct {
	level        level
	what, advice string
}{
	"series_limit": {
		warning, "lost a series at the limit",
		"Look for an attribute or a metric name that takes too many values. If all the series are wanted, raise `limits.series`.",
	},
	"too_costly": {
		warning, "skipped a message that takes far more work than its size explains",
		"The log names the topic. Check what that device sends, or narrow the rule's `topics`.",
	},
	"implausible_timestamp": {
		note, "met a timestamp too far from the present",
		"The time of arrival was used. " +
			"Set the device's clock, or check `timestamp.unit`, `timestamp.max_ahead` and `timestamp.max_behind`.",
	},
	"unknown_state": {note, "met a state that is not listed", "All gauges of the item were set to 0. " +
		"Add the value to the item's `states`."},
	"no_birth": {
		warning, "got Sparkplug data with no birth before it",
		"Its data is skipped until the node sends its birth. Restart the node, or set `sparkplug.request_rebirth: true`.",
	},
	"no_span": {
		note, "met a message about a span that it does not have",
		"This is usual just after a start. " +
			"Otherwise, check that `span` gives the same key for all messages of a span, or raise `timeout` or `linger`.",
	},
	"unknown_metric": {
		note, "got a Sparkplug metric that the birth did not list",
		"Have the node send a new birth, or set `sparkplug.request_rebirth: true`.",
	},
}

// dropAdvice explains each reason for a dropped message.
var dropAdvice = map[string]struct{ why, advice string }{
	"qos0_memory": {
		"to a QoS 0 backlog",
		"Check the backend first. To ride out longer bursts, raise `limits.qos0_memory`, or publish at QoS 1.",
	},
	"buffer_memory": {
		"to a full buffer",
		"Check the backend first. To ride out longer bursts, raise `limits.buffer_memory`, or publish at QoS 1.",
	},
	"memory_limiter": {
		"while the Collector was short of memory",
		"Give the Collector more memory and raise the limit of its `memory_limiter`, or publish at QoS 1.",
	},
	"payload_size": {
		"with too large a payload",
		"Raise `limits.payload_size` if you want such messages. The log names a topic.",
	},
	"properties_size":      {"with too many bytes of MQTT 5 properties", "Have the device send fewer properties. The log names a topic."},
	"properties_malformed": {"with malformed MQTT 5 properties", "Check the device's MQTT client. The log names a topic."},
	"refused":              {"that the pipeline refused for good", "Look up the pipeline's error in the log."},
	"retries_ended": {
		"after the last retry",
		"Check the backend. With `error_backoff` enabled and its `max_elapsed_time` at 0, the receiver keeps trying.",
	},
	"shutdown": {"while the receiver was stopping", "Check the backend, which did not take the data in time."},
}
