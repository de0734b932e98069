package series

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// clock is what the store knows of the passing of time.
type clock struct {
	// latest is the latest arrival or tick.
	latest              instant
	lastTick, lastSweep instant
	// deaf is the total time in which the receiver could not hear its devices, and resumed the end of the last such time.
	deaf, resumed instant
}

// listening converts a time to a clock that stands still while the receiver cannot hear its devices.
func (c *clock) listening(t instant) instant { return max(t, c.resumed) - c.deaf }

// ExcuseSilence says that the receiver could not hear its devices between two times.
// That time does not count towards a presence timeout.
func (s *Store) ExcuseSilence(from, to pcommon.Timestamp) {
	from = max(from, s.clock.resumed)
	if to > from {
		s.clock.deaf += to - from
		s.clock.resumed = to
	}
}

// Tick repeats and ends held values, and forgets idle series.
// While the receiver is not connected it cannot know that a value still stands, so none is repeated.
func (s *Store) Tick(now pcommon.Timestamp, connected bool) {
	if !connected && s.clock.lastTick > 0 {
		s.ExcuseSilence(s.clock.lastTick, now)
	}
	s.clock.lastTick = now
	s.Begin(Arrival{Time: now})
	s.releaseWithheld(now)
	s.tickHolds(now, connected)
	// A sweep visits every series, so it runs far less often than ticks do.
	if now < s.clock.lastSweep+instant(min(s.settings.Idle/10, time.Minute)) {
		return
	}
	s.clock.lastSweep = now
	for _, state := range s.series {
		if state.isIdle(now, s.settings.Idle) {
			s.remove(state)
		}
	}
}
