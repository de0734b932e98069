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

// RenewPresence takes a message that could not be read for a sign of life of the item's series from the arrival's source.
// If there are several, as behind a gateway, nobody can tell whose message it was, and nothing changes.
func (s *Store) RenewPresence(item *Options) {
	var only *series
	for h := range s.heldBySource() {
		if _, isPresence := h.series.behavior.(*signOfLife); !isPresence || h.series.item != item {
			continue
		}
		if only != nil {
			return
		}
		only = h.series
	}
	if only == nil || s.arrival.Time < only.seen {
		return
	}
	only.behavior.(*signOfLife).heard = s.clock.listening(s.arrival.Time)
	only.seen = s.arrival.Time
	only.hold.extend(&s.arrival)
	if only.value.Float() == 0 {
		only.value = only.value.Like(1)
		s.export(only, s.arrival.Time)
	}
	s.noteChange(only)
}

// hasTimedOut reports whether a series is a presence that must now turn 0.
func (s *Store) hasTimedOut(state *series, now instant) bool {
	p, isPresence := state.behavior.(*signOfLife)
	return isPresence && state.value.Float() != 0 && s.clock.listening(now) >= p.heard+instant(state.item.Timeout)
}
