package outcome

// Reason is why a rule or an item gave nothing, where that is no failure.
type Reason uint8

// The reasons.
const (
	// NotSkipped is the zero value.
	NotSkipped Reason = iota
	SkipBlocked
	SkipDeactivated
	SkipTooCostly
	SkipRetained
	SkipNoReading
	SkipWhere
	SkipNoElements
	SkipMismatch
	SkipOptional
	SkipNotNumeric
	SkipDropped
	SkipSeverity
	SkipImplausibleTime
	SkipSeriesLimit
	SkipUnknownState
	SkipNoBirth
	SkipUnknownMetric
	SkipNoSpan
	SkipNoPart
	// ReasonCount is the number of reasons.
	ReasonCount
)

var reasons = [ReasonCount]struct{ name, summary string }{
	SkipBlocked:         {"blocked", "blocked for this topic by an earlier failure"},
	SkipDeactivated:     {"deactivated", "deactivated by earlier failures"},
	SkipTooCostly:       {"too_costly", "this topic has used up its allowance of work, and the message takes far more than its size explains"},
	SkipRetained:        {"retained", "a retained message is not taken"},
	SkipNoReading:       {"no_reading", "no reading"},
	SkipWhere:           {"where", "where is false"},
	SkipNoElements:      {"no_elements", "for_each has no elements"},
	SkipMismatch:        {"format_mismatch", "the payload is of another kind, and is skipped"},
	SkipOptional:        {"optional", "optional"},
	SkipNotNumeric:      {"not_numeric", "text, which flatten passes over"},
	SkipDropped:         {"override", "dropped by an override"},
	SkipSeverity:        {"min_severity", "below min_severity"},
	SkipImplausibleTime: {"implausible_timestamp", "before 2000 or over a day ahead, so the arrival time is used"},
	SkipSeriesLimit:     {"series_limit", "a new series past limits.series is dropped"},
	SkipUnknownState:    {"unknown_state", "the value is none of states, so all of them are 0"},
	SkipNoBirth:         {"no_birth", "the current birth of this node or device is not known; see sparkplug.request_rebirth"},
	SkipUnknownMetric:   {"unknown_metric", "a metric that the birth did not declare"},
	SkipNoSpan:          {"no_span", "no such span is in memory"},
	SkipNoPart:          {"no_part", "none of start, event and end holds"},
}

func (r Reason) String() string { return reasons[r].name }

// Summary describes the reason in words.
func (r Reason) Summary() string { return reasons[r].summary }
