package series

import (
	"errors"
	"math"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// zeroLead is how long before its first event a counter or histogram has its zero point.
const zeroLead = instant(time.Millisecond)

// ErrOverflow refuses an increment that the sum cannot hold.
var ErrOverflow = errors.New("the sum would be infinite")

var counter = &Type{
	Name: "counter", Keys: []string{"value", "monotonic"}, Default: "1", Live: true, Accumulates: true, Notation: "%s += %s",
	form:    telemetry.Sum,
	start:   func(*Reading) behavior { return sum{} },
	restore: func(*Store, *record.Reader) behavior { return sum{} },
}

// sum adds readings up. It gives one point for each batch, at Flush.
type sum struct{}

// dirtySum is a counter or histogram that has changed, and the first message that changed it.
type dirtySum struct {
	series  *series
	message int
}

func (sum) check(state *series, r *Reading) error {
	if math.IsInf(state.value.Float()+r.Value.Float(), 0) {
		return ErrOverflow
	}
	return nil
}

func (sum) record(s *Store, state *series, r *Reading) Outcome {
	number := telemetry.NumberOf(r.Value)
	now := s.arrival.Time
	// increase() cannot see the first value of a series, nor the first after an end point. So the value before the event comes first.
	opens := !r.Metric.Delta && (state.value.IsNone() || state.ended)
	if state.value.IsNone() {
		state.value = number.Like(0)
		// An interval of no length would tell backends that the start is unknown.
		state.start = now - 1
		if opens {
			state.start -= zeroLead
		}
	}
	if opens {
		s.exportWith(state, s.attributes.sorted, now-zeroLead)
	}
	state.ended = false
	state.value = state.value.Plus(number)
	s.markDirty(state)
	return Outcome{Value: state.value}
}

func (sum) save(*record.Writer) {}

func (s *Store) markDirty(state *series) {
	if !state.dirty {
		state.dirty = true
		s.dirty = append(s.dirty, dirtySum{series: state, message: s.sink.Message()})
	}
}

// Pending returns the number of points that Flush will add.
func (s *Store) Pending() int { return len(s.dirty) }

// Flush adds one point for each counter and histogram that has changed.
func (s *Store) Flush() {
	for _, changed := range s.dirty {
		s.sink.Credit(changed.message)
		s.exportIfDirty(changed.series)
	}
	s.dirty = telemetry.Reused(s.dirty)
}

func (s *Store) exportIfDirty(state *series) {
	if !state.dirty {
		return
	}
	state.dirty = false
	s.export(state, state.seen)
	if !state.identity.Value().Delta {
		return
	}
	state.start = state.sent
	state.value = telemetry.Int(0)
	if b, isHistogram := state.behavior.(*buckets); isHistogram {
		b.clear()
	}
}
