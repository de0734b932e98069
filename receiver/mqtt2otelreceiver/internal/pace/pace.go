// Package pace says how long the messages of a steady flow may wait for a batch to fill.
package pace

import "time"

const (
	// The delay is shortestDelay up to lowRate, in messages a second, and rises to longestDelay at highRate.
	shortestDelay = 4 * time.Millisecond
	longestDelay  = 100 * time.Millisecond
	lowRate       = 1000
	highRate      = 5000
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
	rate := min(max(int(m.rate), lowRate), highRate)
	return shortestDelay + (longestDelay-shortestDelay)*time.Duration(rate-lowRate)/(highRate-lowRate)
}
