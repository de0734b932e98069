package output

import (
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

func (p *keptPoint) copyToNumber(dest pmetric.NumberDataPoint) {
	dest.SetStartTimestamp(p.start)
	dest.SetTimestamp(p.time)
	whole, isInt := p.value.Int()
	switch {
	case isInt:
		dest.SetIntValue(whole)
	case !p.value.IsNone():
		dest.SetDoubleValue(p.value.Float())
	default:
		dest.SetFlags(pmetric.DefaultDataPointFlags.WithNoRecordedValue(true))
	}
}

func (p *keptPoint) copyToHistogram(dest pmetric.HistogramDataPoint, d *telemetry.Distribution) {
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
