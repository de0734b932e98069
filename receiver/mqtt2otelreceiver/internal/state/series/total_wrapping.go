package series

import (
	"errors"
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// ErrOutOfRange refuses a value that a wrapping total cannot have.
var ErrOutOfRange = errors.New("the value is negative, or not below wraps_at")

// wrappingTotal adds up the steps of a device's counter that goes on from 0 at wraps_at.
type wrappingTotal struct {
	earlier history
	last    telemetry.Number
	wrapsAt float64
}

func (t *wrappingTotal) check(_ *series, r *Reading) error {
	if r.Options.WrapsAt != t.wrapsAt {
		return ErrConflict
	}
	number := telemetry.NumberOf(r.Value)
	if number.Float() < 0 || !number.Less(t.modulus()) {
		return ErrOutOfRange
	}
	return nil
}

// modulus is an integer where it can be, so that integers stay exact.
func (t *wrappingTotal) modulus() telemetry.Number {
	if t.wrapsAt == math.Trunc(t.wrapsAt) && t.wrapsAt < math.MaxInt64 {
		return telemetry.Int(int64(t.wrapsAt))
	}
	return telemetry.Double(t.wrapsAt)
}

func (t *wrappingTotal) record(s *Store, state *series, r *Reading) Outcome {
	// The sum at an earlier time is not known, so there is no point to export.
	if s.isOutOfOrder(state, r) {
		return Outcome{Event: OutOfOrder}
	}
	number := telemetry.NumberOf(r.Value)
	outcome := Outcome{Value: state.value}
	step := number.Minus(t.last)
	switch {
	case state.value.IsNone():
		state.start = min(r.Time, s.arrival.Time)
		outcome.Value = number.Like(0)
		t.last = number
	case t.earlier.isRepeat(&s.arrival, number, t.last):
		outcome.Event = Repeated
	case step.Float() < 0 && r.Options.ResetTolerance != nil && isDip(t.last, number, r.Options):
		outcome.Event = Dipped
	default:
		if step.Float() < 0 {
			step = step.Plus(t.modulus())
		}
		outcome.Value = state.value.Plus(step)
		t.earlier.add(state.seen, t.last, number)
		t.last = number
	}
	s.update(state, r, outcome.Value)
	return outcome
}

func (t *wrappingTotal) save(w *record.Writer) {
	w.Flags(true)
	t.earlier.save(w)
	w.Number(t.last)
	w.Float(t.wrapsAt)
}
