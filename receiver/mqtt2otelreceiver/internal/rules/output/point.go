package output

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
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
	Value        value.Value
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

func (p *Point) copyToNumber(dest pmetric.NumberDataPoint) {
	p.Attributes.CopyTo(dest.Attributes())
	dest.SetStartTimestamp(p.Start)
	dest.SetTimestamp(p.Time)
	switch p.Value.Kind() {
	case value.Double:
		dest.SetDoubleValue(p.Value.Float())
	case value.Int:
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
