package worker

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metricname"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// nameCheck finds the names from one message that Prometheus would refuse or merge.
type nameCheck struct {
	screen metricname.Screen
	// isSuspect is true if the names of this run must be compared with each other, which is rare.
	isSuspect bool
	// sampled has the metric of each staged sample.
	sampled []*sampled
	// unstaged holds the metrics that the message has with no reading. Their namesakes must keep the series that they have beside them.
	unstaged []metricname.Metric
	// ambiguous is the result of the comparison.
	ambiguous map[string]bool
}

func (c *nameCheck) reset() {
	c.isSuspect = false
	c.sampled = c.sampled[:0]
	c.unstaged = nil
	c.ambiguous = nil
}

func (c *nameCheck) addUnstaged(d *draft) {
	if d.hasMessageName {
		c.unstaged = append(c.unstaged, d.written())
	}
}

// hasMessageNames reports whether a message can give the item's points their names.
func (it *item) hasMessageNames() bool {
	renames := func(o program.Override) bool { return o.Shape.Name.From != nil }
	return it.Flatten != nil || it.Shape.Name.From != nil || it.MetricFrom != nil || slices.ContainsFunc(it.Overrides, renames)
}

func (d *draft) written() metricname.Metric {
	return metricname.Metric{Name: d.Metric.Name, Unit: d.Metric.Unit, IsCounter: d.IsMonotonicSum()}
}

// checkName screens the name of a finished draft. Written names are screened too, since one from the message may collide with them.
func (m *pointMaker) checkName(d *draft) {
	r := m.run
	if !r.rule.hasMessageNames || d.Metric.Name == "" || len(d.Metric.Name) > program.MaxNameLength {
		return
	}
	if d.hasMessageName && r.reading != nil {
		// The protocol has compared all names of the announcement, of which this message may have only one.
		d.isAmbiguous = r.reading.IsAmbiguous(d.Metric.Unit, d.IsMonotonicSum())
		if d.Metric.Name == r.reading.Name() {
			return
		}
	}
	if m.names.screen.Suspect(d.written()) {
		m.names.isSuspect = true
	}
}

func (m *pointMaker) checkSampleName(s *sampled) {
	if !m.run.rule.hasMessageNames {
		return
	}
	m.names.sampled = append(m.names.sampled, s)
	if m.names.screen.Recall(&s.memo, s.written) {
		m.names.isSuspect = true
	}
}

// separateNames gives the attribute mqtt.name to the staged points that need it.
func (m *pointMaker) separateNames() {
	if !m.run.rule.hasMessageNames {
		return
	}
	if m.names.isSuspect {
		metrics := m.names.unstaged
		for _, s := range m.names.sampled {
			metrics = append(metrics, s.written)
		}
		for i := range m.points {
			metrics = append(metrics, m.points[i].written())
		}
		m.names.ambiguous = metricname.Ambiguous(metrics)
	}
	for i := range m.points {
		p := &m.points[i]
		if p.isAmbiguous || p.hasMessageName && m.names.ambiguous[p.Metric.Name] {
			p.Attributes = m.withName(p.Attributes, p.Metric.Name)
			p.Metric.Name = metricname.Exported(p.Metric.Name)
		}
	}
}

// sampleAttributes returns those of the staged sample at an index.
func (m *pointMaker) sampleAttributes(index int) attribute.Set {
	if m.names.ambiguous == nil {
		return m.frame.attributes
	}
	s := m.names.sampled[index]
	if s.hasMessageName && m.names.ambiguous[s.written.Name] {
		return m.withName(m.frame.attributes, s.written.Name)
	}
	return m.frame.attributes
}

func (m *pointMaker) withName(attributes attribute.Set, name string) attribute.Set {
	return m.run.newSet(attributes, 1).Put(metricname.AttributeKey, value.NewText(name))
}
