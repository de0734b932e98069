package program

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
)

// Trace is the keys of a trace rule.
type Trace struct {
	Group string
	// Key ties the messages of a span together. It is nil if each element is a whole span.
	Key *expr.Expression
	// Roles holds the conditions start, event and end, and Statuses holds error and ok.
	Roles               []Condition[spans.Role]
	Statuses            []Condition[ptrace.StatusCode]
	Duration            *expr.Expression
	EventName, EndCount Part
	Options             spans.Rule

	// The rest is read only at the first start of a span.
	Kind                       ptrace.SpanKind
	Name, Parent, TraceContext Part
	Links                      []Part
}

// Condition is one that is set, with what it means if it holds.
type Condition[T any] struct {
	*expr.Condition
	Key     string
	Meaning T
}
