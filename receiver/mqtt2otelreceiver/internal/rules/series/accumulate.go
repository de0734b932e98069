package series

import (
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
)

// accumulate adds a reading to a counter or a histogram. Its point waits for Flush.
func (s *Store) accumulate(state *series, r *Reading) error {
	sum := state.value.plus(r.Value)
	if math.IsInf(sum.value().Float(), 0) {
		return ErrOverflow
	}
	if !state.value.unsent {
		s.changed = append(s.changed, state)
	}
	sum.unsent = true
	state.value = sum
	if d := state.distribution; d != nil {
		value := r.Value.Float()
		bucket, _ := slices.BinarySearch(*d.Bounds, value)
		d.Counts[bucket]++
		d.Min, d.Max = min(d.Min, value), max(d.Max, value)
	}
	return nil
}

// Pending returns the number of points that Flush will add.
func (s *Store) Pending() int { return len(s.changed) }

// Flush adds one point for each counter and histogram that has changed.
func (s *Store) Flush() {
	for _, state := range s.changed {
		// Two batches can share an arrival time, but two points of a series cannot.
		state.newest, state.value.unsent = max(state.seen, state.newest+1), false
		s.emit(state, state.start, state.newest, state.value.value())
		if s.out.Delta {
			state.start, state.value = state.newest, number{isInt: true}
			if state.distribution != nil {
				clearDistribution(state.distribution)
			}
		}
	}
	clear(s.changed)
	s.changed = s.changed[:0]
}

func clearDistribution(d *output.Distribution) {
	clear(d.Counts)
	d.Min, d.Max = math.Inf(1), math.Inf(-1)
}
