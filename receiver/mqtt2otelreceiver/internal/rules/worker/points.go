package worker

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// metricEmitter gives the points of a rule's items.
type metricEmitter struct {
	items []*item
	// subjects has that of each item, so that a rule whose where says no never loads its items.
	subjects []*subject
	// held finds the items that have hold, by what a held series knows of them.
	held map[*series.Options]*item
	// isExclusive is true if a message can end held series by not giving them again.
	isExclusive bool
	// topicPresence lists the presence items whose series follow from the topic alone, and payloadPresence the others.
	topicPresence, payloadPresence []*item
	tables                         tableFollower
	maker                          *pointMaker
}

func (w *Worker) newMetricEmitter(r *rule) *metricEmitter {
	m := &metricEmitter{maker: &w.points}
	for _, compiled := range r.Items {
		it := newItem(r, compiled)
		m.items = append(m.items, it)
		m.subjects = append(m.subjects, it.subject)
		r.hasMessageNames = r.hasMessageNames || it.hasMessageNames()
		if it.Options.Timeout > 0 && it.NeedsNoPayload {
			m.topicPresence = append(m.topicPresence, it)
		} else if it.Options.Timeout > 0 {
			m.payloadPresence = append(m.payloadPresence, it)
		}
		if it.Options.Hold == 0 {
			continue
		}
		if m.held == nil {
			m.held = map[*series.Options]*item{}
		}
		m.held[&it.Options] = it
		if len(it.TopicTables) > 0 {
			m.tables.items = append(m.tables.items, it)
		}
		if it.MayBe(func(t *series.Type) bool { return t.Exclusive }) {
			m.isExclusive = true
		}
	}
	return m
}

// countEviction counts a series that a rule has lost to a new one, which may be another rule's.
// The series that a protocol gives itself are charged to its first metric rule.
func (w *Worker) countEviction(name string) {
	r := w.rulesByName[name]
	for _, c := range w.catalogs {
		r = cmp.Or(r, c.metricRule)
	}
	r.stats.Skipped[outcome.SkipSeriesLimit].Add(1)
	// Bind evicts with no message at hand.
	if observer := w.settings.Observer; observer != nil && w.run.env.Message != nil {
		observer.Dropped(Place{Message: w.run.env.Message, Policy: &r.Policy, Rule: r.Name}, outcome.SkipSeriesLimit)
	}
}

func (m *metricEmitter) admit(t *tally) (anyAdmitted bool) {
	for _, s := range m.subjects {
		if t.admit(s) {
			anyAdmitted = true
		}
	}
	return anyAdmitted
}

func (m *metricEmitter) stage(r *run) *failure {
	if failed := r.fill(m.maker.newFrame()); failed != nil {
		return failed
	}
	return m.stageItems(r, m.items)
}

func (m *metricEmitter) stageItems(r *run, items []*item) *failure {
	if failed := r.spend("items", len(items)*stepCost); failed != nil {
		return failed
	}
	for _, it := range items {
		if !it.subject.admitted {
			continue
		}
		if failed := r.tally.fail(it.subject, m.maker.evaluate(it)); failed != nil {
			return failed
		}
	}
	return nil
}

func (m *metricEmitter) commit(r *run) {
	t, store, points := &r.tally, r.state.Series, m.maker.points
	if t.elements > 1 && r.rule.Timestamp.Value != nil {
		// A series takes its readings in the order of their times.
		byTime := func(a, b stagedPoint) int { return cmp.Compare(a.Time, b.Time) }
		if !slices.IsSortedFunc(points, byTime) {
			slices.SortStableFunc(points, byTime)
		}
	}
	m.maker.separateNames()
	store.Begin(r.arrival)
	if len(m.tables.items) > 0 {
		m.tables.follow(r)
	}
	m.maker.commitSamples()
	for i := range points {
		p := &points[i]
		if r.rule.isFollower && p.Type != series.Availability {
			// An override has given the item another type.
			continue
		}
		t.at = p.at
		if p.device != nil {
			store.Finish()
			store.Begin(r.rule.catalog.arrivalFrom(*p.device))
		}
		result, err := store.Record(&p.Reading)
		switch {
		case err != nil:
			t.refused(p, err)
		case p.Value.IsNil():
			t.pass(p.subject, outcome.SkipNoReading, nil)
		case t.explaining() && p.IsMuted():
			t.gavePoint(p.subject)
			t.explain(p.subject, Step{Advice: "another shard exports this availability"})
		default:
			t.gavePoint(p.subject)
			if t.explaining() {
				t.explain(p.subject, Step{Gave: 1, Reading: &p.Reading, Outcome: result})
			}
		}
	}
	store.Finish()
	if m.isExclusive && r.selected {
		m.endSuperseded(r)
	}
}

// refused counts a point that its series did not take.
func (t *tally) refused(p *stagedPoint, err error) {
	failed := fixedFailure(outcome.CauseLimit, "", err.Error())
	switch {
	case errors.Is(err, series.ErrFull):
		t.drop(p.subject, outcome.SkipSeriesLimit)
		return
	case errors.Is(err, series.ErrUnknownState):
		t.pass(p.subject, outcome.SkipUnknownState, nil)
		return
	case errors.Is(err, series.ErrConflict):
		failed.Cause = outcome.CauseConflict
	case errors.Is(err, series.ErrOutOfRange):
		failed = p.item.skipIfOptional(t, p.subject, fixedFailure(outcome.CauseNotNumeric, "value", err.Error()))
	case errors.Is(err, series.ErrNegative):
		failed = p.item.skipIfOptional(t, p.subject, fixedFailure(outcome.CauseNegative, "value", err.Error()))
	}
	if p.item.Flatten != nil && failed != nil {
		p.subject = t.leaf(p.item.subject)
	}
	t.fail(p.subject, failed)
}

func (m *metricEmitter) discard() { m.maker.discard() }
