package blocking

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// pace is an allowance of tries: it holds burst of them, and regains one in each interval.
type pace struct {
	burst    int
	interval time.Duration
}

// The allowances that apply when no retry_after is written.
var (
	blockedPace     = pace{burst: 3, interval: time.Second}
	deactivatedPace = pace{burst: 100, interval: time.Second / 100}
)

// retry decides when something that is blocked or deactivated gets another try.
type retry struct {
	// next is the earliest arrival that the allowance admits. It is zero if only a reload helps.
	next time.Time
	pace pace
	// The messages of a backlog all arrive at once, so waiting for the allowance would skip them all.
	// A try therefore also follows after gap skipped messages, and gap doubles each time. It is 0 with retry_after.
	skipped, gap int
}

// newRetry starts with a full allowance or, with retry_after, with the wait.
func newRetry(policy *config.Policy, healing pace, now time.Time) retry {
	switch {
	case policy.Heals:
		return retry{next: healing.fullAt(now), pace: healing, gap: 1}
	case policy.RetryAfter > 0:
		return retry{next: now.Add(policy.RetryAfter), pace: pace{burst: 1, interval: policy.RetryAfter}}
	}
	return retry{}
}

// fullAt returns the value of retry.next for an allowance that is full at the given time.
func (p pace) fullAt(now time.Time) time.Time {
	return now.Add(-time.Duration(p.burst-1) * p.interval)
}

func (r *retry) admits(arrival time.Time) bool {
	if r.hasAllowance(arrival) || r.gap > 0 && r.skipped >= r.gap {
		return true
	}
	r.skipped++
	return false
}

func (r *retry) hasAllowance(arrival time.Time) bool {
	return !r.next.IsZero() && !arrival.Before(r.next)
}

// failed uses up the try that admits has granted.
func (r *retry) failed(arrival time.Time) {
	r.skipped = 0
	if !r.hasAllowance(arrival) {
		r.gap *= 2
		return
	}
	if full := r.pace.fullAt(arrival); r.next.Before(full) {
		r.next = full
	}
	r.next = r.next.Add(r.pace.interval)
}
