package series

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"

// Gauge is the type of a plain reading.
var Gauge = &Type{Name: "gauge", Keys: []string{"value"}, Stateless: true, Notation: "%s = %s", start: startGauge}

type gauge struct{ takesAll }

func startGauge(*Reading) behavior { return gauge{} }

func (gauge) record(s *sender, state *series, r *Reading) {
	number := output.NumberOf(r.Value)
	if s.isLate(state, r) {
		s.sendApart(state, r.Time, number)
		return
	}
	s.update(state, r, number)
}
