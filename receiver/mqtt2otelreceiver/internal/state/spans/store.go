// Package spans puts spans together from the parts that messages give, in bounded memory.
// It has no clock but the times that it is given.
package spans

import (
	"slices"
	"sync/atomic"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/fairshare"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// Store holds the spans that are open or linger, and the parts that have come before their start.
type Store struct {
	// Orphaned, if set, is called with the name of a rule whose part has waited for its start in vain.
	Orphaned func(rule string)

	limit int
	send  func(*telemetry.Span)

	spans   map[Key]*entry
	waiting map[Key][]*entry
	// due and topics each hold all entries.
	due    deadlines
	topics fairshare.Table[*entry]
	serial uint64
	count  atomic.Int64

	unsaved  record.Changed[*entry]
	restored map[string]restoredEntry
}

// NewStore returns a Store of at most limit spans and parts, which hands each finished span to send.
func NewStore(limit int, send func(*telemetry.Span)) *Store {
	return &Store{limit: limit, send: send, spans: map[Key]*entry{}, waiting: map[Key][]*entry{}}
}

// Len returns the number of spans and waiting parts. It may be called from any goroutine.
func (s *Store) Len() int64 { return s.count.Load() }

// Find returns the IDs of a span in memory.
func (s *Store) Find(key Key) (telemetry.SpanContext, bool) {
	if e := s.spans[key]; e != nil {
		return e.span.SpanContext, true
	}
	return telemetry.SpanContext{}, false
}

// IsOpen reports whether a start would only add to a span.
func (s *Store) IsOpen(key Key) bool {
	e := s.spans[key]
	return e != nil && !e.span.hasEnded()
}

// Outcome is what became of a part.
type Outcome struct {
	// Waits is set if the part has come before its start, and Dropped if it may not wait.
	Waits, Dropped bool
	// Missing counts the parent and the links that are not in memory.
	Missing int
	// Whole is the span of a Whole part, for the caller to send.
	Whole *telemetry.Span
}

// Apply takes a part. A span that it ends stays until Expire, so that further rules can find it.
func (s *Store) Apply(p *Part) (outcome Outcome) {
	e := s.spans[p.Key]
	switch {
	case p.Role == Whole:
		whole := s.open(p, &outcome)
		whole.End += instant(p.Opening.Duration)
		outcome.Whole = whole.finished()
	case p.Role == Start && !s.IsOpen(p.Key):
		s.start(p, &outcome)
	case e != nil:
		s.extend(e, p, p.Arrival)
	case p.Rule.Linger > 0:
		outcome.Waits = true
		s.wait(p)
	default:
		outcome.Dropped = true
	}
	s.shrinkToLimit(p.Arrival)
	return outcome
}

// shrinkToLimit evicts the oldest entries of the topics that have the most.
func (s *Store) shrinkToLimit(now instant) {
	for len(s.due) > s.limit {
		s.close(s.topics.Largest().Oldest(), cutByEviction, now)
	}
}

func (s *Store) open(p *Part, outcome *Outcome) *span {
	opened := newSpan(p)
	parent := p.Opening.Remote
	if key := p.Opening.Parent; key != nil {
		if local, found := s.Find(*key); found {
			parent = local
		} else {
			outcome.Missing++
		}
	}
	opened.setParent(parent)
	for _, key := range p.Opening.Links {
		if target, found := s.Find(key); found {
			opened.addLink(target)
		} else {
			outcome.Missing++
		}
	}
	opened.apply(p)
	return opened
}

func (s *Store) start(p *Part, outcome *Outcome) {
	e := &entry{key: p.Key, rule: p.Rule, span: s.open(p, outcome), deadline: p.Arrival + instant(p.Rule.Timeout)}
	if ended := s.spans[p.Key]; ended != nil {
		s.close(ended, "", p.Arrival)
	}
	s.add(e, p.Topic)
	for _, early := range s.waiting[p.Key] {
		s.release(early)
		s.extend(e, early.part, p.Arrival)
	}
	delete(s.waiting, p.Key)
}

// extend adds a part to a span. The linger timer starts when the span completes.
// Further ends do not restart it, or they could delay the export forever.
func (s *Store) extend(e *entry, p *Part, now instant) {
	hadEnded := e.span.hasEnded()
	e.span.apply(p)
	s.unsaved.Note(e)
	switch {
	case e.span.hasEnded() == hadEnded:
	case hadEnded:
		// The part has raised end_count, so the span is open again.
		s.reschedule(e, e.span.opened+instant(e.rule.Timeout))
	default:
		s.reschedule(e, max(now, p.Arrival+instant(p.Rule.Linger)))
	}
}

func (s *Store) wait(p *Part) {
	kept := *p
	kept.Topic = ""
	kept.EventName = keptName(p.EventName)
	kept.Attributes, kept.dropped = merge(nil, p.Attributes, new(int))
	e := &entry{key: p.Key, rule: p.Rule, part: &kept, deadline: p.Arrival + instant(p.Rule.Linger)}
	s.add(e, p.Topic)
}

// Expire sends the spans that have timed out or lingered enough, and drops the parts that have waited enough.
func (s *Store) Expire(now instant) {
	for len(s.due) > 0 && s.due[0].deadline <= now {
		s.close(s.due[0], cutByTimeout, s.due[0].deadline)
	}
}

// Drain empties the store for a shutdown.
func (s *Store) Drain(now instant) {
	s.Expire(now)
	for len(s.due) > 0 {
		s.close(s.due[0], cutByShutdown, now)
	}
}

// close removes an entry. A span that has not ended is cut for the reason.
func (s *Store) close(e *entry, reason string, now instant) {
	s.release(e)
	if e.span == nil {
		s.dropWaiting(e)
		return
	}
	delete(s.spans, e.key)
	if !e.span.hasEnded() {
		e.span.cut(reason, now)
		switch {
		case reason != cutByTimeout:
		case e.rule.OnTimeout == Drop:
			return
		case e.rule.OnTimeout == MarkError:
			e.span.markTimedOut()
		}
	}
	s.send(e.span.finished())
}

func (s *Store) dropWaiting(e *entry) {
	if s.Orphaned != nil {
		s.Orphaned(e.rule.Name)
	}
	parts := s.waiting[e.key]
	if len(parts) == 1 {
		delete(s.waiting, e.key)
		return
	}
	at := slices.Index(parts, e)
	s.waiting[e.key] = slices.Delete(parts, at, at+1)
}
