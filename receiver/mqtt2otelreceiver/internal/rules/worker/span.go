package worker

import (
	"errors"
	"math"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// spanEmitter gives a whole span for each element or, with a key, the parts of spans.
type spanEmitter struct {
	itemless
	*program.Trace
	opener opener

	staged []stagedPart
	// open says, for the keys of what is staged, whether the span will be open once that is committed.
	open map[spans.Key]bool
}

type stagedPart struct {
	spans.Part
	// text is that of the key.
	text string
	at   position
}

func newSpanEmitter(r *rule) *spanEmitter {
	return &spanEmitter{Trace: r.Trace, opener: newOpener(r)}
}

// countOrphan counts a part of a span that has waited for its start in vain. Its rule may be gone from the program.
func (w *Worker) countOrphan(name string) {
	if r := w.rulesByName[name]; r != nil {
		r.stats.Skipped[outcome.SkipNoSpan].Add(1)
	}
}

// meanings returns the meaning of each condition that holds.
func meanings[T any](r *run, conditions []program.Condition[T]) (found []T, failed *failure) {
	for _, c := range conditions {
		holds, err := c.Eval(&r.env)
		if err != nil {
			return nil, r.failure(c.Key, err)
		}
		if holds {
			found = append(found, c.Meaning)
		}
	}
	return found, nil
}

func (s *spanEmitter) stage(r *run) *failure {
	p := stagedPart{Part: spans.Part{Rule: &s.Options, Topic: r.tally.topic.Text, Arrival: r.arrival.Time}}
	roles, failed := s.readRoles(r, &p)
	if len(roles) == 0 {
		return failed
	}
	var f frame
	if failed := s.readCommon(r, &p.Part, &f); failed != nil {
		return failed
	}
	for _, role := range roles {
		p.Role = role
		p.Opening = nil
		if failed := s.readRole(r, &p.Part, &f); failed != nil {
			return failed
		}
		p.at = r.tally.mark()
		s.staged = append(s.staged, p)
		// The store compares each attribute with those that the span has.
		attributes := weighSet(p.Attributes)
		each := weight{size: min(attributes.size, spans.MaxSize), work: spanCost + 2*attributes.work + attributes.size}
		if failed := r.reserve(1, each); failed != nil {
			return failed
		}
	}
	return nil
}

// readRoles returns what the element is to its span, and gives p its key.
func (s *spanEmitter) readRoles(r *run, p *stagedPart) ([]spans.Role, *failure) {
	if s.Key == nil {
		return []spans.Role{spans.Whole}, nil
	}
	roles, failed := meanings(r, s.Roles)
	if failed != nil {
		return nil, failed
	}
	if len(roles) == 0 {
		r.tally.skip(r.rule.whole(), outcome.SkipNoPart, nil)
		return nil, nil
	}
	key, failed := r.require("span", s.Key)
	if failed != nil {
		return nil, failed
	}
	p.text = keyText(key)
	if p.text == "" {
		r.tally.skip(r.rule.whole(), outcome.SkipNoReading, nil)
		return nil, nil
	}
	p.Key = spans.KeyOf(s.Group, p.text)
	if failed := r.spend("span", len(p.text)); failed != nil {
		return nil, failed
	}
	return roles, nil
}

// keyText spells the key of a span. Null and empty text are no key, or all messages without one would share a span.
func keyText(key value.Value) string {
	if key.IsNil() {
		return ""
	}
	return key.Whole().Digits()
}

// readCommon reads what all the parts of one element share.
func (s *spanEmitter) readCommon(r *run, p *spans.Part, f *frame) *failure {
	statuses, failed := meanings(r, s.Statuses)
	if failed != nil {
		return failed
	}
	if len(statuses) > 0 {
		p.Status = statuses[0]
	}
	p.Attributes, failed = r.ruleAttributes()
	if failed != nil {
		return failed
	}
	// A span has room for fewer attributes than attributes_from can give, and drops the last.
	if len(r.rule.AttributesFrom) > 0 {
		p.Attributes = knownFirst(r, p.Attributes)
	}
	if failed := r.fillTime(f); failed != nil {
		return failed
	}
	p.Time = f.time
	return r.evaluatePart(s.EndCount, func(v value.Value) *failure { return setEndCount(r, p, v) })
}

func setEndCount(r *run, p *spans.Part, v value.Value) *failure {
	count, err := r.env.Separators.Number(v)
	count = count.Whole()
	if err == nil && !count.IsNil() && (count.Kind() != value.Int || count.Int() < 1) {
		err = errors.New("it must be a whole number from 1")
	}
	if err != nil {
		return newFailure(outcome.CauseNotNumeric, "end_count", err)
	}
	p.EndCount = int(min(count.Int(), math.MaxInt32))
	return nil
}

func knownFirst(r *run, attributes attribute.Set) attribute.Set {
	set := r.newSet(r.known, len(attributes))
	for _, pair := range attributes {
		set = set.Put(pair.Key, pair.Value)
	}
	return set
}

func (s *spanEmitter) readRole(r *run, p *spans.Part, f *frame) (failed *failure) {
	switch p.Role {
	case spans.Whole:
		return s.readWhole(r, p, f)
	case spans.Event:
		p.EventName = r.rule.Name
		return r.evaluatePart(s.EventName, setText(&p.EventName))
	case spans.Start:
		isOpen, isStaged := s.open[p.Key]
		if !isStaged {
			isOpen = r.state.Spans.IsOpen(p.Key)
		}
		p.Opening, failed = s.opener.open(r, p, isOpen)
	}
	if s.open == nil {
		s.open = map[spans.Key]bool{}
	}
	s.open[p.Key] = p.Role == spans.Start
	return failed
}

func (s *spanEmitter) readWhole(r *run, p *spans.Part, f *frame) *failure {
	duration, failed := s.readDuration(r)
	if failed != nil {
		return failed
	}
	p.Opening, failed = s.opener.open(r, p, false)
	if failed != nil {
		return failed
	}
	p.Opening.Duration = duration
	if !f.ownTime {
		// A device reports work once it is done, so the arrival is the span's end.
		p.Time -= min(p.Time, pcommon.Timestamp(duration))
	}
	return nil
}

func (s *spanEmitter) readDuration(r *run) (time.Duration, *failure) {
	const longest = 50 * 365 * 24 * time.Hour
	if s.Duration == nil {
		return 0, nil
	}
	v, failed := r.require("duration", s.Duration)
	if failed == nil {
		failed = r.spend("duration", v.Len())
	}
	if failed != nil {
		return 0, failed
	}
	seconds, err := r.env.Separators.Number(v)
	if err != nil {
		written, parseErr := time.ParseDuration(v.Raw())
		if parseErr != nil {
			return 0, r.charged(newFailure(outcome.CauseNotNumeric, "duration", err))
		}
		seconds = value.NewDouble(written.Seconds())
	}
	switch {
	case seconds.Float() < 0:
		return 0, r.charged(newFailure(outcome.CauseNegative, "duration", nil))
	case seconds.Float() > longest.Seconds():
		return 0, r.charged(fixedFailure(outcome.CauseLimit, "duration", "the duration is over 50 years; it must be in seconds"))
	}
	return time.Duration(math.Round(seconds.Float() * float64(time.Second))), nil
}

func (s *spanEmitter) commit(r *run) {
	t, whole := &r.tally, r.rule.whole()
	for i := range s.staged {
		p := &s.staged[i]
		t.at = p.at
		applied := r.state.Spans.Apply(&p.Part)
		switch {
		case applied.Dropped:
			t.skip(whole, outcome.SkipNoSpan, nil)
		case applied.Whole != nil:
			r.state.Output.Spans.Add(applied.Whole)
			t.explain(whole, Step{Gave: 1, Span: applied.Whole})
		case t.explaining():
			t.explain(whole, Step{Part: &PartStep{Part: &p.Part, Key: p.text, Waits: applied.Waits}})
		}
		for range applied.Missing {
			t.skip(whole, outcome.SkipNoSpan, nil)
		}
	}
}

func (s *spanEmitter) discard() {
	s.staged = emptied(s.staged)
	s.open = nil
}
