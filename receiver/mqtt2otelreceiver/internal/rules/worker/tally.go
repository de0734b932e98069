package worker

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// loneObjectAdvice is for a device that sends a list for several readings, but a lone object for one.
const loneObjectAdvice = "for_each walked the members of one object; if that object is itself the element, wrap the expression in AsList"

// subject is what fails and is blocked as one: a rule, an item, or a flattened leaf.
type subject struct {
	state.Subject
	isLeaf bool

	// The rest is for the message at hand. Only the tally writes it.
	admitted, succeeded bool
	failures            int
	first               *failure
}

// leafKey names a leaf by its item and the hash of its name.
type leafKey struct {
	item *subject
	name uint64
}

// tally notes how one rule fares on one message. At the end it alone decides what is blocked or deactivated.
type tally struct {
	settings *Settings
	rule     *rule
	message  *message.Message
	topic    blocking.Name
	at       position

	// elements counts those of for_each. Without for_each, the payload is the one element.
	elements int
	// walkedMap is true if for_each took the members of a map for its elements.
	walkedMap bool
	leaves    map[leafKey]*subject
	leafOrder []*subject
}

// position says what a rule is working on.
type position struct {
	leaf blocking.Name
	// element and order are for Explain.
	element string
	order   int
}

func (t *tally) begin(rule *rule) {
	t.rule = rule
	t.at = position{}
	t.elements = 0
	t.walkedMap = false
	if t.leafOrder != nil {
		t.leaves = nil
		t.leafOrder = nil
	}
	rule.stats.Messages.Add(1)
	rule.stats.LastMessage.Store(t.message.Received.UnixNano())
	if t.explaining() {
		t.explain(rule.whole(), Step{ReadsBytes: rule.ReadsBytes})
	}
}

// admit starts a subject's count, and reports whether it is to run.
func (t *tally) admit(s *subject) bool {
	s.succeeded = false
	s.failures = 0
	s.first = nil
	s.admitted = s.Blocks.Admits(t.topic.Hash, &t.message.Received)
	switch {
	case s.admitted:
	case s.Blocks.IsDeactivated():
		t.skip(s, outcome.SkipDeactivated, nil)
	default:
		t.skip(s, outcome.SkipBlocked, nil)
	}
	return s.admitted
}

// leaf returns the subject of the leaf at hand. Only leaves that have failed get one, so that healthy ones cost nothing.
func (t *tally) leaf(item *subject) *subject {
	key := leafKey{item, t.at.leaf.Hash}
	if s := t.leaves[key]; s != nil {
		return s
	}
	s := &subject{Subject: state.Subject{Stats: item.Stats, Blocks: item.Blocks.Leaf(t.at.leaf)}, isLeaf: true}
	t.admit(s)
	if t.leaves == nil {
		t.leaves = map[leafKey]*subject{}
	}
	t.leaves[key] = s
	t.leafOrder = append(t.leafOrder, s)
	return s
}

// ranCleanly reports whether an item, or its leaf with the given hash, was evaluated in full for this message.
func (t *tally) ranCleanly(item *subject, leaf string) bool {
	isClean := func(s *subject) bool { return s == nil || s.admitted && s.failures == 0 }
	return isClean(t.rule.whole()) && isClean(item) && isClean(t.leaves[leafKey{item, blocking.NameOf(leaf).Hash}])
}

// works records a success that may give nothing.
func (*tally) works(s *subject) { s.succeeded = true }

// gavePoint records a success that has given a point.
func (*tally) gavePoint(s *subject) {
	s.succeeded = true
	// A load costs far less than a store, and this runs for every point.
	if !s.Stats.GavePoint.Load() {
		s.Stats.GavePoint.Store(true)
	}
}

// fail counts a failure, which may be nil, against a subject. A failure that ends the rule is returned instead.
func (t *tally) fail(s *subject, f *failure) *failure {
	if f == nil || f.EndsRule {
		return f
	}
	t.count(s, f)
	return nil
}

// result records a success if f is nil, and is fail otherwise.
func (t *tally) result(s *subject, f *failure) *failure {
	if f == nil {
		s.succeeded = true
	}
	return t.fail(s, f)
}

// element notes how one element went for the rule.
func (t *tally) element(f *failure) *failure {
	t.elements++
	return t.result(t.rule.whole(), f)
}

func (t *tally) count(s *subject, f *failure) {
	s.Stats.Failures[f.Cause].Add(1)
	s.failures++
	if s.first == nil {
		s.first = f
	}
	t.explain(s, Step{Failure: f})
}

// skip counts something that gave nothing, and that says nothing of whether the subject works.
// excused is the failure that it would have been, or nil.
func (t *tally) skip(s *subject, reason outcome.Reason, excused *failure) {
	t.rule.stats.Skipped[reason].Add(1)
	if t.explaining() {
		t.explain(s, Step{Skip: reason, Failure: excused})
	}
}

// pass is a skip that shows that the subject works.
func (t *tally) pass(s *subject, reason outcome.Reason, excused *failure) {
	s.succeeded = true
	t.skip(s, reason, excused)
}

// drop is a skip that loses data at a limit, which the operator must hear of.
func (t *tally) drop(s *subject, reason outcome.Reason) {
	t.skip(s, reason, nil)
	if observer := t.settings.Observer; observer != nil {
		observer.Dropped(t.place(s), reason)
	}
}

// report counts and tells a failure for a rule that did not run. It blocks nothing.
func (t *tally) report(r *rule, f *failure) {
	stats := r.whole().Stats
	stats.Failures[f.Cause].Add(1)
	place := Place{Message: t.message, Policy: &r.Policy, Rule: r.Name}
	if observer := t.settings.Observer; observer != nil {
		observer.Settled(place, Verdict{Failure: f, Gauges: &stats.Gauges})
	}
	if t.explaining() {
		t.settings.Explain(Step{Place: place, Failure: f})
	}
}

// finish settles a rule that ran to its end, with its items and leaves.
func (t *tally) finish() {
	t.at = position{order: t.at.order}
	for i := range t.rule.subjects {
		t.settle(&t.rule.subjects[i])
	}
	for _, s := range t.leafOrder {
		t.settle(s)
	}
}

// abort settles a rule that a failure has ended. What its items did before does not count.
func (t *tally) abort(f *failure) {
	s := t.rule.whole()
	t.at = position{order: t.at.order}
	if f.Cause == outcome.CauseDecode && t.rule.DecodeIsOptional {
		t.skip(s, outcome.SkipMismatch, f)
		return
	}
	t.elements = 0
	t.walkedMap = false
	s.succeeded = false
	s.first = nil
	t.count(s, f)
	t.settle(s)
}

// settle turns a subject's count into its state. A subject fails on a topic only if it failed for every element.
func (t *tally) settle(s *subject) {
	change := blocking.Unchanged
	switch {
	case s.succeeded:
		change = s.Blocks.Succeed(t.topic.Hash)
	case s.failures > 0 && s.failures >= t.elements:
		change = t.block(s)
	}
	if change == blocking.Unchanged && s.first == nil {
		return
	}
	if observer := t.settings.Observer; observer != nil {
		observer.Settled(t.place(s), Verdict{
			Failure:       s.first,
			Change:        change,
			BlockedTopics: s.Blocks.BlockedTopics(),
			Gauges:        &s.Stats.Gauges,
		})
	}
	// The failure may quote the payload, and would keep it in memory.
	s.first = nil
}

func (t *tally) block(s *subject) blocking.Change {
	f := s.first
	if t.walkedMap {
		f.Summary += "; " + loneObjectAdvice
		t.explain(s, Step{Advice: loneObjectAdvice})
	}
	return s.Blocks.Fail(blocking.Failure{
		Topic:    t.topic,
		Arrival:  t.message.Received,
		Retained: t.message.Retained,
		Why:      blocking.Why{Cause: f.Cause.String(), Key: f.Key, Reason: f.Summary, Detail: f.Detail},
	})
}

func (t *tally) place(s *subject) Place {
	leaf := t.at.leaf
	if s.isLeaf {
		leaf = s.Blocks.LeafName()
	}
	return Place{Message: t.message, Policy: &t.rule.Policy, Rule: t.rule.Name, Item: s.Stats.Label, Leaf: leaf.Text}
}

func (t *tally) explaining() bool { return t.settings.Explain != nil }

func (t *tally) explain(s *subject, step Step) {
	if !t.explaining() {
		return
	}
	step.Place = t.place(s)
	step.Signal = t.rule.Signal
	step.Order = t.at.order
	step.Element = t.at.element
	t.at.order++
	t.settings.Explain(step)
}

// mark returns the position at hand, for output that is explained only once it is committed.
func (t *tally) mark() position {
	marked := t.at
	t.at.order++
	return marked
}
