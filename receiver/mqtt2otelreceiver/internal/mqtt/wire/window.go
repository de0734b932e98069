package wire

import "time"

const (
	// windowMemory is how long an estimate stands, as resent packets can make it too high.
	windowMemory = 10 * time.Second
	// mostPerMillisecond is about the number of messages that a fast broker sends on one connection.
	mostPerMillisecond = 100
)

// window estimates how many messages the broker leaves unacknowledged, which
// no broker announces. It is at least the most that were in flight at once.
type window struct {
	received, peak int64
	since          time.Time
}

// add counts a message, and reports whether the window may now be full.
func (w *window) add(acknowledged int64, now time.Time) bool {
	if now.Sub(w.since) > windowMemory {
		w.peak = 0
		w.since = now
	}
	w.received++
	inFlight := w.received - acknowledged
	w.peak = max(w.peak, inFlight)
	return inFlight == w.peak
}

// timeToFill returns how long a fast broker needs to fill the window.
// It rounds down to milliseconds, since no sleep is shorter than one.
func (w *window) timeToFill(acknowledged int64) time.Duration {
	room := w.peak - (w.received - acknowledged)
	return time.Duration(room/mostPerMillisecond) * time.Millisecond
}
