package series

import (
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

var histogram = &Type{
	Name: "histogram", Keys: []string{"value", "buckets"}, Live: true, Accumulates: true, Notation: "%s observes %s",
	form: telemetry.Histogram, start: startHistogram, restore: restoreHistogram,
}

// buckets is a sum that also counts its readings by size.
type buckets struct {
	sum
	counts telemetry.Distribution
}

func startHistogram(r *Reading) behavior { return newBuckets(r.Buckets) }

func newBuckets(bounds *[]float64) *buckets {
	b := &buckets{counts: telemetry.Distribution{Bounds: bounds, Counts: make([]uint64, len(*bounds)+1)}}
	b.clear()
	return b
}

func (b *buckets) clear() {
	clear(b.counts.Counts)
	b.counts.Min = math.Inf(1)
	b.counts.Max = math.Inf(-1)
}

func (b *buckets) check(state *series, r *Reading) error {
	if !slices.Equal(*b.counts.Bounds, *r.Buckets) {
		return ErrConflict
	}
	return b.sum.check(state, r)
}

func (b *buckets) record(s *Store, state *series, r *Reading) Outcome {
	b.sum.record(s, state, r)
	observed := r.Value.Float()
	bucket, _ := slices.BinarySearch(*b.counts.Bounds, observed)
	b.counts.Counts[bucket]++
	b.counts.Min = min(b.counts.Min, observed)
	b.counts.Max = max(b.counts.Max, observed)
	return Outcome{}
}

func (b *buckets) save(w *record.Writer) {
	var bounds record.Writer
	bounds.Uint(uint64(len(*b.counts.Bounds)))
	for _, bound := range *b.counts.Bounds {
		bounds.Float(bound)
	}
	w.Text(string(bounds))
	for _, count := range b.counts.Counts {
		w.Uint(count)
	}
	w.Float(b.counts.Min)
	w.Float(b.counts.Max)
}

func restoreHistogram(s *Store, r *record.Reader) behavior {
	b := newBuckets(s.binding.restored.boundsOf(r.Text()))
	for i := range b.counts.Counts {
		b.counts.Counts[i] = r.Uint()
	}
	b.counts.Min = r.Float()
	b.counts.Max = r.Float()
	return b
}

// boundsOf decodes bounds once for all the series that have them.
func (r *restored) boundsOf(encoded string) *[]float64 {
	if known := r.bounds[encoded]; known != nil {
		return known
	}
	fields := record.Fields(encoded)
	bounds := make([]float64, fields.Count())
	for i := range bounds {
		bounds[i] = fields.Float()
	}
	r.bounds[encoded] = &bounds
	return &bounds
}
