package output

import (
	"iter"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// PointView is a point as it lies in its journal. A reader must not change or keep what it refers to.
type PointView struct {
	// Message is the one that gave the point, counted as by Batch.Messages. It is negative if none did.
	Message int
	Metric  *telemetry.Metric
	// MetricIndex is a small number that stands for Metric within the batch.
	MetricIndex int
	Attributes  attribute.Set
	// RepeatsAttributes is true if the point before has the same set.
	RepeatsAttributes bool
	Start, Time       pcommon.Timestamp
	// Value is none for an end point. For a histogram it is the sum, and Counts has the buckets.
	Value  telemetry.Number
	Counts []uint64
}

// Points yields the points that items gave, without building pdata. Each view is valid until the next.
func (b Batch) Points() iter.Seq[*PointView] {
	return func(yield func(*PointView) bool) {
		m, isMetrics := b.source.(*Metrics)
		if !isMetrics {
			return
		}
		var view PointView
		points := m.points[b.start:][:len(b.entries)]
		for i := range points {
			p := &points[i]
			view.Message = int(b.entries[i].message)
			view.Metric = &m.metrics[p.metric].Metric
			view.MetricIndex = int(p.metric)
			view.Attributes = m.set(p.attributes)
			view.RepeatsAttributes = i > 0 && p.attributes == points[i-1].attributes
			view.Start = p.start
			view.Time = p.time
			view.Value = p.value
			view.Counts = nil
			if view.Metric.Form == telemetry.Histogram {
				view.Counts = m.distributions[p.distribution].Counts
			}
			if !yield(&view) {
				return
			}
		}
	}
}

// Counts yields a message with a number of points, records or spans that it gave. One message may come more than once.
func (b Batch) Counts() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for _, e := range b.entries {
			if e.message != noMessage && !yield(int(e.message), int(e.count)) {
				return
			}
		}
	}
}
