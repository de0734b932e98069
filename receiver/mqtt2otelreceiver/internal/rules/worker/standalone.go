package worker

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// This file has the work of a protocol that acts as one rule, and whose readings bring their own metrics.

// applyStandalone is apply for such a rule. To it, an empty payload is a message like any other.
func (r *run) applyStandalone(route *program.Route) {
	t, rule := &r.tally, r.rule
	if rule.catalog.message == nil {
		return
	}
	t.begin(rule)
	if note := rule.catalog.message.Note; note != "" {
		t.explain(rule.whole(), Step{Advice: note})
	}
	if t.admit(rule.whole()) && rule.emitter.admit(t) {
		r.evaluate(route)
	}
}

// walkPoints is for_each over what the protocol makes of the message.
func (r *run) walkPoints() *failure {
	t, c := &r.tally, r.rule.catalog
	var ended *failure
	gave := false
	c.points.Points(r.budget, func(p *protocol.Point) bool {
		gave = gave || p.Failure != nil || p.Value.Kind() != value.Absent
		ended = r.enterPoint(p)
		return ended == nil
	})
	if ended == nil && !gave && c.message.Note == "" {
		t.pass(r.rule.whole(), outcome.SkipNoReading, nil)
	}
	return ended
}

func (r *run) enterPoint(p *protocol.Point) *failure {
	t := &r.tally
	if failed := r.spend("for_each", stepCost); failed != nil {
		return failed
	}
	if p.Failure == nil && p.Value.Kind() != value.Absent {
		r.point = p
		r.known = r.newSet(p.Attributes, 0)
		return r.enter(expr.Element{Key: value.NewText(p.Label), Record: p.Entity})
	}
	// An entity of which the message says nothing counts too, so that one that fails does not block its topic for it.
	t.element(nil)
	if p.Failure == nil {
		return nil
	}
	return t.fail(&r.rule.subjects[r.rule.Items[0].Subject], r.charged(p.Failure))
}

// evaluatePoint stages the point at hand, after the item's overrides.
func (m *pointMaker) evaluatePoint(it *item) *failure {
	p := m.run.point
	d := m.newDraft(it)
	d.Metric.Name = p.Name
	d.Metric.Unit = p.Unit
	d.Metric.Monotonic = !p.MayFall
	d.Type = p.Type
	d.States = p.States
	d.Value = p.Value
	d.device = p.Device
	return m.shapePoint(it, it.subject)
}

// runDue runs the rules of the protocols on what is due at a time. At a shutdown, isLast is true.
func (w *Worker) runDue(now time.Time, isLast bool) {
	for _, c := range w.catalogs {
		if c.points == nil {
			continue
		}
		w.run.arrival.Time = pcommon.NewTimestampFromTime(now)
		c.points.RunDue(c, now, isLast, func(msg *message.Message, observed *protocol.Message) {
			w.run.next(msg)
			c.message = observed
			w.run.apply(c.metricRule, &w.program.Routes[c.metricRule.Protocol.Route])
			c.finish()
		})
	}
}

func (w *Worker) cameOnlyForDiscovery() bool {
	for _, index := range w.matches {
		r := w.rules[w.program.Routes[index].Rule]
		if !r.IsStandalone() || r.catalog.message != nil {
			return false
		}
	}
	return len(w.matches) > 0
}

func (w *Worker) noteYielding(r *program.Rule) {
	if !r.Yields {
		return
	}
	if w.yielding == nil {
		w.yielding = map[*series.Options]bool{}
	}
	for _, it := range r.Items {
		w.yielding[&it.Options] = true
	}
}

// applyUnlessClaimed passes over a rule that yields, if an announced entity reads the topic.
func (w *Worker) applyUnlessClaimed(r *rule, route *program.Route) {
	if r.Yields {
		topic := w.run.env.Message.Topic
		for _, c := range w.catalogs {
			if c.points != nil && c.points.Reads(topic) {
				// The entity's filter may have a wildcard, so that its announcement did not name this topic.
				c.Claim(topic)
				return
			}
		}
	}
	w.run.apply(r, route)
}

// Claim ends the values that yielding rules hold for a topic.
func (c *catalog) Claim(topic string) {
	if yielding := c.worker.yielding; len(yielding) > 0 {
		c.Series(protocol.Device{Source: topic}).EndHolds(func(h series.Held) bool { return yielding[h.Options] })
	}
}
