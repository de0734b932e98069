package series

import (
	"errors"
	"slices"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
)

// repeatWindow is how long a total's earlier value can come again as a repeat.
const repeatWindow = time.Minute

// ErrOutOfRange refuses a value that a wrapping total cannot have.
var ErrOutOfRange = errors.New("the value is not below wraps_at")

var total = &Type{
	Name: "total", Keys: []string{"value", "monotonic", "reset_tolerance", "wraps_at"}, Notation: "%s = %s (total)",
	form: output.Sum, start: startTotal,
}

func startTotal(r *Reading) behavior {
	if r.Options.WrapsAt > 0 {
		return &wrappingTotal{}
	}
	return &runningTotal{}
}

// runningTotal passes the device's total on, and tells a reset from a message that came twice.
type runningTotal struct {
	takesAll
	earlier history
}

func (t *runningTotal) record(s *Store, state *series, r *Reading) {
	number := output.NumberOf(r.Value)
	if s.isLate(state, r) {
		s.sendApart(state, r.Time, number)
		return
	}
	switch {
	case state.value.IsNone():
		state.start = min(r.Time, s.arrival.Time)
	case !r.Metric.Monotonic || state.value.Minus(number).Float() <= 0:
		t.earlier.add(state, state.value, number)
	case t.earlier.excusesFall(s.arrival, r, state.value):
		number = state.value
	default:
		state.start, t.earlier = state.sent+1, history{}
	}
	s.update(state, r, number)
}

// wrappingTotal adds up the steps of a counter that goes round.
type wrappingTotal struct {
	earlier history
	last    output.Number
}

func (*wrappingTotal) check(_ *series, r *Reading) error {
	if r.Options.WrapsAt > 0 && r.Value.Float() >= r.Options.WrapsAt {
		return ErrOutOfRange
	}
	return nil
}

func (t *wrappingTotal) record(s *Store, state *series, r *Reading) {
	// The sum at an earlier time is not known.
	if s.isLate(state, r) {
		return
	}
	number, sum := output.NumberOf(r.Value), state.value
	if sum.IsNone() {
		state.start, t.last, sum = min(r.Time, s.arrival.Time), number, number.Like(0)
	}
	step := number.Minus(t.last)
	switch falls := step.Float() < 0; {
	// A repeat from before the last wrap looks like a rise.
	case falls && t.earlier.excusesFall(s.arrival, r, t.last), s.arrival.Duplicate && t.earlier.has(number, s.arrival.Time):
		number, step = t.last, sum.Like(0)
	case falls && r.Options.WrapsAt == float64(int64(r.Options.WrapsAt)):
		step = step.Plus(sum.Like(int64(r.Options.WrapsAt)))
	case falls:
		step = step.Plus(output.Double(r.Options.WrapsAt))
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

// excusesFall reports whether a reading below current is a repeat or a small dip, and so no reset.
func (h *history) excusesFall(arrival Arrival, r *Reading, current output.Number) bool {
	number := output.NumberOf(r.Value)
	return arrival.Duplicate ||
		number.Float() > current.Float()/2 && h.has(number, arrival.Time) ||
		current.Minus(number).Float() <= r.Options.ResetTolerance
}

func seconds(t instant) uint32 { return uint32(t / instant(time.Second)) }
