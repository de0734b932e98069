package engine

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// loneObjectAdvice is for a device that sends a list of several, but a lone object for one.
const loneObjectAdvice = "for_each walked the members of one object; if that object is itself the element, wrap the expression in AsList"

// subject is what fails and is blocked as one: a rule, an item, or a flattened leaf.
type subject struct {
	stats *ItemStats
	state *blocking.Subject
	// item is set for a leaf.
	item *subject

	// The rest is for the message at hand. Only the tally writes it.
	admitted, succeeded bool
	failures            int
	first               *Failure
}

// subjectKey names a subject, or one of its leaves by the hash of the leaf's name.
type subjectKey struct {
	subject *subject
	leaf    uint64
}

func (s *subject) key() subjectKey {
	if s.item != nil {
		return subjectKey{s.item, s.state.LeafName().Hash}
	}
	return subjectKey{subject: s}
}

// tally notes how one rule fares on one message, and decides what its failures mean.
type tally struct {
	settings *Settings
	rule     *rule
	message  *message.Message
	topic    blocking.Name
	at       position

	// elements counts those of for_each. Without for_each, the payload is the one element.
	elements int
	// walkedMap is set if for_each took the members of a map for its elements.
	walkedMap bool
	leaves    map[subjectKey]*subject
	leafOrder []*subject
	// blocked and deactivated list the subjects that this message has cut off.
	blocked, deactivated []*subject
}

// position says what a rule is working on.
type position struct {
	leaf blocking.Name
	// element and order are for Explain.
	element string
	order   int
}

func (t *tally) begin(rule *rule) {
	t.rule, t.at, t.elements, t.walkedMap, t.blocked, t.deactivated = rule, position{}, 0, false, nil, nil
	if t.leafOrder != nil {
		t.leaves, t.leafOrder = nil, nil
	}
	rule.stats.Messages.Add(1)
	rule.stats.LastMessage.Store(t.message.Received.UnixNano())
	t.explain(rule.subject, Step{ReadsBytes: rule.isBinary})
}

// admit starts a subject's count, and reports whether it is to run.
func (t *tally) admit(s *subject) bool {
	s.succeeded, s.failures, s.first = false, 0, nil
	if s.admitted = s.state.Admits(t.topic.Hash, &t.message.Received); s.admitted {
		return true
	}
	if s.state.IsDeactivated() {
		t.skip(s, SkipDeactivated, nil)
	} else {
		t.skip(s, SkipBlocked, nil)
	}
	return false
}

// leaf returns the subject of the leaf at hand. Only leaves that have failed get one, so that healthy ones cost nothing.
func (t *tally) leaf(item *subject) *subject {
	key := subjectKey{item, t.at.leaf.Hash}
	s := t.leaves[key]
	if s == nil {
		if t.leaves == nil {
			t.leaves = map[subjectKey]*subject{}
		}
		s = &subject{stats: item.stats, state: item.state.Leaf(t.at.leaf), item: item}
		t.admit(s)
		t.leaves[key], t.leafOrder = s, append(t.leafOrder, s)
	}
	return s
}

func (*tally) succeed(s *subject) { s.succeeded = true }

// fail counts a failure, which may be nil, against a subject. It hands back one that ends the rule, which is the rule's.
func (t *tally) fail(s *subject, failure *Failure) *Failure {
	if failure == nil || failure.endsRule {
		return failure
	}
	t.count(s, failure)
	return nil
}

// result is fail for a subject that has succeeded if there is no failure.
func (t *tally) result(s *subject, failure *Failure) *Failure {
	s.succeeded = s.succeeded || failure == nil
	return t.fail(s, failure)
}

// element notes how one element went for the rule.
func (t *tally) element(failure *Failure) *Failure {
	t.elements++
	return t.result(t.rule.subject, failure)
}

func (t *tally) count(s *subject, failure *Failure) {
	s.stats.Failures[failure.Cause].Add(1)
	if s.failures++; s.first == nil {
		s.first = failure
	}
	t.explain(s, Step{Failure: failure})
}

// skip counts something that gave nothing, and that says nothing of whether the subject works.
func (t *tally) skip(s *subject, reason Reason, excused *Failure) {
	t.rule.stats.Skipped[reason].Add(1)
	if t.explaining() {
		t.explain(s, Step{Skipped: true, Reason: reason, Failure: excused})
	}
}

// pass is skip for a subject that has worked as it should.
func (t *tally) pass(s *subject, reason Reason, excused *Failure) {
	s.succeeded = true
	t.skip(s, reason, excused)
}

// finish settles a rule that ran to its end, with its items and leaves.
func (t *tally) finish() {
	t.at.leaf, t.at.element = blocking.Name{}, ""
	t.settle(t.rule.subject)
	for _, s := range t.rule.subjects {
		t.settle(s)
	}
	for _, s := range t.leafOrder {
		t.settle(s)
	}
}

// abort settles a rule that a failure has ended. What its items did before does not count.
func (t *tally) abort(failure *Failure) {
	s := t.rule.subject
	t.at.leaf, t.at.element = blocking.Name{}, ""
	if failure.Cause == CauseDecode && t.rule.decodeIsOptional {
		t.skip(s, SkipMismatch, failure)
		return
	}
	t.elements, t.walkedMap, s.succeeded, s.first = 0, false, false, nil
	t.count(s, failure)
	t.settle(s)
}

// settle turns a subject's count into its state. It fails on a topic only if it failed for every element.
func (t *tally) settle(s *subject) {
	change := blocking.Unchanged
	switch {
	case s.succeeded:
		change = s.state.Succeed(t.topic.Hash)
	case s.failures > 0 && s.failures >= t.elements:
		change = t.block(s)
	}
	if observer := t.settings.Observer; observer != nil && (change != blocking.Unchanged || s.first != nil) {
		observer.Settled(t.place(s), Verdict{
			Failure: s.first, Change: change, BlockedTopics: s.state.BlockedTopics(), Gauges: &s.stats.Gauges,
		})
	}
	// A failure may quote the payload.
	s.first = nil
}

func (t *tally) block(s *subject) blocking.Change {
	if t.walkedMap {
		s.first.Summary += "; " + loneObjectAdvice
		t.explain(s, Step{Advice: loneObjectAdvice})
	}
	why := blocking.Why{Cause: s.first.Cause.String(), Key: s.first.Key, Reason: s.first.Summary, Detail: s.first.Detail}
	change := s.state.Fail(t.topic, t.message.Received, why)
	switch change {
	case blocking.Blocked:
		t.blocked = append(t.blocked, s)
	case blocking.Deactivated:
		t.deactivated = append(t.deactivated, s)
	default:
	}
	return change
}

func (t *tally) place(s *subject) Place {
	leaf := t.at.leaf
	if s.item != nil {
		leaf = s.state.LeafName()
	}
	return Place{Message: t.message, Policy: &t.rule.stats.Policy, Rule: t.rule.name, Item: s.stats.Label, Leaf: leaf.Text}
}

func (t *tally) explaining() bool { return t.settings.Explain != nil }

func (t *tally) explain(s *subject, step Step) {
	if t.explaining() {
		step.Place, step.Signal, step.Order, step.Element = t.place(s), t.rule.stats.Signal, t.at.order, t.at.element
		t.at.order++
		t.settings.Explain(step)
	}
}

// mark returns the position at hand, for output that is explained only once it is committed.
func (t *tally) mark() position {
	t.at.order++
	return position{leaf: t.at.leaf, element: t.at.element, order: t.at.order - 1}
}
