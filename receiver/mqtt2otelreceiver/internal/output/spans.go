package output

import (
	"context"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
)

// spanContextSize covers a trace ID and a span ID in OTLP.
const spanContextSize = 32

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
func (e *Event) Size() int { return framing + len(e.Name) + e.Attributes.Size() }

// Size is an upper bound of the bytes that the span takes in a batch of its own.
func (s *Span) Size() int { return originSize(s.Origin) + s.ownSize() }

func (s *Span) ownSize() int {
	size := framing + (2+len(s.Links))*spanContextSize + len(s.Name) + s.Attributes.Size()
	for i := range s.Events {
		size += s.Events[i].Size()
	}
	return size
}

// Spans is the journal of spans.
type Spans struct {
	journal
	spans   []*Span
	origins origins
}

// Add takes over a span, which must not change any more.
func (s *Spans) Add(span *Span) {
	s.begin()
	s.add(span.ownSize(), 1, originSize(span.Origin), s.origins.countedIn(span.Origin))
	s.spans = append(s.spans, span)
}

func (s *Spans) reset() { s.spans, s.origins = Reused(s.spans), origins{} }

func (*Spans) signal() pipeline.Signal { return pipeline.SignalTraces }

func (s *Spans) send(ctx context.Context, next Consumers, start, end int) error {
	built := ptrace.NewTraces()
	groups := newGrouping(built.ResourceSpans().AppendEmpty, func(r ptrace.ResourceSpans) ptrace.ScopeSpans { return r.ScopeSpans().AppendEmpty() })
	for _, span := range s.spans[start:end] {
		span.copyTo(groups.scope(span.Origin).Spans().AppendEmpty())
	}
	return next.Traces.ConsumeTraces(ctx, built)
}

func (s *Span) copyTo(dest ptrace.Span) {
	dest.SetTraceID(s.TraceID)
	dest.SetSpanID(s.SpanID)
	dest.SetParentSpanID(s.Parent)
	dest.SetName(s.Name)
	dest.SetKind(s.Kind)
	dest.Status().SetCode(s.Status)
	dest.SetStartTimestamp(s.Start)
	dest.SetEndTimestamp(s.End)
	s.Attributes.CopyTo(dest.Attributes())
	dest.SetDroppedAttributesCount(s.DroppedAttributes)
	dest.SetDroppedEventsCount(s.DroppedEvents)
	dest.SetDroppedLinksCount(s.DroppedLinks)
	for _, event := range s.Events {
		e := dest.Events().AppendEmpty()
		e.SetName(event.Name)
		e.SetTimestamp(event.Time)
		e.SetDroppedAttributesCount(event.DroppedAttributes)
		event.Attributes.CopyTo(e.Attributes())
	}
	for _, link := range s.Links {
		l := dest.Links().AppendEmpty()
		l.SetTraceID(link.TraceID)
		l.SetSpanID(link.SpanID)
	}
}
