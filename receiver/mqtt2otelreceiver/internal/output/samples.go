package output

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
)

// Fixed is a metric that lasts longer than a message, and so can remember its place in a journal.
type Fixed struct {
	Metric
	// index holds while the journal has that table of metrics.
	table *metricTable
	index int32
}

// Sample is the value of a fixed metric.
type Sample struct {
	Metric *Fixed
	Value  Number
}

// AddSamples is Add for points that differ only in their metric and value. It looks at what they share once.
func (m *Metrics) AddSamples(samples []Sample, attributes attribute.Set, at pcommon.Timestamp, sharesMillisecond bool) {
	m.begin()
	kept := keptPoint{time: at, attributes: m.keep(attributes)}
	size := PointSize(int(kept.attributes.size), 0)
	for _, sample := range samples {
		fixed := sample.Metric
		if fixed.table != m.table {
			fixed.table, fixed.index = m.table, m.find(&fixed.Metric)
		}
		kept.metric, kept.value = fixed.index, sample.Value
		shared := &m.metrics[kept.metric]
		m.add(size, 1, shared.size, &shared.countedIn)
		if sharesMillisecond {
			m.shared = append(m.shared, len(m.points))
		}
		m.points = append(m.points, kept)
	}
}
