package engine

import (
	"errors"
	"math"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// spanCost is what a part costs the store, in units of the budget, beside its attributes.
const spanCost = 500

// spanEmitter gives a whole span for each element or, with a key, the parts of spans.
type spanEmitter struct {
	itemless
	group string
	// key is nil for whole spans.
	key *expr.Expression
	// roles holds the conditions start, event and end, and statuses error and ok.
	roles               []condition[spans.Role]
	statuses            []condition[ptrace.StatusCode]
	duration            *expr.Expression
	eventName, endCount part
	opener              opener
	options             spans.Rule

	store   *spans.Store
	journal *output.Spans
	staged  []stagedPart
	// open says, for the keys of what is staged, whether the span will be open.
	open map[spans.Key]bool
}

// condition is one that is set, with what it means if it holds.
type condition[T any] struct {
	*expr.Condition
	key     string
	meaning T
}

// meanings appends the meaning of each condition that holds.
func meanings[T any](r *run, conditions []condition[T], found []T) ([]T, *Failure) {
	for _, c := range conditions {
		if holds, err := c.Eval(&r.env); err != nil {
			return nil, r.failure(c.key, err)
		} else if holds {
			found = append(found, c.meaning)
		}
	}
	return found, nil
}

type stagedPart struct {
	spans.Part
	// text is that of the key.
	text string
	at   position
}

func (s *spanEmitter) stage(r *run) *Failure {
	p := stagedPart{Part: spans.Part{Rule: &s.options, Topic: r.tally.topic.Hash, Arrival: r.arrival.Time}}
	roles, failure := s.readRoles(r, &p)
	if len(roles) == 0 {
		return failure
	}
	var f frame
	if failure := s.readCommon(r, &p.Part, &f); failure != nil {
		return failure
	}
	for _, role := range roles {
		p.Role, p.Opening = role, nil
		if failure := s.readRole(r, &p.Part, &f); failure != nil {
			return failure
		}
		p.at = r.tally.mark()
		s.staged = append(s.staged, p)
		// The store compares each attribute with those that the span has.
		attributes := weighSet(p.Attributes)
		if failure := r.reserve(1, weight{min(attributes.size, spans.MaxSize), spanCost + 2*attributes.work + attributes.size}); failure != nil {
			return failure
		}
	}
	return nil
}

// readRoles returns what the element is to its span, and gives p its key.
func (s *spanEmitter) readRoles(r *run, p *stagedPart) ([]spans.Role, *Failure) {
	if s.key == nil {
		return []spans.Role{spans.Whole}, nil
	}
	roles, failure := meanings(r, s.roles, nil)
	if len(roles) == 0 {
		if failure == nil {
			r.tally.skip(r.rule.subject, SkipNoPart, nil)
		}
		return nil, failure
	}
	key, failure := r.require("span", s.key)
	if failure != nil {
		return nil, failure
	}
	if p.text = keyText(key); p.text == "" {
		r.tally.skip(r.rule.subject, SkipNoReading, nil)
		return nil, nil
	}
	p.Key = s.store.KeyOf(s.group, p.text)
	if failure := r.spend("span", len(p.text)); failure != nil {
		return nil, failure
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
func (s *spanEmitter) readCommon(r *run, p *spans.Part, f *frame) *Failure {
	statuses, failure := meanings(r, s.statuses, nil)
	if failure != nil {
		return failure
	} else if len(statuses) > 0 {
		p.Status = statuses[0]
	}
	if p.Attributes, failure = r.ruleAttributes(); failure != nil {
		return failure
	}
	// A span has room for fewer attributes than attributes_from can give, and drops the last.
	if len(r.rule.attributesFrom) > 0 {
		p.Attributes = knownFirst(r, p.Attributes)
	}
	if failure := r.eventTime(f); failure != nil {
		return failure
	}
	p.Time = f.time
	return s.endCount.evaluate(r, func(v value.Value) *Failure {
		count, err := r.env.Separators.Number(v)
		if count = count.Whole(); err == nil && !count.IsNil() && (count.Kind() != value.Int || count.Int() < 1) {
			err = errors.New("it must be a whole number from 1")
		}
		if err != nil {
			return newFailure(CauseNotNumeric, "end_count", err)
		}
		p.EndCount = int(min(count.Int(), math.MaxInt32))
		return nil
	})
}

func knownFirst(r *run, attributes attribute.Set) attribute.Set {
	set := r.newSet(r.known, len(attributes))
	for _, pair := range attributes {
		set = set.Put(pair.Key, pair.Value)
	}
	return set
}

func (s *spanEmitter) readRole(r *run, p *spans.Part, f *frame) (failure *Failure) {
	switch p.Role {
	case spans.Whole:
		return s.readWhole(r, p, f)
	case spans.Event:
		p.EventName = r.rule.name
		return s.eventName.evaluate(r, setText(&p.EventName))
	case spans.Start:
		isOpen, isStaged := s.open[p.Key]
		p.Opening, failure = s.opener.open(r, p, isOpen || !isStaged && s.store.IsOpen(p.Key))
	}
	if s.open == nil {
		s.open = map[spans.Key]bool{}
	}
	s.open[p.Key] = p.Role == spans.Start
	return failure
}

func (s *spanEmitter) readWhole(r *run, p *spans.Part, f *frame) *Failure {
	duration, failure := s.readDuration(r)
	if failure != nil {
		return failure
	}
	if p.Opening, failure = s.opener.open(r, p, false); failure != nil {
		return failure
	}
	if p.Opening.Duration = duration; !f.ownTime {
		p.Time -= min(p.Time, pcommon.Timestamp(duration))
	}
	return nil
}

func (s *spanEmitter) readDuration(r *run) (time.Duration, *Failure) {
	const longest = 50 * 365 * 24 * time.Hour
	if s.duration == nil {
		return 0, nil
	}
	v, failure := r.require("duration", s.duration)
	if failure == nil {
		failure = r.spend("duration", v.Len())
	}
	if failure != nil {
		return 0, failure
	}
	seconds, err := r.env.Separators.Number(v)
	if written, parseErr := time.ParseDuration(v.Raw()); err != nil && parseErr == nil {
		seconds, err = value.NewDouble(written.Seconds()), nil
	}
	switch {
	case err != nil:
		return 0, r.paid(newFailure(CauseNotNumeric, "duration", err))
	case seconds.Float() < 0:
		return 0, r.paid(newFailure(CauseNegative, "duration", nil))
	case seconds.Float() > longest.Seconds():
		return 0, r.paid(fixedFailure(CauseLimit, "duration", "the duration is over 50 years; it must be in seconds"))
	}
	return time.Duration(math.Round(seconds.Float() * float64(time.Second))), nil
}

func (s *spanEmitter) commit(r *run) {
	t, rule := &r.tally, r.rule.subject
	for i := range s.staged {
		p := &s.staged[i]
		t.at = p.at
		switch outcome := s.store.Apply(&p.Part); {
		case outcome.Dropped:
			t.skip(rule, SkipNoSpan, nil)
		case outcome.Whole != nil:
			s.journal.Add(outcome.Whole)
			t.explain(rule, Step{Gave: 1, Span: outcome.Whole})
			fallthrough
		default:
			if t.explaining() && outcome.Whole == nil {
				t.explain(rule, Step{Part: &PartStep{Part: &p.Part, Key: p.text, Waits: outcome.Waits}})
			}
			for range outcome.Missing {
				t.skip(rule, SkipNoSpan, nil)
			}
		}
	}
}

func (s *spanEmitter) discard() { s.staged, s.open = emptied(s.staged), nil }
