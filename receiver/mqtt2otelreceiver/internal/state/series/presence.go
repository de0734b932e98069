package series

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

var presence = &Type{
	Name: "presence", Keys: []string{"timeout"}, Required: []string{"timeout"}, Default: "1", Hold: 24 * time.Hour, Live: true,
	ReadsText: true, Notation: "%s = %s (presence)", expand: recordOne, start: func(*Reading) behavior { return &signOfLife{} },
}

// signOfLife is 1 until its deadline, and then 0.
type signOfLife struct {
	takesAll
	// deadline is on a clock that stands still while the receiver is disconnected.
	deadline instant
}

func (p *signOfLife) record(s *sender, state *series, r *Reading) {
	if !s.isLate(state, r) {
		p.deadline = s.arrival.Time - s.offline + instant(r.Options.Timeout)
		s.update(state, r, output.NumberOf(r.Value))
	}
}

func (p *signOfLife) tick(s *sender, state *series, now instant) bool {
	if state.value.Float() == 0 || now-s.offline < p.deadline {
		return false
	}
	state.value = state.value.Like(0)
	return true
}
