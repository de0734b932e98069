package output

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// Fixed is a metric that lasts longer than a message, and so can remember its place in a journal.
type Fixed struct {
	telemetry.Metric
	// index holds while the journal has that table of metrics.
	table *metricTable
	index int32
}

// Sample is the value of a fixed metric.
type Sample struct {
	Metric *Fixed
	Value  telemetry.Number
}

// AddSamples is AddPoint for points that differ only in their metric and value. It looks at what they share once.
func (j *Journals) AddSamples(samples []Sample, attributes attribute.Set, stamp telemetry.Stamp, now pcommon.Timestamp) {
	m := j.metricsAt(stamp.Time, now)
	m.begin()
	kept := keptPoint{time: stamp.Time, attributes: m.keep(attributes)}
	size := telemetry.PointSize(int(kept.attributes.size), 0)
	for _, sample := range samples {
		fixed := sample.Metric
		if fixed.table != m.table {
			fixed.table = m.table
			fixed.index = m.find(&fixed.Metric)
		}
		kept.metric = fixed.index
		kept.value = sample.Value
		shared := &m.metrics[kept.metric]
		m.add(size, 1, shared.size, &shared.countedIn)
		if stamp.SharesMillisecond {
			m.shared = append(m.shared, len(m.points))
		}
		m.points = append(m.points, kept)
	}
}
