package series

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// timeline is the newest time that a topic's last message bore, and the last time that the topic's points have taken.
type timeline struct {
	given, last instant
}

// topicTimes keeps arrival times and device times on separate timelines, since two rules may read one message by both.
type topicTimes struct {
	arrival, device timeline
}

// stamping is what one message has done to a timeline.
type stamping struct {
	line *timeline
	// before is the timeline as the message found it.
	before timeline
	// given is the message's newest time so far, and stamp what became of it.
	given instant
	stamp telemetry.Stamp
}

// topicClock stands in for series that keep no state, and so do not know the time of their own last point.
type topicClock struct {
	times recent[topicTimes]
	// message and source say what arrival and device belong to.
	message         uint64
	source          string
	arrival, device stamping
}

func (c *topicClock) turnTo(arrival *Arrival) {
	entry := c.times.use(arrival.Source)
	times := &entry.value
	c.message = arrival.Message
	c.source = entry.key
	c.arrival = stamping{line: &times.arrival, before: times.arrival}
	c.device = stamping{line: &times.device, before: times.device}
}

// Stamp returns the time for those points of the arrival that keep no state, and that bear the given time.
// Successive messages of a topic that bear the same time get different ones. ownTime is set for a time from the device.
func (s *Store) Stamp(given pcommon.Timestamp, ownTime bool) telemetry.Stamp {
	c := &s.topics
	if c.message != s.arrival.Message || c.source != s.arrival.Source {
		c.turnTo(&s.arrival)
	}
	current := &c.arrival
	if ownTime {
		current = &c.device
	}
	switch {
	case given == current.given:
		return current.stamp
	case given < current.given:
		return telemetry.Stamp{Time: given}
	case given < current.before.given:
		// The clock was set back, unless a newer time follows in this message.
		*current.line = timeline{given: given, last: given}
		current.stamp = telemetry.Stamp{Time: given}
	default:
		if current.given < current.before.given {
			*current.line = current.before
		}
		current.line.given = given
		current.stamp = s.sink.Reserve(&current.line.last, given, s.arrival.Time, true)
	}
	current.given = given
	return current.stamp
}

func writeTopicTimes(w *record.Writer, times topicTimes) {
	for _, line := range []timeline{times.arrival, times.device} {
		w.Time(line.given)
		w.TimeNear(line.given, line.last)
	}
}

func readTopicTimes(r *record.Reader) (times topicTimes) {
	for _, line := range []*timeline{&times.arrival, &times.device} {
		line.given = r.Time()
		line.last = r.TimeNear(line.given)
	}
	return times
}
