package output

import (
	"slices"

	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
)

// Metrics gathers points. The zero value is ready, and cumulative.
type Metrics struct {
	// Delta is the temporality of counters and histograms.
	Delta bool

	journal journal[linkedPoint, pmetric.Metrics]
	// scopes indexes the open batch, and recent spares most points a lookup in it.
	scopes map[Origin]*metricScope
	recent *metricScope
	// order lists the open batch's scopes as they came.
	order *[]*metricScope
}

// linkedPoint leads to the next point of its metric.
type linkedPoint struct {
	Point
	next int
}

type metricScope struct {
	origin Origin
	slots  []*metricSlot
	byName map[string]*metricSlot
}

type metricSlot struct {
	metric Metric
	// first and last are positions in the journal.
	first, last, count int
	// sameName leads to a metric that differs in more than its name.
	sameName *metricSlot
}

// Add copies a point into the batch.
func (b *Metrics) Add(metric *Metric, point *Point) {
	j, size := &b.journal, point.Size()
	slot := b.find(metric)
	if slot == nil || !j.fits(size) {
		if size += metric.Size(); !j.fits(size) {
			order := new([]*metricScope)
			b.scopes, b.recent, b.order = map[Origin]*metricScope{}, nil, order
			j.open(func() pmetric.Metrics { return b.build(*order) })
		}
		slot = b.newSlot(metric)
	}
	position := len(j.entries)
	j.entries = append(j.entries, linkedPoint{Point: *point})
	j.size += size
	kept := &j.entries[position]
	kept.Attributes = j.keep(point.Attributes)
	if d := point.Distribution; d != nil {
		kept.Distribution = &Distribution{Bounds: d.Bounds, Counts: slices.Clone(d.Counts), Min: d.Min, Max: d.Max}
	}
	j.entries[slot.last].next = position
	slot.last = position
	slot.count++
}

// Full reports whether the batch should be taken now, counting points that are yet to be added.
func (b *Metrics) Full(pending int) bool { return b.journal.full(pending) }

// Take returns what was gathered, and starts anew.
func (b *Metrics) Take() []Batch[pmetric.Metrics] {
	b.scopes, b.recent, b.order = nil, nil, nil
	return b.journal.take()
}

func (b *Metrics) find(metric *Metric) *metricSlot {
	if b.recent == nil || b.recent.origin != metric.Origin {
		if b.recent = b.scopes[metric.Origin]; b.recent == nil {
			return nil
		}
	}
	slot := b.recent.byName[metric.Name]
	for slot != nil && slot.metric != *metric {
		slot = slot.sameName
	}
	return slot
}

// newSlot is for the point that the journal gets next.
func (b *Metrics) newSlot(metric *Metric) *metricSlot {
	scope := b.scopes[metric.Origin]
	if scope == nil {
		scope = &metricScope{origin: metric.Origin, byName: map[string]*metricSlot{}}
		b.scopes[metric.Origin], *b.order = scope, append(*b.order, scope)
	}
	position := len(b.journal.entries)
	slot := &metricSlot{metric: *metric, first: position, last: position, sameName: scope.byName[metric.Name]}
	scope.byName[metric.Name], scope.slots = slot, append(scope.slots, slot)
	return slot
}

// build goes metric by metric, which lays the points out in memory as exporters will read them.
func (b *Metrics) build(scopes []*metricScope) pmetric.Metrics {
	built := pmetric.NewMetrics()
	resources := map[attribute.Key]pmetric.ResourceMetrics{}
	for _, scope := range scopes {
		source := scope.origin.Value()
		resource, known := resources[source.Resource]
		if !known {
			resource = built.ResourceMetrics().AppendEmpty()
			source.Resource.Set(nil).CopyTo(resource.Resource().Attributes())
			resources[source.Resource] = resource
		}
		dest := resource.ScopeMetrics().AppendEmpty()
		source.copyScopeTo(dest.Scope())
		for _, slot := range scope.slots {
			b.buildMetric(slot, dest.Metrics().AppendEmpty())
		}
	}
	return built
}

func (b *Metrics) buildMetric(slot *metricSlot, dest pmetric.Metric) {
	metric := &slot.metric
	dest.SetName(metric.Name)
	dest.SetUnit(metric.Unit)
	dest.SetDescription(metric.Description)
	temporality := pmetric.AggregationTemporalityCumulative
	if b.Delta && metric.Type.Accumulates() {
		temporality = pmetric.AggregationTemporalityDelta
	}
	switch metric.Type {
	case Gauge:
		fill(dest.SetEmptyGauge().DataPoints(), b.journal.entries, slot, (*Point).copyToNumber)
	case Histogram:
		dest.SetEmptyHistogram().SetAggregationTemporality(temporality)
		fill(dest.Histogram().DataPoints(), b.journal.entries, slot, (*Point).copyToHistogram)
	default:
		dest.SetEmptySum().SetAggregationTemporality(temporality)
		dest.Sum().SetIsMonotonic(metric.Monotonic)
		fill(dest.Sum().DataPoints(), b.journal.entries, slot, (*Point).copyToNumber)
	}
}

type pointSlice[P any] interface {
	EnsureCapacity(int)
	AppendEmpty() P
}

func fill[P any](dest pointSlice[P], points []linkedPoint, slot *metricSlot, copyTo func(*Point, P)) {
	dest.EnsureCapacity(slot.count)
	position := slot.first
	for range slot.count {
		copyTo(&points[position].Point, dest.AppendEmpty())
		position = points[position].next
	}
}
