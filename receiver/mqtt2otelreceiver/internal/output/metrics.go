package output

import (
	"context"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// Metrics is a journal of points.
type Metrics struct {
	journal
	points, sparePoints               []keptPoint
	distributions, spareDistributions []telemetry.Distribution

	metrics []keptMetric
	byValue map[telemetry.Metric]int32
	// table changes whenever metrics is emptied, which tells a Fixed that its index is out of date.
	table *metricTable
	// last is the metric of the last point.
	last int32
	// shared lists the points that share their millisecond with others of their series.
	shared []int
}

// metricTable has a size only so that each has an address of its own.
type metricTable byte

// keptPoint has no pointers, so the garbage collector passes over the journal.
type keptPoint struct {
	start, time          pcommon.Timestamp
	value                telemetry.Number
	attributes           keptSet
	metric, distribution int32
}

type keptMetric struct {
	telemetry.Metric
	size, countedIn int
	// next is the metric that followed this one last time. Messages of a kind give theirs in one order.
	next int32
}

// Add copies a point into the journal.
func (m *Metrics) Add(metric *telemetry.Metric, point *telemetry.Point) {
	m.begin()
	kept := keptPoint{
		start: point.Start, time: point.Time, value: point.Value,
		attributes: m.keep(point.Attributes), metric: m.find(metric),
	}
	buckets := 0
	if d := point.Distribution; d != nil {
		buckets = len(d.Counts)
		kept.distribution = int32(len(m.distributions))
		copied := *d
		copied.Counts = slices.Clone(d.Counts)
		m.distributions = append(m.distributions, copied)
	}
	if point.SharesMillisecond {
		m.shared = append(m.shared, len(m.points))
	}
	shared := &m.metrics[kept.metric]
	m.add(telemetry.PointSize(int(kept.attributes.size), buckets), 1, shared.size, &shared.countedIn)
	m.points = append(m.points, kept)
}

func (m *Metrics) find(metric *telemetry.Metric) int32 {
	if len(m.metrics) > 0 {
		if next := m.metrics[m.last].next; m.metrics[next].Metric == *metric {
			m.last = next
			return next
		}
	}
	at, known := m.byValue[*metric]
	if !known {
		kept := keptMetric{Metric: *metric, size: metric.Size()}
		kept.Name = strings.Clone(metric.Name)
		kept.Unit = strings.Clone(metric.Unit)
		kept.Description = strings.Clone(metric.Description)
		at = int32(len(m.metrics))
		m.metrics = append(m.metrics, kept)
		m.byValue[kept.Metric] = at
	}
	m.metrics[m.last].next = at
	m.last = at
	return at
}

func (m *Metrics) snapshot() source {
	copied := *m
	return &copied
}

func (m *Metrics) reset() {
	switchToSpare(&m.points, &m.sparePoints)
	switchToSpare(&m.distributions, &m.spareDistributions)
	// Most batches have the metrics of the one before, so a few are worth keeping.
	const maxKeptSize = 64 << 10
	size := 0
	for i := range m.metrics {
		m.metrics[i].countedIn = 0
		size += m.metrics[i].size
	}
	if size == 0 || size > maxKeptSize {
		m.metrics = nil
		m.byValue = map[telemetry.Metric]int32{}
		m.table = new(metricTable)
		m.last = 0
	}
}

func (*Metrics) signal() pipeline.Signal { return pipeline.SignalMetrics }

// send goes metric by metric, which lays the points out in memory as exporters will read them.
func (m *Metrics) send(ctx context.Context, next Consumers, start, end int) error {
	points := m.points[start:end]
	// Each metric's points are chained through following, from first.
	type chain struct{ first, last, count int32 }
	chains := make([]chain, len(m.metrics))
	following := make([]int32, len(points))
	var order []int32
	for i := range points {
		c := &chains[points[i].metric]
		c.count++
		if c.count == 1 {
			c.first = int32(i)
			order = append(order, points[i].metric)
		} else {
			following[c.last] = int32(i)
		}
		c.last = int32(i)
	}

	built := pmetric.NewMetrics()
	addScope := func(r pmetric.ResourceMetrics) pmetric.ScopeMetrics { return r.ScopeMetrics().AppendEmpty() }
	groups := newGrouping(built.ResourceMetrics().AppendEmpty, addScope)
	for _, index := range order {
		metric := &m.metrics[index].Metric
		c := chains[index]
		add := m.describe(metric, groups.scope(metric.Origin).Metrics().AppendEmpty(), int(c.count))
		at := c.first
		for range c.count {
			add(&points[at])
			at = following[at]
		}
	}
	return next.Metrics.ConsumeMetrics(ctx, built)
}

// describe fills in all of dest but its points, and returns the function that adds one.
func (m *Metrics) describe(metric *telemetry.Metric, dest pmetric.Metric, count int) func(*keptPoint) {
	dest.SetName(metric.Name)
	dest.SetUnit(metric.Unit)
	dest.SetDescription(metric.Description)
	temporality := pmetric.AggregationTemporalityCumulative
	if metric.Delta {
		temporality = pmetric.AggregationTemporalityDelta
	}
	switch metric.Form {
	case telemetry.Gauge:
		dest.SetEmptyGauge()
	case telemetry.Sum:
		dest.SetEmptySum().SetAggregationTemporality(temporality)
		dest.Sum().SetIsMonotonic(metric.Monotonic)
	case telemetry.Histogram:
		dest.SetEmptyHistogram().SetAggregationTemporality(temporality)
		return func(p *keptPoint) {
			point := dest.Histogram().DataPoints().AppendEmpty()
			m.set(p.attributes).CopyTo(point.Attributes())
			p.copyToHistogram(point, &m.distributions[p.distribution])
		}
	}
	numbers := NumberPoints(dest)
	numbers.EnsureCapacity(count)
	return func(p *keptPoint) {
		point := numbers.AppendEmpty()
		m.set(p.attributes).CopyTo(point.Attributes())
		p.copyToNumber(point)
	}
}
