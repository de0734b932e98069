package engine

import (
	"errors"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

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
	causeCount
)

var causes = [causeCount]struct{ name, summary string }{
	CauseDecode:     {"decode", "the payload does not decode"},
	CauseTooDeep:    {"too_deep", decode.ErrTooDeep.Error()},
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

// Failure says why a rule or an item gave nothing.
type Failure struct {
	Cause Cause
	// Key is the config key that was being worked on, if any.
	Key string
	// Summary holds no text from the message.
	Summary string
	// Detail may quote the message, and may be empty.
	Detail string

	// endsRule is set if the rest of the rule cannot run, for any element.
	endsRule bool
}

func newFailure(cause Cause, key string, detail error) *Failure {
	failure := &Failure{Cause: cause, Key: key, Summary: causes[cause].summary}
	if detail != nil {
		failure.Detail = detail.Error()
	}
	return failure
}

// fixedFailure is for a summary that holds no text from the message.
func fixedFailure(cause Cause, key, summary string) *Failure {
	return &Failure{Cause: cause, Key: key, Summary: summary}
}

func (f *Failure) endingRule() *Failure {
	f.endsRule = true
	return f
}

// evalFailure reads an error from an expression.
func evalFailure(key string, err error) *Failure {
	if _, isPayload := errors.AsType[*expr.PayloadError](err); isPayload || errors.Is(err, value.ErrBudget) {
		return payloadFailure(key, err)
	}
	return newFailure(CauseExpression, key, err)
}

func overBudget(key string) *Failure {
	return fixedFailure(CauseLimit, key, value.ErrBudget.Error()).endingRule()
}

// payloadFailure reads a fault of the payload as a whole, which came to light at a key.
func payloadFailure(key string, err error) *Failure {
	switch {
	case errors.Is(err, value.ErrBudget):
		return overBudget(key)
	case errors.Is(err, decode.ErrTooLarge):
		return fixedFailure(CauseLimit, "decode", err.Error()).endingRule()
	case errors.Is(err, decode.ErrTooDeep):
		return newFailure(CauseTooDeep, "decode", nil).endingRule()
	default:
		return newFailure(CauseDecode, "decode", err).endingRule()
	}
}

// Reason is why something gave nothing, where that is no failure.
type Reason uint8

// The reasons.
const (
	SkipBlocked Reason = iota
	SkipDeactivated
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
	SkipReplaced
	reasonCount
)

func (r Reason) String() string {
	return [reasonCount]string{
		SkipBlocked:         "blocked",
		SkipDeactivated:     "deactivated",
		SkipRetained:        "retained",
		SkipNoReading:       "no_reading",
		SkipWhere:           "where",
		SkipNoElements:      "no_elements",
		SkipMismatch:        "format_mismatch",
		SkipOptional:        "optional",
		SkipNotNumeric:      "not_numeric",
		SkipDropped:         "override",
		SkipSeverity:        "min_severity",
		SkipImplausibleTime: "implausible_timestamp",
		SkipSeriesLimit:     "series_limit",
		SkipUnknownState:    "unknown_state",
		SkipNoBirth:         "no_birth",
		SkipUnknownMetric:   "unknown_metric",
		SkipNoSpan:          "no_span",
		SkipNoPart:          "no_part",
		SkipReplaced:        "replaced",
	}[r]
}
