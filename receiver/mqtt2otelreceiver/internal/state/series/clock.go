package series

import "cmp"

// maxRecent is the number of keys that a recent table is sure to remember.
const maxRecent = 1 << 14

// recent remembers the keys that were put last, in bounded memory. The zero value is empty.
type recent[V any] struct {
	young, old map[uint64]V
}

func (r *recent[V]) get(key uint64) (V, bool) {
	if v, known := r.young[key]; known {
		return v, true
	}
	v, known := r.old[key]
	return v, known
}

func (r *recent[V]) put(key uint64, v V) {
	if len(r.young) == maxRecent {
		r.young, r.old = r.old, r.young
		clear(r.young)
	}
	if r.young == nil {
		r.young = map[uint64]V{}
	}
	r.young[key] = v
}

// timeline is the newest time that a topic's last message bore, and the last time that the topic's points have taken.
type timeline struct {
	given, last instant
}

// topicTimes keeps arrival times and device times on separate timelines, since two rules may read one message by both.
type topicTimes struct {
	arrival, device timeline
}

// stamp is the time of a message's points that keep no state.
type stamp struct {
	at     instant
	shared bool
}

// stamping is what one message has done to a timeline.
type stamping struct {
	line *timeline
	// before is the timeline as the message found it.
	before timeline
	// given is the message's newest time so far, and stamp what became of it.
	given instant
	stamp stamp
}

// topicClock spreads successive messages of a topic that bear the same time, for series that keep no time of their own.
type topicClock struct {
	topics recent[*topicTimes]
	// message and source say what arrival and device belong to.
	message, source uint64
	arrival, device stamping
}

func (s *sender) stamp(given instant, ownTime bool) stamp {
	c := &s.clock
	if c.message != s.arrival.Message || c.source != s.arrival.Source {
		c.message = s.arrival.Message
		c.source = s.arrival.Source
		times := c.topics.young[c.source]
		if times == nil {
			times = cmp.Or(c.topics.old[c.source], &topicTimes{})
			c.topics.put(c.source, times)
		}
		c.arrival = stamping{line: &times.arrival, before: times.arrival}
		c.device = stamping{line: &times.device, before: times.device}
	}
	current := &c.arrival
	if ownTime {
		current = &c.device
	}
	switch {
	case given == current.given:
		return current.stamp
	case given < current.given:
		return stamp{at: given}
	case given < current.before.given:
		// The clock was set back, unless a newer time follows in this message.
		*current.line = timeline{given: given, last: given}
		current.stamp = stamp{at: given}
	default:
		if current.given < current.before.given {
			*current.line = current.before
		}
		current.line.given = given
		current.stamp.at, current.stamp.shared = s.out.Reserve(&current.line.last, given, s.arrival.Time, true)
	}
	current.given = given
	return current.stamp
}
