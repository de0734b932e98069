package spans

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

type instant = pcommon.Timestamp

// Key ties the parts of a span together. It shares no memory with a message.
type Key string

// KeyOf returns the key of a text in a group.
func KeyOf(group, text string) Key {
	var w record.Writer
	w.Text(group)
	return Key(string(w) + record.Shorten(text))
}

// Role is what a part does to its span.
type Role uint8

// The roles. A Whole part is a span of its own, and is never kept.
const (
	Start Role = iota
	Event
	End
	Whole
)

// OnTimeout is what becomes of a span that has not ended in time.
type OnTimeout string

// The values of on_timeout.
const (
	MarkError OnTimeout = "error"
	Keep      OnTimeout = "keep"
	Drop      OnTimeout = "drop"
)

// Rule is the keys of a trace rule that concern the store.
type Rule struct {
	Name            string
	Timeout, Linger time.Duration
	OnTimeout       OnTimeout
	// Owns, if set, reports whether the spans of a topic belong to this shard.
	Owns func(topic string) bool
}

// Part is what one message or element says of a span. Its text may share memory with the message.
type Part struct {
	Role Role
	Rule *Rule
	Key  Key
	// Topic is charged for what is kept.
	Topic         string
	Arrival, Time pcommon.Timestamp
	Attributes    attribute.Set
	Status        ptrace.StatusCode
	// EndCount is the number of ends that the span takes, or 0 if the part does not say.
	EndCount  int
	EventName string
	// Opening is set for a Start and a Whole.
	Opening *Opening

	// dropped counts the attributes that a waiting part has lost to the limits.
	dropped uint32
}

// Opening is what only the first start fixes.
type Opening struct {
	ID     telemetry.SpanContext
	Name   string
	Kind   ptrace.SpanKind
	Origin telemetry.Origin
	// Parent is nil if there is none in memory to look for. Remote is the parent otherwise, and may be zero.
	Parent *Key
	Remote telemetry.SpanContext
	Links  []Key
	// Duration is for a Whole.
	Duration time.Duration
}
