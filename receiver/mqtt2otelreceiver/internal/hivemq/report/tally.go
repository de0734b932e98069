package report

import (
	"hash/maphash"
	"slices"
	"strings"
)

// tally counts names within a budget of memory. When that is spent it forgets the
// rarer half, as the Misra-Gries sketch does, so a frequent name gets in however late it comes.
type tally[V any] struct {
	rows []*tallyRow[V]
	// byHash spares reading the names, which are rarely in the CPU's cache.
	// Among so few rows, randomly seeded hashes of 64 bits do not collide.
	byHash       map[uint64]*tallyRow[V]
	seed         maphash.Seed
	budget, used int
	// rowCost is about the bytes that a row takes beside its name.
	rowCost int
	// floor is the most that a forgotten name can have counted; 0 while all counts are exact.
	floor int64
}

type tallyRow[V any] struct {
	count int64
	// missed is the most that the name can have counted before this row was made.
	missed int64
	hash   uint64
	cost   int
	// group keeps equal names apart.
	group int64
	name  string
	value V
}

func newTally[V any](budget, rowCost int) *tally[V] {
	return &tally[V]{byHash: map[uint64]*tallyRow[V]{}, seed: maphash.MakeSeed(), budget: budget, rowCost: rowCost}
}

// add counts one and returns the name's row, which is valid until the next call.
func (t *tally[V]) add(group int64, name string) *tallyRow[V] {
	for t.used > t.budget {
		t.forgetRarerHalf()
	}
	hash := maphash.String(t.seed, name) + uint64(group)
	row := t.byHash[hash]
	if row == nil {
		row = &tallyRow[V]{missed: t.floor, hash: hash, group: group, name: strings.Clone(name)}
		t.rows = append(t.rows, row)
		t.byHash[hash] = row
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
	weights := make([]int64, len(t.rows))
	for i, row := range t.rows {
		weights[i] = row.count + row.missed
	}
	slices.Sort(weights)
	t.floor = weights[(len(weights)-1)/2]
	t.rows = slices.DeleteFunc(t.rows, func(row *tallyRow[V]) bool { return row.count+row.missed <= t.floor })
	t.used = 0
	clear(t.byHash)
	for _, row := range t.rows {
		t.byHash[row.hash] = row
		t.used += row.cost
	}
}
