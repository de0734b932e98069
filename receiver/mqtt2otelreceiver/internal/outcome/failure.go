// Package outcome names the ways in which a rule gives nothing: the causes of failures, and the reasons for skips.
package outcome

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"

// Cause is the kind of a failure.
type Cause uint8

// The causes.
const (
	CauseDecode Cause = iota
	CauseTooDeep
	CauseAbsent
	CauseNotNumeric
	CauseExpression
	CauseName
	CauseTimestamp
	CauseSeverity
	CauseConflict
	CauseNegative
	CauseLimit
	CausePanic
	// CauseCount is the number of causes.
	CauseCount
)

var causes = [CauseCount]struct{ name, summary string }{
	CauseDecode:     {"decode", "the payload does not decode"},
	CauseTooDeep:    {"too_deep", value.ErrTooDeep.Error()},
	CauseAbsent:     {"absent", "a key is absent"},
	CauseNotNumeric: {"not_numeric", "the value is not a usable number"},
	CauseExpression: {"expression", "the expression failed"},
	CauseName:       {"bad_name", "a name must be text of 1 to 255 bytes"},
	CauseTimestamp:  {"bad_timestamp", "the value is not a time"},
	CauseSeverity:   {"bad_severity", "the value is not a severity"},
	CauseConflict:   {"conflict", "the series has another type or unit"},
	CauseNegative:   {"negative", "the value is negative"},
	CauseLimit:      {"limit", "a limit is passed"},
	CausePanic:      {"panic", "the rule panicked; please report this"},
}

func (c Cause) String() string { return causes[c].name }

// Summary describes the cause in general words.
func (c Cause) Summary() string { return causes[c].summary }

// Failure says why a rule or an item gave nothing.
type Failure struct {
	Cause Cause
	// Key is the config key that was being worked on, if any.
	Key string
	// Summary holds no text from the message, so it is always safe to log.
	Summary string
	// Detail may quote the message, and may be empty.
	Detail string
	// EndsRule is true if the rest of the rule cannot run, for any element.
	EndsRule bool
}
