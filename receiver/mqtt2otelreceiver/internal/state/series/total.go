package series

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// repeatWindow is how long a total's earlier value can come again as a repeat.
const repeatWindow = time.Minute

// ErrOutOfRange refuses a value that a wrapping total cannot have.
var ErrOutOfRange = errors.New("the value is negative, or not below wraps_at")

var total = &Type{
	Name: "total", Keys: []string{"value", "monotonic", "reset_tolerance", "wraps_at"}, Notation: "%s = %s (total)",
	form: output.Sum, start: startTotal,
}

func startTotal(r *Reading) behavior {
	if r.Options.WrapsAt > 0 {
		return &wrappingTotal{wrapsAt: r.Options.WrapsAt}
	}
	return &runningTotal{}
}

// runningTotal passes the device's total on, and tells a reset from a message that came twice.
type runningTotal struct {
	earlier history
}

func (*runningTotal) check(_ *series, r *Reading) error {
	if r.Options.WrapsAt > 0 {
		return ErrConflict
	}
	return nil
}

func (t *runningTotal) record(s *sender, state *series, r *Reading) {
	number := output.NumberOf(r.Value)
	if s.isLate(state, r) {
		s.sendApart(state, r.Time, number)
		return
	}
	switch {
	case state.value.IsNone():
		state.start = min(r.Time, s.arrival.Time)
	case !r.Metric.Monotonic:
	case t.earlier.excuses(&s.arrival, r, state.value):
		number = state.value
	default:
		t.earlier.add(state, state.value, number)
		if number.Minus(state.value).Float() < 0 {
			state.start = state.sent + 1
		}
	}
	s.update(state, r, number)
}

// wrappingTotal adds up the steps of a counter that goes round.
type wrappingTotal struct {
	earlier history
	last    output.Number
	wrapsAt float64
}

func (t *wrappingTotal) check(_ *series, r *Reading) error {
	if r.Options.WrapsAt != t.wrapsAt {
		return ErrConflict
	}
	if number := output.NumberOf(r.Value); number.Float() < 0 || number.Minus(t.modulus()).Float() >= 0 {
		return ErrOutOfRange
	}
	return nil
}

// modulus is an integer where it can be, so that integers stay exact.
func (t *wrappingTotal) modulus() output.Number {
	if t.wrapsAt == math.Trunc(t.wrapsAt) && t.wrapsAt < math.MaxInt64 {
		return output.Int(int64(t.wrapsAt))
	}
	return output.Double(t.wrapsAt)
}

func (t *wrappingTotal) record(s *sender, state *series, r *Reading) {
	// The sum at an earlier time is not known.
	if s.isLate(state, r) {
		return
	}
	number, sum := output.NumberOf(r.Value), state.value
	if sum.IsNone() {
		state.start, t.last, sum = min(r.Time, s.arrival.Time), number, number.Like(0)
	}
	step := number.Minus(t.last)
	if t.earlier.excuses(&s.arrival, r, t.last) {
		number, step = t.last, sum.Like(0)
	} else if step.Float() < 0 {
		step = step.Plus(t.modulus())
	}
	t.earlier.add(state, t.last, number)
	t.last = number
	s.update(state, r, sum.Plus(step))
}

// history holds the three values before the current one, the newest first.
type history [3]pastValue

type pastValue struct {
	fingerprint uint32
	// seen is in epoch seconds.
	seen uint32
}

// add notes the current value, if the next one differs.
func (h *history) add(state *series, current, next output.Number) {
	if current != next {
		*h = history{{current.Fingerprint(), seconds(state.seen)}, h[0], h[1]}
	}
}

func (h *history) has(number output.Number, now instant) bool {
	return slices.ContainsFunc(h[:], func(past pastValue) bool {
		return past.fingerprint == number.Fingerprint() && seconds(now)-past.seen <= seconds(instant(repeatWindow))
	})
}

// excuses reports whether a reading is a repeat or a small dip, and so leaves the current value as it is.
func (h *history) excuses(arrival *Arrival, r *Reading, current output.Number) bool {
	number := output.NumberOf(r.Value)
	fall := current.Minus(number).Float()
	if fall <= 0 {
		// A repeat from before a reset or a wrap looks like a rise.
		return arrival.Duplicate && h.has(number, arrival.Time)
	}
	return arrival.Duplicate || fall <= r.Options.ResetTolerance || number.Float() > current.Float()/2 && h.has(number, arrival.Time)
}

func seconds(t instant) uint32 { return uint32(t / instant(time.Second)) }
