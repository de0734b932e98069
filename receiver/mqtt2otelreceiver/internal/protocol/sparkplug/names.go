package sparkplug

import (
	"math/big"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metricname"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
)

// maxSuffixes bounds those that are compared for one birth. Past it, every metric with a namesake counts as ambiguous.
const maxSuffixes = 32

// suffixes is what Prometheus appends to a name.
type suffixes struct {
	unit      string
	isCounter bool
}

// compareNames looks at the whole birth, since a data message has only the metrics that changed.
func (t *table) compareNames() {
	metrics := t.metrics(func(d *definition) bool { return d.datatype != typeTemplate })
	ambiguous := metricname.Ambiguous(metrics)
	namesakes := metricname.Namesakes(metrics)
	for i := range t.definitions {
		t.definitions[i].isAmbiguous = ambiguous[t.name(index(i))]
		t.definitions[i].hasNamesake = namesakes[t.name(index(i))]
	}
}

// metrics returns the chosen definitions as gauges in their own units.
func (t *table) metrics(chosen func(*definition) bool) []metricname.Metric {
	var units unit.Cache
	var metrics []metricname.Metric
	for i := range t.definitions {
		if chosen(&t.definitions[i]) {
			metrics = append(metrics, metricname.Metric{Name: t.name(index(i)), Unit: units.Respell(t.unit(index(i)))})
		}
	}
	return metrics
}

// isAmbiguous reports whether a metric needs mqtt.name if a rule gives it these suffixes.
func (t *table) isAmbiguous(i index, s suffixes) bool {
	d := &t.definitions[i]
	if d.isAmbiguous || !d.hasNamesake {
		return d.isAmbiguous
	}
	if t.merged[s] == nil {
		if len(t.merged) == maxSuffixes {
			return true
		}
		t.compareWith(s)
	}
	return t.merged[s].Bit(int(i)) == 1
}

// compareWith allows for a rule that gives the suffixes to all the namesakes, or to only some.
func (t *table) compareWith(s suffixes) {
	// The unit may be a piece of a payload, all of which the map would keep in memory.
	s.unit = strings.Clone(s.unit)
	metrics := t.metrics(func(d *definition) bool { return d.hasNamesake })
	for _, m := range metrics {
		metrics = append(metrics,
			metricname.Metric{Name: m.Name, Unit: m.Unit, IsCounter: s.isCounter},
			metricname.Metric{Name: m.Name, Unit: s.unit, IsCounter: s.isCounter})
	}
	ambiguous := metricname.Ambiguous(metrics)
	bits := new(big.Int)
	for i := range t.definitions {
		if ambiguous[t.name(index(i))] {
			bits.SetBit(bits, i, 1)
		}
	}
	if t.merged == nil {
		t.merged = map[suffixes]*big.Int{}
	}
	t.merged[s] = bits
}
