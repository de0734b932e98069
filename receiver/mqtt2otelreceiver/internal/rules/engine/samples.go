package engine

import (
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Most points are a number from the payload, under a fixed name, of a gauge that keeps no state.
// They differ only in name and value, so they are staged as samples, and what they share is worked on once.

// sampled is the metric of an item or a leaf whose numbers are samples.
type sampled struct {
	output.Fixed
	// name is what the store knows the metric by, and size that of a point without attributes.
	name series.Name
	size int
}

// takesSamples reports whether an item's numbers can be staged as samples.
func (it *item) takesSamples(r *rule) bool {
	hasOneFrame := len(r.loops) == 0 && r.source != nil && !r.source.Splits()
	return hasOneFrame && r.originIsLiteral && it.isLiteral && it.shape.name.from == nil &&
		it.template.Type == series.Gauge && !it.template.AsInt && it.options.Hold == 0
}

// stageSample stages a value under a name if that needs no more than a sample, and reports whether it did.
// metric keeps what is worked out at the first call.
func (m *pointMaker) stageSample(it *item, s *subject, name string, metric **sampled, v value.Value) (bool, *Failure) {
	if v.Kind() == value.Bool {
		v, _ = value.Separators{}.Number(v)
	}
	// Samples are committed first, so one after another kind of point would change the order.
	if len(m.points) > 0 || v.Kind() != value.Double || !(math.Abs(v.Float()) <= math.MaxFloat64) {
		return false, nil
	}
	if *metric == nil {
		fixed := output.Fixed{Metric: it.template.Metric}
		fixed.Origin, fixed.Name, fixed.Monotonic = m.frame.origin, name, false
		*metric = &sampled{Fixed: fixed, name: series.NameOf(name), size: fixed.Size() + output.PointSize(0, 0)}
	}
	// The reading may conflict with a series that keeps state, or belong to it.
	if m.store.KeepsState((*metric).name) {
		return false, nil
	}
	m.samples = append(m.samples, output.Sample{Metric: &(*metric).Fixed, Value: output.Double(v.Float())})
	m.run.tally.succeed(s)
	attributes := m.sharedWeight()
	return true, m.run.reserve(1, weight{(*metric).size + attributes.size, attributes.work})
}
