package wire

import "time"

const (
	// The pace is shortestPace up to 1,000 messages a second, and rises to longestPace at 5,000.
	shortestPace = 4 * time.Millisecond
	longestPace  = 20 * time.Millisecond
	pacePerRate  = shortestPace / 1000
)

// Pacer says how long the messages of a steady flow may gather. A small batch costs
// more in wake-ups and exports than in rules, and that matters more the busier the flow is.
type Pacer struct {
	since time.Time
	count int
	// rate is in messages a second.
	rate float64
}

// Count notes messages that came up to now.
func (p *Pacer) Count(messages int, now time.Time) {
	p.count += messages
	if elapsed := now.Sub(p.since); elapsed >= time.Second {
		*p = Pacer{since: now, rate: float64(p.count) / elapsed.Seconds()}
	}
}

// Pace returns the time to gather.
func (p *Pacer) Pace() time.Duration {
	return min(max(time.Duration(p.rate)*pacePerRate, shortestPace), longestPace)
}
