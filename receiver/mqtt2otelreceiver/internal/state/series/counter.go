package series

import (
	"errors"
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// ErrOverflow refuses an increment that the sum cannot hold.
var ErrOverflow = errors.New("the sum would be infinite")

var counter = &Type{
	Name: "counter", Keys: []string{"value", "monotonic"}, Default: "1", Live: true, Accumulates: true, Notation: "%s += %s",
	form: output.Sum, start: func(*Reading) behavior { return sum{} },
}

// sum adds readings up. It gives one point for each batch, at Flush.
type sum struct{}

// owed is a sum that has changed, and the first message that changed it.
type owed struct {
	series  *series
	message int
}

func (sum) check(state *series, r *Reading) error {
	if math.IsInf(state.value.Float()+r.Value.Float(), 0) {
		return ErrOverflow
	}
	return nil
}

func (sum) record(s *sender, state *series, r *Reading) {
	number, now := output.NumberOf(r.Value), s.arrival.Time
	opens := r.Options.Hold > 0 && state.hold == nil
	if state.value.IsNone() {
		// An interval of no length would tell backends that the start is unknown.
		state.start, state.value = now-1, number.Like(0)
		if opens {
			state.start -= millisecond
		}
	}
	// increase() cannot see a series' first value, so one from before the event comes first.
	if opens {
		s.send(state, now-millisecond)
	}
	if !state.unsent {
		s.owed = append(s.owed, owed{state, s.out.Message()})
	}
	state.value, state.unsent = state.value.Plus(number), true
}

// Pending returns the number of points that Flush will add.
func (s *Store) Pending() int { return len(s.sender.owed) }

// Flush adds one point for each counter and histogram that has changed.
func (s *Store) Flush() {
	sender := &s.sender
	for _, o := range sender.owed {
		sender.out.Credit(o.message)
		sender.sendOwed(o.series)
	}
	sender.owed = output.Reused(sender.owed)
}

func (s *sender) sendOwed(state *series) {
	if !state.unsent {
		return
	}
	state.unsent = false
	s.send(state, state.seen)
	if state.identity.Value().Delta {
		state.start, state.value = state.sent, output.Int(0)
		if d, ok := state.behavior.(distributed); ok {
			clearDistribution(d.distribution())
		}
	}
}
