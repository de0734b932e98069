package series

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

// topicClock gives the messages of one topic different milliseconds, for series that keep no time of their own.
type topicClock struct {
	topics recent[lastStamp]
	// message is the one that current belongs to.
	message, source uint64
	current         lastStamp
}

type lastStamp struct {
	arrival, time instant
	// crowdedIn is the batch, counted from 1, in which further messages share this time.
	crowdedIn int
}

// stamp returns the time of an arrival's points, and whether they replace the unsent ones of that time.
func (c *topicClock) stamp(arrival *Arrival, takes int) (t instant, crowded bool) {
	if c.message != arrival.Message || c.source != arrival.Source {
		last, _ := c.topics.get(arrival.Source)
		c.message, c.source, c.current = arrival.Message, arrival.Source, last.next(arrival.Time, takes+1)
		c.topics.put(arrival.Source, c.current)
	}
	return c.current.time, c.current.crowdedIn > 0
}

func (last lastStamp) next(now instant, batch int) lastStamp {
	switch {
	case isLaterMillisecond(now, last.time) || now < last.arrival || last.time >= now+maxLead:
		return lastStamp{arrival: now, time: now}
	case last.time < now+crowdedLead:
		return lastStamp{arrival: now, time: last.time + millisecond}
	case last.crowdedIn == batch:
		return lastStamp{arrival: now, time: last.time, crowdedIn: batch}
	}
	return lastStamp{arrival: now, time: last.time + millisecond, crowdedIn: batch}
}
