package spans

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// MaxSize bounds the bytes of a span, and maxMembers its events, its attributes and its links.
	MaxSize    = 32 << 10
	maxMembers = 128
	// maxName bounds the name of a span or an event.
	maxName = 1024
)

// The reasons for which a span is cut, as mqtt2otel.incomplete gives them.
const (
	cutByTimeout  = "timeout"
	cutByEviction = "evicted"
	cutByShutdown = "shutdown"
)

// span is a span in the making.
type span struct {
	telemetry.Span
	size int
	// ends counts those that have come, of the wanted ones.
	ends, wanted int
	// opened is the arrival of the start.
	opened instant
}

func newSpan(p *Part) *span {
	o := p.Opening
	s := &span{wanted: 1, opened: p.Arrival}
	s.Span = telemetry.Span{SpanContext: o.ID, Origin: o.Origin, Name: keptName(o.Name), Kind: o.Kind, Start: p.Time, End: p.Time}
	s.size = len(s.Name)
	return s
}

func keptName(name string) string { return strings.Clone(value.Cut(name, maxName)) }

func (s *span) hasEnded() bool { return s.ends >= s.wanted }

func (s *span) setParent(parent telemetry.SpanContext) {
	if !parent.SpanID.IsEmpty() {
		s.TraceID = parent.TraceID
		s.Parent = parent.SpanID
	}
}

func (s *span) addLink(target telemetry.SpanContext) {
	if len(s.Links) == maxMembers {
		s.DroppedLinks++
	} else {
		s.Links = append(s.Links, target)
	}
}

// apply adds a part, which may also be the first start.
func (s *span) apply(p *Part) {
	s.Status = cmp.Or(p.Status, s.Status)
	s.wanted = cmp.Or(p.EndCount, s.wanted)
	if p.Role == Event {
		s.addEvent(p)
		return
	}
	if p.Role == End {
		s.ends++
		s.End = max(s.End, p.Time)
	}
	var dropped uint32
	s.Attributes, dropped = merge(s.Attributes, p.Attributes, &s.size)
	s.DroppedAttributes += dropped + p.dropped
}

func (s *span) addEvent(p *Part) {
	event := telemetry.Event{Name: keptName(p.EventName), Time: p.Time}
	event.Attributes, event.DroppedAttributes = merge(nil, p.Attributes, new(int))
	event.DroppedAttributes += p.dropped
	isRepeat := slices.ContainsFunc(s.Events, func(earlier telemetry.Event) bool {
		return earlier.Time == event.Time && earlier.Name == event.Name && slices.Equal(earlier.Attributes, event.Attributes)
	})
	size := event.Size()
	switch {
	case isRepeat:
	case len(s.Events) == maxMembers || s.size+size > MaxSize:
		s.DroppedEvents++
	default:
		s.Events = append(s.Events, event)
		s.size += size
	}
}

// merge puts copies of attributes into a set as far as the limits allow, and keeps size up to date.
func merge(set, attributes attribute.Set, size *int) (merged attribute.Set, dropped uint32) {
	for i, pair := range attributes {
		growth := attributes[i : i+1].Size()
		at := slices.IndexFunc(set, func(kept attribute.Pair) bool { return kept.Key == pair.Key })
		if at >= 0 {
			growth -= set[at : at+1].Size()
		}
		switch {
		case *size+growth > MaxSize || at < 0 && len(set) == maxMembers:
			dropped++
			continue
		case at < 0:
			set = append(set, attribute.Pair{Key: strings.Clone(pair.Key), Value: attribute.Clone(pair.Value)})
		default:
			set[at].Value = attribute.Clone(pair.Value)
		}
		*size += growth
	}
	return set, dropped
}

// cut ends a span that is still open at a time of the receiver's clock.
func (s *span) cut(reason string, now instant) {
	s.End = max(s.End, s.Start+max(now, s.opened)-s.opened)
	s.Attributes = s.Attributes.Put("mqtt2otel.incomplete", value.NewText(reason))
}

func (s *span) markTimedOut() {
	s.Status = ptrace.StatusCodeError
	s.Attributes = s.Attributes.Put("error.type", value.NewText(cutByTimeout))
}

// finished returns the span, widened over its events.
func (s *span) finished() *telemetry.Span {
	for _, event := range s.Events {
		s.Start = min(s.Start, event.Time)
		s.End = max(s.End, event.Time)
	}
	return &s.Span
}
