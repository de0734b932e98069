// Package pace says how long the messages of a steady flow may wait for a batch to fill.
package pace

import "time"

const (
	// The delay is shortestDelay up to 1,000 messages a second, and rises to longestDelay at 5,000.
	shortestDelay = 4 * time.Millisecond
	longestDelay  = 20 * time.Millisecond
	delayPerRate  = shortestDelay / 1000
)

// Meter measures the rate of a flow. A small batch costs more in wake-ups and
// exports than in rules, so the busier the flow is, the longer it pays to wait.
type Meter struct {
	since time.Time
	count int
	// rate is in messages a second.
	rate float64
}

// Count notes messages that came up to now.
func (m *Meter) Count(messages int, now time.Time) {
	m.count += messages
	elapsed := now.Sub(m.since)
	if elapsed >= time.Second {
		*m = Meter{since: now, rate: float64(m.count) / elapsed.Seconds()}
	}
}

// Delay returns how long a message may wait for others.
func (m *Meter) Delay() time.Duration {
	return min(max(time.Duration(m.rate)*delayPerRate, shortestDelay), longestDelay)
}
