package output

import (
	"context"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// Spans is the journal of spans.
type Spans struct {
	journal
	spans, spare []*telemetry.Span
	origins      origins
}

// Add takes over a span, which must not change any more.
func (s *Spans) Add(span *telemetry.Span) {
	s.begin()
	s.add(span.OwnSize(), 1, telemetry.OriginSize(span.Origin), s.origins.countedIn(span.Origin))
	s.spans = append(s.spans, span)
}

func (s *Spans) snapshot() source {
	copied := *s
	return &copied
}

func (s *Spans) reset() {
	switchToSpare(&s.spans, &s.spare)
	s.origins = origins{}
}

func (*Spans) signal() pipeline.Signal { return pipeline.SignalTraces }

func (s *Spans) send(ctx context.Context, next Consumers, start, end int) error {
	built := ptrace.NewTraces()
	addScope := func(r ptrace.ResourceSpans) ptrace.ScopeSpans { return r.ScopeSpans().AppendEmpty() }
	groups := newGrouping(built.ResourceSpans().AppendEmpty, addScope)
	for _, span := range s.spans[start:end] {
		copySpan(span, groups.scope(span.Origin).Spans().AppendEmpty())
	}
	return next.Traces.ConsumeTraces(ctx, built)
}

func copySpan(s *telemetry.Span, dest ptrace.Span) {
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
