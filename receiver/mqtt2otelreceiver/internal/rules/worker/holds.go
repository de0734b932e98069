package worker

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// A message that fails or is skipped for a block ends no held value. This file has the messages that do, and presence.

// The choices of endHolds.
const (
	alsoPresence   = true
	exceptPresence = false
)

// HasMoreDue reports whether the last Tick left held values for a further one, so that its output can be flushed first.
func (w *Worker) HasMoreDue() bool { return w.state.Series.HasMoreDue() }

// endHolds ends the values that the rule at work holds for the topic or device at hand.
func (r *run) endHolds(withPresence bool) {
	m, isMetric := r.rule.emitter.(*metricEmitter)
	if !isMetric || len(m.held) == 0 {
		return
	}
	r.state.Series.Begin(r.arrival)
	r.state.Series.EndHolds(func(h series.Held) bool { return m.held[h.Options] != nil && (withPresence || !h.Live) })
}

// endHoldsIfNoReading is for a payload such as "unavailable". The device has no values, but it is still there.
func (r *run) endHoldsIfNoReading() {
	if r.point == nil && r.rule.payload.IsNoReading() {
		r.endHolds(exceptPresence)
	}
}

// endSuperseded ends the held series of exclusive types that the message could have given again, and did not.
func (m *metricEmitter) endSuperseded(r *run) {
	r.state.Series.EndHolds(func(h series.Held) bool {
		it := m.held[h.Options]
		if it == nil || !h.Exclusive || h.Message == r.arrival.Message || !r.tally.ranCleanly(it.subject, h.Leaf) {
			return false
		}
		if !r.rule.WalksReadings {
			return true
		}
		// A protocol's message leaves out the readings that have not changed.
		_, current := r.rule.catalog.message.Find(h.Leaf)
		return current
	})
}

// recordPresence runs only the presence items, for a message that the rule has failed on or is blocked for.
// Even such a message shows that its device is alive.
func (r *run) recordPresence(route *program.Route) {
	m, isMetric := r.rule.emitter.(*metricEmitter)
	if !isMetric || r.env.Message.Retained {
		return
	}
	if whole := r.rule.whole(); !whole.admitted || whole.failures > 0 {
		for _, it := range m.payloadPresence {
			r.state.Series.Begin(r.arrival)
			r.state.Series.RenewPresence(&it.Options)
		}
	}
	if len(m.topicPresence) == 0 {
		return
	}
	r.bind(route)
	if m.stagePresence(r) == nil {
		m.commit(r)
	}
	r.release()
}

func (m *metricEmitter) stagePresence(r *run) (failed *failure) {
	defer r.recoverAs(&failed)
	if holds, failed := r.holds(r.rule.Where, r.rule.whole()); !holds {
		return failed
	}
	for _, it := range m.topicPresence {
		r.tally.admit(it.subject)
	}
	f := m.maker.newFrame()
	f.time = r.arrival.Time
	if failed := r.fillIdentity(f); failed != nil {
		return failed
	}
	return m.stageItems(r, m.topicPresence)
}
