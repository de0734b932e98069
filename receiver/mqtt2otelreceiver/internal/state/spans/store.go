// Package spans puts spans together from the parts that messages give, in bounded memory.
// It has no clock but the times that it is given.
package spans

import (
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// Store holds the spans that are open or linger, and the parts that have come before their start.
type Store struct {
	limit int
	send  func(*output.Span)
	seed  maphash.Seed

	spans   map[Key]*entry
	waiting map[Key][]*entry
	ledger  ledger
	count   atomic.Int64
}

// NewStore returns a Store of at most limit spans and parts, which hands each finished span to send.
func NewStore(limit int, send func(*output.Span)) *Store {
	return &Store{
		limit: limit, send: send, seed: maphash.MakeSeed(),
		spans: map[Key]*entry{}, waiting: map[Key][]*entry{}, ledger: ledger{holders: map[uint64]*holder{}},
	}
}

// Len returns the number of spans and waiting parts. It may be called from any goroutine.
func (s *Store) Len() int64 { return s.count.Load() }

// KeyOf returns the key of a text in a group.
func (s *Store) KeyOf(group, text string) Key {
	return Key(maphash.Comparable(s.seed, [2]string{group, text}))
}

// Find returns the IDs of a span in memory.
func (s *Store) Find(key Key) (output.SpanContext, bool) {
	if e := s.spans[key]; e != nil {
		return e.span.SpanContext, true
	}
	return output.SpanContext{}, false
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
	Whole *output.Span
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
	for len(s.ledger.byDeadline) > s.limit {
		s.close(s.ledger.victim(), cutByEviction, p.Arrival)
	}
	s.count.Store(int64(len(s.ledger.byDeadline)))
	return outcome
}

func (s *Store) open(p *Part, outcome *Outcome) *span {
	opened := newSpan(p)
	if p.Opening.Parent == nil {
		opened.setParent(p.Opening.Remote)
	} else if parent, found := s.Find(*p.Opening.Parent); found {
		opened.setParent(parent)
	} else {
		opened.setParent(p.Opening.Remote)
		outcome.Missing++
	}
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
	s.spans[p.Key] = e
	s.ledger.add(e, p.Topic)
	for _, early := range s.waiting[p.Key] {
		s.ledger.remove(early)
		s.extend(e, early.part, p.Arrival)
	}
	delete(s.waiting, p.Key)
}

// extend lets only the end that completes a span start the wait, so that ends without end cannot hold it back.
func (s *Store) extend(e *entry, p *Part, now instant) {
	hadEnded := e.span.hasEnded()
	switch e.span.apply(p); {
	case e.span.hasEnded() == hadEnded:
	case hadEnded:
		s.ledger.reschedule(e, e.span.opened+instant(e.rule.Timeout))
	default:
		s.ledger.reschedule(e, max(now, p.Arrival+instant(p.Rule.Linger)))
	}
}

func (s *Store) wait(p *Part) {
	kept := *p
	kept.EventName = keptName(p.EventName)
	kept.Attributes, kept.dropped = merge(nil, p.Attributes, new(int))
	e := &entry{key: p.Key, rule: p.Rule, part: &kept, deadline: p.Arrival + instant(p.Rule.Linger)}
	s.waiting[p.Key] = append(s.waiting[p.Key], e)
	s.ledger.add(e, p.Topic)
}

// Expire sends the spans that have timed out or lingered enough, and drops the parts that have waited enough.
func (s *Store) Expire(now instant) {
	for due := &s.ledger.byDeadline; len(*due) > 0 && (*due)[0].deadline <= now; {
		s.close((*due)[0], cutByTimeout, (*due)[0].deadline)
	}
}

// Drain empties the store for a shutdown.
func (s *Store) Drain(now instant) {
	for s.Expire(now); len(s.ledger.byDeadline) > 0; {
		s.close(s.ledger.byDeadline[0], cutByShutdown, now)
	}
}

// close removes an entry. A span that has not ended is cut for the reason.
func (s *Store) close(e *entry, reason string, now instant) {
	s.ledger.remove(e)
	s.count.Store(int64(len(s.ledger.byDeadline)))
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
	e.rule.Orphaned()
	others := s.waiting[e.key]
	at := slices.Index(others, e)
	if s.waiting[e.key] = slices.Delete(others, at, at+1); len(others) == 1 {
		delete(s.waiting, e.key)
	}
}
