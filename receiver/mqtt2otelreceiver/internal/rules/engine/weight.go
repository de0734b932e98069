package engine

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// weight is what a piece of output costs: bytes in OTLP, and units of the budget to build its pdata.
type weight struct {
	size, work int
}

func (w weight) plus(other weight) weight { return weight{w.size + other.size, w.work + other.work} }

func weighValue(v value.Value) weight {
	shape := v.Shape()
	return weight{shape.Size, shape.Work}
}

func weighSet(set attribute.Set) weight {
	// pdata compares each new key with all before it.
	w := weight{work: len(set) * len(set) / 4}
	for i := range set {
		w = w.plus(weighValue(set[i].Value))
		w.size += attribute.Framing + len(set[i].Key)
	}
	return w
}
