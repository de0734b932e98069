package engine

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/blocking"
)

// unit is what fails and is blocked as one: a rule, an item, or a flattened leaf.
type unit struct {
	stats   *ItemStats
	subject *blocking.Subject
	leaf    string

	// The tally for the message at hand.
	admitted  bool
	succeeded bool
	failures  int
	first     *Failure
}

type leafKey struct {
	item *unit
	name string
}

// admit starts the unit's tally, and reports whether it is to run.
func (r *run) admit(u *unit) bool {
	u.succeeded, u.failures, u.first = false, 0, nil
	if u.admitted = u.subject.Admits(r.env.Message.Topic, r.env.Message.Received); u.admitted {
		return true
	}
	if u.subject.IsDeactivated() {
		r.skip(u, SkipDeactivated, nil)
	} else {
		r.skip(u, SkipBlocked, nil)
	}
	return false
}

// leafUnit returns the unit of a leaf. Only leaves that have failed get one, so that healthy ones cost nothing.
func (r *run) leafUnit(item *unit, name string) *unit {
	key := leafKey{item, name}
	u := r.leaves[key]
	if u == nil {
		u = &unit{stats: item.stats, subject: item.subject.Leaf(name), leaf: name}
		r.admit(u)
		r.leaves[key] = u
		r.leafOrder = append(r.leafOrder, u)
	}
	return u
}

// charge counts a failure against a unit. It hands back one that ends the rule, which is the rule's.
func (r *run) charge(u *unit, failure *Failure) *Failure {
	if failure != nil && !failure.endsRule {
		r.count(u, failure)
		return nil
	}
	return failure
}

func (r *run) count(u *unit, failure *Failure) {
	u.stats.Failures[failure.Cause].Add(1)
	if u.failures++; u.first == nil {
		u.first = failure
	}
	r.trace(u, Step{Failure: failure})
}

func (r *run) skip(u *unit, reason Reason, excused *Failure) {
	r.rule.stats.Skipped[reason].Add(1)
	if r.tracing() {
		r.trace(u, Step{Skipped: true, Reason: reason, Failure: excused})
	}
}

// settle turns a unit's tally into its state. It fails on a topic only if it failed for every element.
func (r *run) settle(u *unit) {
	msg := r.env.Message
	change := blocking.Unchanged
	switch {
	case u.failures > 0 && u.failures >= r.elements && !u.succeeded:
		change = u.subject.Fail(msg.Topic, msg.Received)
	case u.succeeded:
		change = u.subject.Succeed(msg.Topic)
	}
	if observer := r.engine.settings.Observer; observer != nil && (change != blocking.Unchanged || u.first != nil) {
		observer.Settled(r.place(u), Verdict{
			Failure: u.first, Change: change, BlockedTopics: u.subject.BlockedTopics(), Gauges: &u.stats.Gauges,
		})
	}
}

func (r *run) place(u *unit) Place {
	leaf := u.leaf
	if leaf == "" {
		leaf = r.at.leaf
	}
	return Place{Message: r.env.Message, Policy: &r.rule.policy, Rule: r.rule.name, Item: u.stats.Label, Leaf: leaf}
}

func (r *run) tracing() bool { return r.engine.settings.Trace != nil }

func (r *run) trace(u *unit, step Step) {
	if r.tracing() {
		step.Place, step.Order, step.Element = r.place(u), r.at.order, r.at.element
		r.at.order++
		r.engine.settings.Trace(step)
	}
}
