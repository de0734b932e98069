package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/series"
)

type stagedPoint struct {
	series.Reading
	item *item
	unit *unit
	at   position
}

type stagedRecord struct {
	output.Record
	at position
}

func (r *run) stagePoint(it *item, u *unit, reading *series.Reading) *Failure {
	metric := &reading.Metric
	metric.Monotonic = metric.Monotonic && (metric.Type == output.Total || metric.Type == output.Counter)
	if metric.Type.Accumulates() {
		reading.Time = r.arrival.Time
	}
	r.points = append(r.points, stagedPoint{Reading: *reading, item: it, unit: u, at: r.at})
	r.at.order++
	return r.reserve(metric.Size() + (&output.Point{Attributes: reading.Attributes}).Size())
}

func (r *run) commitPoints() {
	if r.elements > 1 && r.rule.timestamp.value != nil {
		slices.SortStableFunc(r.points, func(a, b stagedPoint) int { return cmp.Compare(a.Time, b.Time) })
	}
	for i := range r.points {
		p := &r.points[i]
		r.at = p.at
		switch err := r.engine.store.Record(&p.Reading, r.arrival); {
		case err != nil:
			r.refused(p, err)
		case p.Value.IsNil():
			r.pass(p.unit, SkipNoReading, nil)
		default:
			p.unit.succeeded = true
			if r.tracing() {
				r.trace(p.unit, Step{Reading: &p.Reading})
			}
		}
	}
}

func (r *run) refused(p *stagedPoint, err error) {
	failure := fixedFailure(CauseLimit, "", err.Error())
	switch {
	case errors.Is(err, series.ErrFull):
		r.skip(p.unit, SkipSeriesLimit, nil)
		if observer := r.engine.settings.Observer; observer != nil {
			observer.SeriesRefused(r.place(p.unit))
		}
		return
	case errors.Is(err, series.ErrConflict):
		failure.Cause = CauseConflict
	case errors.Is(err, series.ErrNegative):
		failure.Cause, failure.Key = CauseNegative, "value"
		failure = r.excuse(p.item, p.unit, failure)
	}
	if p.item.flatten != nil && failure != nil {
		p.unit = r.leafUnit(p.item.unit, p.at.leaf)
	}
	r.charge(p.unit, failure)
}

func (r *run) commitRecords() {
	for i := range r.records {
		record := &r.records[i]
		r.at = record.at
		r.engine.logs.Add(&record.Record)
		r.trace(r.rule.unit, Step{Record: &record.Record})
	}
}
