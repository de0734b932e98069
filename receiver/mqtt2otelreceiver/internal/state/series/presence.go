package series

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

var presence = &Type{
	Name: "presence", Keys: []string{"timeout"}, Required: []string{"timeout"}, Default: "1", Hold: 24 * time.Hour, Live: true,
	ReadsText: true, Notation: "%s = %s (presence)", expand: recordOne,
	start:   func(*Reading) behavior { return &signOfLife{} },
	restore: func(_ *Store, r *record.Reader) behavior { return &signOfLife{heard: r.Time()} },
}

// signOfLife is 1 until the item's timeout has passed, and then 0.
type signOfLife struct {
	// heard is the time of the last message, on the listening clock.
	heard instant
}

func (*signOfLife) check(*series, *Reading) error { return nil }

func (p *signOfLife) record(s *Store, state *series, r *Reading) Outcome {
	if !s.isOutOfOrder(state, r) {
		p.heard = s.clock.listening(s.arrival.Time)
		s.update(state, r, telemetry.NumberOf(r.Value))
	}
	return Outcome{}
}

func (p *signOfLife) save(w *record.Writer) { w.Time(p.heard) }

// hasTimedOut reports whether a series is a presence that must now turn 0.
func (s *Store) hasTimedOut(state *series, now instant) bool {
	p, isPresence := state.behavior.(*signOfLife)
	return isPresence && state.value.Float() != 0 && s.clock.listening(now) >= p.heard+instant(state.item.Timeout)
}
