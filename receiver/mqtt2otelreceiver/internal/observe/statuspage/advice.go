package statuspage

// In these texts, and in those of a problem, what stands in backticks is shown as code.

// causeAdvice says what to do about each cause of a failure.
var causeAdvice = map[string]string{
	"decode": "Check that `decode.format` fits what these devices send. " +
		"If the topics carry something else, narrow the rule's `topics`, or set `decode.optional: true`.",
	"too_deep":    "Raise `limits.payload_depth` if the payloads really are nested this deeply.",
	"absent":      "Check the key's spelling against a payload. If only some messages have the key, set `optional: true` on the item or attribute that reads it.",
	"not_numeric": "Point `value` at a number. For text with a unit use `Quantity`, and for the names of states use `type: state` or `Lookup`.",
	"expression":  "Run a message through `mqtt2otel try`, which shows each step. Use `where` to leave out messages of another shape.",
	"bad_name":    "Check what `name_from` gives for these messages, or which keys `flatten` meets.",
	"bad_timestamp": "Set `timestamp.layout` or `timestamp.unit` to fit what these devices send. " +
		"Until then, their data gets the time of arrival.",
	"bad_severity": "Turn the device's words into known severities with `Lookup`.",
	"conflict":     "Two items write the same series with different types, units or buckets. Rename one of them, or make them agree.",
	"negative":     "A counter can only go up. Set `monotonic: false` if this one may go down, or use a gauge.",
	"limit":        "Have the device send less in one message, or make the rule do less. If the reason names a key under `limits`, you can raise it.",
	"panic":        "This is a bug in the receiver. Please report it, with the rule and a message that causes it.",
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
	"implausible_timestamp": {
		note, "met a timestamp too far from the present",
		"The time of arrival was used. Set the device's clock, or check `timestamp.unit`, `timestamp.max_ahead` and `timestamp.max_behind`.",
	},
	"unknown_state": {note, "met a state that is not listed", "All gauges of the item were set to 0. Add the value to the item's `states`."},
	"no_birth": {
		note, "got Sparkplug data with no birth before it",
		"Its data is skipped until the node sends its birth. Restart the node, or set `sparkplug.request_rebirth: true`.",
	},
	"unknown_metric": {note, "got a Sparkplug metric that the birth did not list", "Have the node send a new birth, or set `sparkplug.request_rebirth: true`."},
}

// dropAdvice explains each reason for a dropped message.
var dropAdvice = map[string]string{
	"qos0_memory": "They came at QoS 0, faster than the pipeline took them. " +
		"Check the backend first. To ride out longer bursts, raise `limits.qos0_memory`, or publish at QoS 1.",
	"buffer_memory": "They came at QoS 0 while the buffer was full. " +
		"Check the backend first. To ride out longer bursts, raise `limits.buffer_memory`, or publish at QoS 1.",
	"memory_limiter":       "They came at QoS 0 while the Collector was short of memory. Give it more, and raise the limit of its `memory_limiter`.",
	"payload_size":         "Their payloads were too large. Raise `limits.payload_size` if you want them. The log names a topic.",
	"properties_size":      "Their MQTT 5 properties were too large. The log names a topic; have that device send fewer.",
	"properties_malformed": "Their MQTT 5 properties could not be read. The log names a topic; check that device's MQTT client.",
	"refused":              "The pipeline refused their data for good. The log has its error.",
	"retries_ended":        "The pipeline refused their data until `error_backoff` gave up. Check the backend. With `error_backoff.max_elapsed_time: 0` the receiver keeps trying.",
	"shutdown":             "The receiver was stopping, and the pipeline did not take their data in time.",
}
