package value

import (
	"errors"
	"math"
)

const (
	// unitsPerByte is the work that a rule may do for each byte of limits.payload_size.
	unitsPerByte = 128
	// leastPayloadSize keeps a lowered limits.payload_size from shrinking the budget.
	leastPayloadSize = 2 << 20
	compileUnits     = 96 << 20
	// unitsPerAllocatedByte lets the budget bound memory as well as time.
	unitsPerAllocatedByte = 2
)

// ErrBudget is the error of all work past the budget. It holds no text from the message.
var ErrBudget = errors.New("the rule does too much work on this message; the allowance grows with limits.payload_size")

// Budget is what one rule may spend on one message, whichever parser, converter or loop does the work.
// A unit is about the time that one byte takes to scan, and at most 5 ns. The zero value allows nothing.
type Budget struct {
	limit, spent int
}

// NewBudget returns the budget that goes with a limits.payload_size.
func NewBudget(payloadSize int) *Budget {
	return &Budget{limit: unitsPerByte * max(payloadSize, leastPayloadSize)}
}

// NewCompileBudget returns the budget for compiling one expression or pattern, which bounds that to a fraction of a second.
func NewCompileBudget() *Budget { return &Budget{limit: compileUnits} }

// Spend charges work, where possible before it is done. Once it has failed, it fails until Renew.
func (b *Budget) Spend(units int) error {
	if units > b.limit-b.spent || units < 0 {
		b.spent = b.limit + 1
		return ErrBudget
	}
	b.spent += units
	return nil
}

// Allocate charges for memory that is about to be filled.
func (b *Budget) Allocate(bytes int) error {
	return b.Spend(unitsPerAllocatedByte * min(bytes, math.MaxInt/unitsPerAllocatedByte))
}

// Free takes note that allocated memory is no longer in use.
// A quarter of its charge stays, for the time that it took to fill and to collect.
func (b *Budget) Free(bytes int) {
	if b.spent <= b.limit {
		b.spent = max(b.spent-unitsPerAllocatedByte*bytes*3/4, 0)
	}
}

// Spent returns the units charged since Renew.
func (b *Budget) Spent() int { return b.spent }

// Left returns the units that can still be charged.
func (b *Budget) Left() int { return max(b.limit-b.spent, 0) }

// Renew starts over, for the next rule or message.
func (b *Budget) Renew() { b.spent = 0 }

// Limit returns the units that may be spent in all.
func (b *Budget) Limit() int { return b.limit }

// SetLimit changes the units that may be spent in all, until it is called again.
func (b *Budget) SetLimit(units int) { b.limit = units }
