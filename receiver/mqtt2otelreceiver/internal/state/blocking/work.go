package blocking

import "time"

// Work is measured in the units of value.Budget, each of which takes at most 5 ns.
const (
	// A message may take baseWork, and workPerByte for each byte on the wire or in its output, at no charge.
	// That is some thirty times what ordinary rules need.
	baseWork    = 64 << 10
	workPerByte = 256
	// Work beyond that is charged to the topic. It regains workPerSecond, and may be workAllowance in debt.
	workPerSecond = 20_000_000
	workAllowance = 3 * time.Second
)

// FairWork returns the work that is in proportion to a number of bytes of a message and its output.
func FairWork(bytes int) int { return baseWork + workPerByte*bytes }

// Debts keeps topics whose messages take much work and give little from holding up the others.
// A topic that has used up its allowance is not blocked: its messages are only held to FairWork.
type Debts struct {
	capacity int
	// repaid holds the time at which each topic will be free of debt.
	repaid map[uint64]time.Time
}

// NewDebts returns Debts that remember up to capacity topics.
func NewDebts(capacity int) *Debts {
	return &Debts{capacity: capacity, repaid: map[uint64]time.Time{}}
}

// Overdrawn reports whether a topic has used up its allowance.
func (d *Debts) Overdrawn(topic uint64, arrival *time.Time) bool {
	if len(d.repaid) == 0 {
		return false
	}
	repaid, inDebt := d.repaid[topic]
	if inDebt && !repaid.After(*arrival) {
		delete(d.repaid, topic)
	}
	return inDebt && repaid.Sub(*arrival) > workAllowance
}

// Charge adds work beyond FairWork to a topic's debt.
func (d *Debts) Charge(topic uint64, arrival time.Time, work int) {
	repaid, inDebt := d.repaid[topic]
	if !inDebt && len(d.repaid) >= d.capacity {
		// Forgetting a debt costs one more expensive run, so any topic will do.
		for other := range d.repaid {
			delete(d.repaid, other)
			break
		}
	}
	if repaid.Before(arrival) {
		repaid = arrival
	}
	d.repaid[topic] = repaid.Add(time.Duration(work) * (time.Second / workPerSecond))
}
