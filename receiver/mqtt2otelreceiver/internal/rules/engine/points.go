package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// metricEmitter gives the points of a rule's items.
type metricEmitter struct {
	items []*item
	// held finds the items that have hold, by what a held series knows of them.
	held map[*series.Options]*item
	// isExclusive is set if a message can end held series by not giving them again.
	isExclusive bool
	store       *series.Store
	maker       *pointMaker
}

type stagedPoint struct {
	draft
	item    *item
	subject *subject
	at      position
}

func (m *metricEmitter) admit(t *tally) (anyAdmitted bool) {
	for _, it := range m.items {
		anyAdmitted = t.admit(it.subject) || anyAdmitted
	}
	return anyAdmitted
}

func (m *metricEmitter) stage(r *run) *Failure {
	if failure := m.maker.beginElement(len(m.items)); failure != nil {
		return failure
	}
	for _, it := range m.items {
		if it.subject.admitted {
			if failure := r.tally.fail(it.subject, m.maker.evaluate(it)); failure != nil {
				return failure
			}
		}
	}
	return nil
}

func (m *metricEmitter) commit(r *run) {
	t, points := &r.tally, m.maker.points
	if t.elements > 1 && r.rule.timestamp.value != nil {
		byTime := func(a, b stagedPoint) int { return cmp.Compare(a.Time, b.Time) }
		if !slices.IsSortedFunc(points, byTime) {
			slices.SortStableFunc(points, byTime)
		}
	}
	m.store.Begin(r.arrival)
	if f := &m.maker.frame; len(m.maker.samples) > 0 {
		m.store.RecordSamples(m.maker.samples, f.attributes, f.time, f.ownTime)
	}
	for i := range points {
		p := &points[i]
		t.at = p.at
		switch err := m.store.Record(&p.Reading); {
		case err != nil:
			m.refused(t, p, err)
		case p.Value.IsNil():
			t.pass(p.subject, SkipNoReading, nil)
		default:
			if t.succeed(p.subject); t.explaining() {
				t.explain(p.subject, Step{Gave: 1, Reading: &p.Reading})
			}
		}
	}
	m.store.Finish()
	for range m.store.Replaced() {
		t.skip(r.rule.subject, SkipReplaced, nil)
	}
	if m.isExclusive && r.selected {
		m.store.EndHolds(func(h series.Held) bool {
			return h.Exclusive && h.Message != r.arrival.Message && m.held[h.Options] != nil &&
				(!r.rule.walksMetrics || r.rule.network.reports(h.Leaf))
		})
	}
}

func (*metricEmitter) refused(t *tally, p *stagedPoint, err error) {
	failure := fixedFailure(CauseLimit, "", err.Error())
	switch {
	case errors.Is(err, series.ErrFull):
		if t.skip(p.subject, SkipSeriesLimit, nil); t.settings.Observer != nil {
			t.settings.Observer.SeriesRefused(t.place(p.subject))
		}
		return
	case errors.Is(err, series.ErrUnknownState):
		t.pass(p.subject, SkipUnknownState, nil)
		return
	case errors.Is(err, series.ErrConflict):
		failure.Cause = CauseConflict
	case errors.Is(err, series.ErrOutOfRange):
		failure.Cause, failure.Key = CauseNotNumeric, "value"
		failure = p.item.skipIfOptional(t, p.subject, failure)
	case errors.Is(err, series.ErrNegative):
		failure.Cause, failure.Key = CauseNegative, "value"
		failure = p.item.skipIfOptional(t, p.subject, failure)
	}
	if p.item.flatten != nil && failure != nil {
		p.subject = t.leaf(p.item.subject)
	}
	t.fail(p.subject, failure)
}

func (m *metricEmitter) discard() { m.maker.discard() }

// silence ends held series, which would otherwise repeat a value that the device has long replaced.
func (m *metricEmitter) silence(r *run, subjects []*subject, reach reach) {
	if len(m.held) == 0 {
		return
	}
	cutOff := map[subjectKey]bool{}
	for _, s := range subjects {
		cutOff[s.key()] = true
	}
	wholeRule := cutOff[r.rule.subject.key()]
	chosen := func(h series.Held) bool {
		it := m.held[h.Options]
		isSpared := h.Live && reach == ofTopicButPresence
		return it != nil && !isSpared && (wholeRule || cutOff[it.subject.key()] || cutOff[subjectKey{it.subject, h.Leaf}])
	}
	if m.store.Begin(r.arrival); reach == ofAllTopics {
		m.store.EndHoldsEverywhere(chosen)
	} else {
		m.store.EndHolds(chosen)
	}
}
