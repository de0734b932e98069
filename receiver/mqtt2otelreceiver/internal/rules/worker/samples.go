package worker

import (
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metricname"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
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
	// written is the name as the message or the rule has it. memo saves its lookup in the screen.
	written        metricname.Metric
	memo           metricname.Memo
	hasMessageName bool
}

// sampleStep is what Explain needs to know of a sample.
type sampleStep struct {
	subject *subject
	value   value.Value
	at      position
}

func (it *item) mayGiveSamples(r *rule) bool {
	hasOneFrame := len(r.Loops) == 0 && !r.payload.Splits()
	isPlainGauge := it.template.Type == series.Gauge && !it.template.AsInt && it.Options.Hold == 0
	return hasOneFrame && isPlainGauge && r.OriginIsLiteral && it.isLiteral && it.Shape.Name.From == nil
}

// stageSample stages a value under a name if that needs no more than a sample, and reports whether it did.
// metric keeps what is worked out at the first call.
func (m *pointMaker) stageSample(it *item, s *subject, name string, metric **sampled, v value.Value) (bool, *failure) {
	if v.Kind() == value.Bool {
		v, _ = value.Separators{}.Number(v)
	}
	isFinite := v.Kind() == value.Double && math.Abs(v.Float()) <= math.MaxFloat64
	// Samples are committed first, so one after another kind of point would change the order.
	if !isFinite || len(m.points) > 0 {
		return false, nil
	}
	if *metric == nil {
		*metric = m.newSampled(it, name)
	}
	// The reading may conflict with a series that keeps state, or belong to it.
	if m.run.state.Series.KeepsState((*metric).name) {
		return false, nil
	}
	m.checkSampleName(*metric)
	t := &m.run.tally
	t.gavePoint(s)
	m.samples = append(m.samples, output.Sample{Metric: &(*metric).Fixed, Value: telemetry.Double(v.Float())})
	if t.explaining() {
		m.sampleSteps = append(m.sampleSteps, sampleStep{subject: s, value: v, at: t.mark()})
	}
	attributes := m.sharedWeight()
	return true, m.run.reserve(1, weight{size: (*metric).size + attributes.size, work: attributes.work})
}

func (m *pointMaker) newSampled(it *item, name string) *sampled {
	fixed := output.Fixed{Metric: it.template.Metric}
	fixed.Origin = m.frame.origin
	fixed.Name = name
	if it.Flatten != nil {
		fixed.Name = metricname.Exported(name)
	}
	fixed.Monotonic = false
	return &sampled{
		Fixed:          fixed,
		name:           series.NameOf(fixed.Name),
		size:           fixed.Size() + telemetry.PointSize(0, 0),
		written:        metricname.Metric{Name: name, Unit: fixed.Unit},
		hasMessageName: it.Flatten != nil,
	}
}

func (m *pointMaker) commitSamples() {
	if len(m.samples) == 0 {
		return
	}
	f, t := &m.frame, &m.run.tally
	stamp := m.run.state.Series.Stamp(f.time, f.ownTime)
	if m.names.ambiguous == nil {
		m.run.state.Output.AddSamples(m.samples, f.attributes, stamp, m.run.arrival.Time)
	} else {
		for i := range m.samples {
			m.run.state.Output.AddSamples(m.samples[i:i+1], m.sampleAttributes(i), stamp, m.run.arrival.Time)
		}
	}
	for i, step := range m.sampleSteps {
		t.at = step.at
		t.explain(step.subject, Step{Gave: 1, Reading: &series.Reading{
			Metric:     m.samples[i].Metric.Metric,
			Type:       series.Gauge,
			Attributes: m.sampleAttributes(i),
			Value:      step.value,
			Time:       f.time,
			OwnTime:    f.ownTime,
		}})
	}
}
