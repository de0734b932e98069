package output

import (
	"math"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Form is one of OTLP's kinds of metric.
type Form uint8

// The forms.
const (
	Gauge Form = iota
	Sum
	Histogram
)

// Metric is all that the points of one OTLP metric share.
type Metric struct {
	Origin                  Origin
	Name, Unit, Description string
	Form                    Form
	// Monotonic is for sums, and Delta for sums and histograms.
	Monotonic, Delta bool
}

// Size is an upper bound of the bytes that the metric takes without points.
func (m *Metric) Size() int {
	return originSize(m.Origin) + framing + len(m.Name) + len(m.Unit) + len(m.Description)
}

// Point is one data point.
type Point struct {
	Attributes  attribute.Set
	Start, Time pcommon.Timestamp
	// Value is a number, a histogram's sum, or none for no recorded value.
	Value        Number
	Distribution *Distribution
	// SharesMillisecond is what Reserve said of Time.
	SharesMillisecond bool
}

// Distribution is what a histogram's point has beside its sum.
type Distribution struct {
	Bounds   *[]float64
	Counts   []uint64
	Min, Max float64
}

// PointSize is an upper bound of the bytes that a point takes, given those of its attributes.
func PointSize(attributes, buckets int) int {
	if buckets > 0 {
		return 2*framing + attributes + 16*buckets
	}
	return framing + attributes
}

// Number is a double, an integer or, as its zero value, none. Unlike a value.Value it has no tie to a payload.
type Number struct {
	bits uint64
	kind value.Kind
}

// NumberOf returns the number in v, or none.
func NumberOf(v value.Value) Number {
	switch v.Kind() {
	case value.Int:
		return Int(v.Int())
	case value.Double:
		return Double(v.Float())
	}
	return Number{}
}

// Int returns an integer.
func Int(i int64) Number { return Number{bits: uint64(i), kind: value.Int} }

// Double returns a double.
func Double(f float64) Number { return Number{bits: math.Float64bits(f), kind: value.Double} }

// IsNone reports whether n is no number.
func (n Number) IsNone() bool { return n.kind == value.Absent }

// Float returns n as a double.
func (n Number) Float() float64 {
	if n.kind == value.Int {
		return float64(int64(n.bits))
	}
	return math.Float64frombits(n.bits)
}

// Like returns a whole number as an integer if n is one, and else as a double.
func (n Number) Like(whole int64) Number {
	if n.kind == value.Int {
		return Int(whole)
	}
	return Double(float64(whole))
}

// Plus stays an integer while both sides are and the sum fits.
func (n Number) Plus(other Number) Number {
	if n.kind == value.Int && other.kind == value.Int {
		if sum := int64(n.bits + other.bits); sum > int64(n.bits) == (int64(other.bits) > 0) {
			return Int(sum)
		}
	}
	return Double(n.Float() + other.Float())
}

// Minus is exact for integers that doubles cannot tell apart.
func (n Number) Minus(other Number) Number {
	if other.kind == value.Int && int64(other.bits) != math.MinInt64 {
		return n.Plus(Int(-int64(other.bits)))
	}
	return Double(n.Float() - other.Float())
}

// Fingerprint tells numbers apart in half the space.
func (n Number) Fingerprint() uint32 { return uint32(n.bits ^ n.bits>>32) }

func (p *keptPoint) copyToNumber(dest pmetric.NumberDataPoint) {
	dest.SetStartTimestamp(p.start)
	dest.SetTimestamp(p.time)
	switch p.value.kind {
	case value.Double:
		dest.SetDoubleValue(math.Float64frombits(p.value.bits))
	case value.Int:
		dest.SetIntValue(int64(p.value.bits))
	default:
		dest.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
	}
}

func (p *keptPoint) copyToHistogram(dest pmetric.HistogramDataPoint, d *Distribution) {
	dest.SetStartTimestamp(p.start)
	dest.SetTimestamp(p.time)
	// Backends find the series of the buckets by their bounds, also to end them.
	dest.ExplicitBounds().FromRaw(*d.Bounds)
	if p.value.IsNone() {
		dest.BucketCounts().FromRaw(make([]uint64, len(d.Counts)))
		dest.SetSum(0)
		dest.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
		return
	}
	dest.SetSum(p.value.Float())
	dest.BucketCounts().FromRaw(d.Counts)
	for _, count := range d.Counts {
		dest.SetCount(dest.Count() + count)
	}
	if dest.Count() > 0 {
		dest.SetMin(d.Min)
		dest.SetMax(d.Max)
	}
}
