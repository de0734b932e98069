package series

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// redeliveryGap is the pause after which a series has had all its redeliveries. A broker sends them in one go.
const redeliveryGap = instant(500 * time.Millisecond)

// ExpectRedeliveries says that the state of the last run is lost. The backend may then have the readings that the broker
// delivers again, and all but the newest would read as a reset of their total. So a new total exports only that one.
func (s *Store) ExpectRedeliveries() {
	s.withheld = map[*series]struct{}{}
}

// withholds reports whether a reading of a total is to wait for further redeliveries. It comes before the series takes the reading.
func (s *Store) withholds(state *series, r *Reading) bool {
	if s.withheld == nil {
		return false
	}
	_, waits := s.withheld[state]
	// A reading with the device's time lands where it did before.
	isRedelivered := s.arrival.Duplicate && r.Metric.Monotonic && !r.OwnTime
	if isRedelivered && (waits || state.value.IsNone()) {
		s.withheld[state] = struct{}{}
		return true
	}
	if waits {
		s.release(state)
	}
	return false
}

func (s *Store) releaseWithheld(now instant) {
	bySerial := func(a, b *series) int { return cmp.Compare(a.serial, b.serial) }
	for _, state := range slices.SortedFunc(maps.Keys(s.withheld), bySerial) {
		if now >= state.seen+redeliveryGap {
			s.release(state)
		}
	}
}

func (s *Store) release(state *series) {
	delete(s.withheld, state)
	if !state.removed && !state.ended {
		s.export(state, state.seen)
	}
}
