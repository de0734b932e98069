package series

import (
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// Gauge is the type of a plain reading.
var Gauge = &Type{
	Name: "gauge", Keys: []string{"value"}, Stateless: true, Notation: "%s = %s",
	isMeasured: true, start: startGauge, restore: restoreGauge,
}

type gauge struct{}

func startGauge(*Reading) behavior { return gauge{} }

func restoreGauge(*Store, *record.Reader) behavior { return gauge{} }

func (gauge) check(*series, *Reading) error { return nil }

func (gauge) record(s *Store, state *series, r *Reading) Outcome {
	number := telemetry.NumberOf(r.Value)
	if s.isOutOfOrder(state, r) {
		s.exportOutOfOrder(state, s.attributes.sorted, state.start, r.Time, number)
	} else {
		s.update(state, r, number)
	}
	return Outcome{}
}

func (gauge) save(*record.Writer) {}
