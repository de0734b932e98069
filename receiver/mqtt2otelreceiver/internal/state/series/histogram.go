package series

import (
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

var histogram = &Type{
	Name: "histogram", Keys: []string{"value", "buckets"}, Live: true, Accumulates: true, Notation: "%s observes %s",
	form: output.Histogram, start: startHistogram,
}

// buckets is a sum that also counts its readings by size.
type buckets struct {
	sum
	counts output.Distribution
}

func startHistogram(r *Reading) behavior {
	b := &buckets{counts: output.Distribution{Bounds: r.Buckets, Counts: make([]uint64, len(*r.Buckets)+1)}}
	clearDistribution(&b.counts)
	return b
}

func (b *buckets) distribution() *output.Distribution { return &b.counts }

func (b *buckets) check(state *series, r *Reading) error {
	if !slices.Equal(*b.counts.Bounds, *r.Buckets) {
		return ErrConflict
	}
	return b.sum.check(state, r)
}

func (b *buckets) record(s *sender, state *series, r *Reading) {
	b.sum.record(s, state, r)
	d, observed := &b.counts, r.Value.Float()
	bucket, _ := slices.BinarySearch(*d.Bounds, observed)
	d.Counts[bucket]++
	d.Min, d.Max = min(d.Min, observed), max(d.Max, observed)
}

func clearDistribution(d *output.Distribution) {
	clear(d.Counts)
	d.Min, d.Max = math.Inf(1), math.Inf(-1)
}
