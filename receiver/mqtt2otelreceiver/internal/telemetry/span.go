package telemetry

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
)

// SpanContextSize covers a trace ID and a span ID in OTLP.
const SpanContextSize = 32

// SpanContext names a span. The zero value names none.
type SpanContext struct {
	TraceID pcommon.TraceID
	SpanID  pcommon.SpanID
}

// Span is one span. None of its text may share memory with a payload.
type Span struct {
	SpanContext
	Origin     Origin
	Parent     pcommon.SpanID
	Name       string
	Kind       ptrace.SpanKind
	Status     ptrace.StatusCode
	Start, End pcommon.Timestamp
	Attributes attribute.Set
	Events     []Event
	Links      []SpanContext

	DroppedAttributes, DroppedEvents, DroppedLinks uint32
}

// Event is something that happened during a span.
type Event struct {
	Name              string
	Time              pcommon.Timestamp
	Attributes        attribute.Set
	DroppedAttributes uint32
}

// Size is an upper bound of the bytes that the event takes.
func (e *Event) Size() int { return Framing + len(e.Name) + e.Attributes.Size() }

// Size is an upper bound of the bytes that the span takes in a batch of its own.
func (s *Span) Size() int { return OriginSize(s.Origin) + s.OwnSize() }

// OwnSize leaves out the origin, which spans share.
func (s *Span) OwnSize() int {
	size := Framing + (2+len(s.Links))*SpanContextSize + len(s.Name) + s.Attributes.Size()
	for i := range s.Events {
		size += s.Events[i].Size()
	}
	return size
}
