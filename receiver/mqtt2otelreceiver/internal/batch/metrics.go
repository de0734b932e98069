package batch

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/tree"
)

// Type is an item's type.
type Type uint8

// The types.
const (
	Gauge Type = iota
	Total
	Counter
	Histogram
)

func (t Type) String() string { return [...]string{"gauge", "total", "counter", "histogram"}[t] }

// Accumulates reports whether values of the type are added up.
func (t Type) Accumulates() bool { return t >= Counter }

// Metric is all that the points of one OTLP metric share.
type Metric struct {
	Origin                  Origin
	Name, Unit, Description string
	Type                    Type
	// Monotonic is false for every type but the sums.
	Monotonic bool
}

// Size is an upper bound of the bytes that the metric takes without points.
func (m *Metric) Size() int {
	return originSize(m.Origin) + framing + len(m.Name) + len(m.Unit) + len(m.Description)
}

// Point is one data point.
type Point struct {
	Attributes  attribute.Set
	Start, Time pcommon.Timestamp
	// Value is a number, a histogram's sum, or null for no recorded value.
	Value        tree.Value
	Distribution *Distribution
}

// Distribution is what a histogram's point has beside its sum.
type Distribution struct {
	Bounds   *[]float64
	Counts   []uint64
	Min, Max float64
}

// Size is an upper bound of the bytes that the point takes.
func (p *Point) Size() int {
	size := framing + p.Attributes.Size()
	if p.Distribution != nil {
		size += framing + 16*len(p.Distribution.Counts)
	}
	return size
}

// Metrics gathers points. The zero value is ready, and cumulative.
type Metrics struct {
	// Delta is the temporality of counters and histograms.
	Delta bool

	pages     pages[pmetric.Metrics]
	resources map[attribute.Key]pmetric.ResourceMetrics
	scopes    map[Origin]*metricScope
	// recent spares most points the lookup in scopes.
	recent *metricScope
}

type metricScope struct {
	origin  Origin
	metrics pmetric.MetricSlice
	byName  map[string]*metricSlot
}

type metricSlot struct {
	metric     Metric
	numbers    pmetric.NumberDataPointSlice
	histograms pmetric.HistogramDataPointSlice
	// sameName leads to a metric that differs in more than its name.
	sameName *metricSlot
}

// Add copies a point into the batch.
func (b *Metrics) Add(metric *Metric, point *Point) {
	size := point.Size()
	slot := b.find(metric)
	if slot == nil || !b.pages.fits(size) {
		if size += metric.Size(); !b.pages.fits(size) {
			b.forget()
			b.pages.open(pmetric.NewMetrics())
		}
		slot = b.newSlot(metric)
	}
	b.pages.size += size
	b.pages.count++
	if point.Distribution != nil {
		point.copyToHistogram(slot.histograms.AppendEmpty())
	} else {
		point.copyToNumber(slot.numbers.AppendEmpty())
	}
}

// Full reports whether the batch should be taken now, counting points that are yet to be added.
func (b *Metrics) Full(pending int) bool { return b.pages.full() || b.pages.count+pending >= fullCount }

// Take returns what was gathered, and starts anew.
func (b *Metrics) Take() []pmetric.Metrics {
	b.forget()
	return b.pages.take()
}

func (b *Metrics) forget() {
	b.resources, b.scopes, b.recent = nil, nil, nil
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

func (b *Metrics) newSlot(metric *Metric) *metricSlot {
	scope := b.scope(metric.Origin)
	slot := &metricSlot{metric: *metric, sameName: scope.byName[metric.Name]}
	scope.byName[metric.Name] = slot

	dest := scope.metrics.AppendEmpty()
	dest.SetName(metric.Name)
	dest.SetUnit(metric.Unit)
	dest.SetDescription(metric.Description)
	temporality := pmetric.AggregationTemporalityCumulative
	if b.Delta && metric.Type.Accumulates() {
		temporality = pmetric.AggregationTemporalityDelta
	}
	switch metric.Type {
	case Gauge:
		slot.numbers = dest.SetEmptyGauge().DataPoints()
	case Histogram:
		dest.SetEmptyHistogram().SetAggregationTemporality(temporality)
		slot.histograms = dest.Histogram().DataPoints()
	default:
		dest.SetEmptySum().SetAggregationTemporality(temporality)
		dest.Sum().SetIsMonotonic(metric.Monotonic)
		slot.numbers = dest.Sum().DataPoints()
	}
	return slot
}

func (b *Metrics) scope(origin Origin) *metricScope {
	if scope := b.scopes[origin]; scope != nil {
		return scope
	}
	if b.scopes == nil {
		b.resources, b.scopes = map[attribute.Key]pmetric.ResourceMetrics{}, map[Origin]*metricScope{}
	}
	source := origin.Value()
	resource, known := b.resources[source.Resource]
	if !known {
		resource = b.pages.last().ResourceMetrics().AppendEmpty()
		source.Resource.Set(nil).CopyTo(resource.Resource().Attributes())
		b.resources[source.Resource] = resource
	}
	dest := resource.ScopeMetrics().AppendEmpty()
	source.copyScopeTo(dest.Scope())
	scope := &metricScope{origin: origin, metrics: dest.Metrics(), byName: map[string]*metricSlot{}}
	b.scopes[origin] = scope
	return scope
}

func (p *Point) copyToNumber(dest pmetric.NumberDataPoint) {
	p.Attributes.CopyTo(dest.Attributes())
	dest.SetStartTimestamp(p.Start)
	dest.SetTimestamp(p.Time)
	switch p.Value.Kind() {
	case tree.Double:
		dest.SetDoubleValue(p.Value.Float())
	case tree.Int:
		dest.SetIntValue(p.Value.Int())
	default:
		dest.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
	}
}

func (p *Point) copyToHistogram(dest pmetric.HistogramDataPoint) {
	p.Attributes.CopyTo(dest.Attributes())
	dest.SetStartTimestamp(p.Start)
	dest.SetTimestamp(p.Time)
	dest.SetSum(p.Value.Float())
	dest.SetMin(p.Distribution.Min)
	dest.SetMax(p.Distribution.Max)
	dest.ExplicitBounds().FromRaw(*p.Distribution.Bounds)
	dest.BucketCounts().FromRaw(p.Distribution.Counts)
	for _, count := range p.Distribution.Counts {
		dest.SetCount(dest.Count() + count)
	}
}
