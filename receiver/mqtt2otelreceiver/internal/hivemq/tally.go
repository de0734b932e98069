package hivemq

import (
	"maps"
	"slices"
	"strings"
)

// tally counts names within a budget of memory. When that is spent it forgets the
// rarer half, as the Misra-Gries sketch does, so a frequent name gets in however late it comes.
type tally[V any] struct {
	rows         map[tallyKey]*tallyRow[V]
	budget, used int
	// rowCost is about the bytes that a row takes beside its name.
	rowCost int
	// floor is the most that a forgotten name can have counted; 0 while all counts are exact.
	floor int64
}

type tallyKey struct {
	// group keeps equal names apart.
	group int64
	name  string
}

type tallyRow[V any] struct {
	count int64
	// missed is the most that the name can have counted before this row was made.
	missed int64
	cost   int
	value  V
}

func newTally[V any](budget, rowCost int) *tally[V] {
	return &tally[V]{rows: map[tallyKey]*tallyRow[V]{}, budget: budget, rowCost: rowCost}
}

// add counts one and returns the name's row, which is valid until the next call.
func (t *tally[V]) add(group int64, name string) *tallyRow[V] {
	for t.used > t.budget {
		t.forgetRarerHalf()
	}
	row := t.rows[tallyKey{group, name}]
	if row == nil {
		row = &tallyRow[V]{missed: t.floor}
		t.rows[tallyKey{group, strings.Clone(name)}] = row
		t.charge(row, t.rowCost+len(name))
	}
	row.count++
	return row
}

// charge accounts for memory that a row's value has taken.
func (t *tally[V]) charge(row *tallyRow[V], bytes int) {
	row.cost += bytes
	t.used += bytes
}

func (t *tally[V]) forgetRarerHalf() {
	weights := make([]int64, 0, len(t.rows))
	for _, row := range t.rows {
		weights = append(weights, row.count+row.missed)
	}
	slices.Sort(weights)
	t.floor = weights[(len(weights)-1)/2]
	maps.DeleteFunc(t.rows, func(_ tallyKey, row *tallyRow[V]) bool {
		rare := row.count+row.missed <= t.floor
		if rare {
			t.used -= row.cost
		}
		return rare
	})
}
