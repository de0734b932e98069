// Package fairshare picks what to evict from a bounded store, so that whoever takes the most room gives way first.
// A device that invents keys without end then pushes out only its own entries.
package fairshare

import (
	"container/heap"
	"iter"
	"strings"
)

// Table sorts entries into named groups, such as topics, and knows which group weighs the most.
// It evicts nothing itself. The zero value is an empty table.
type Table[V any] struct {
	// Allowance is the weight up to which groups count as equally small. Set it before the first Add.
	Allowance int

	groups   map[string]*Group[V]
	byWeight groupHeap[V]
	weight   int
	// serial counts up with each Add and Touch.
	serial uint64
}

// Group is the entries that are charged to one name, from the oldest to the newest. It exists while it has any.
type Group[V any] struct {
	table          *Table[V]
	name           string
	oldest, newest *Entry[V]
	weight         int
	heapIndex      int
}

// Entry is a value's place in a table.
type Entry[V any] struct {
	Value V

	group        *Group[V]
	older, newer *Entry[V]
	weight       int
	serial       uint64
}

// Weight returns the weight of all entries.
func (t *Table[V]) Weight() int { return t.weight }

// Len returns the number of groups.
func (t *Table[V]) Len() int { return len(t.groups) }

// Group returns the group of a name, or nil if it has no entries.
func (t *Table[V]) Group(name string) *Group[V] { return t.groups[name] }

// Largest returns the group that weighs the most, or nil if the table is empty.
// Among equals it is the one with the newest entry, so that a flood of new groups pushes out no old one.
func (t *Table[V]) Largest() *Group[V] {
	if len(t.byWeight) == 0 {
		return nil
	}
	return t.byWeight[0]
}

// Add makes a value the newest entry of a group. The table keeps its own copy of the name.
func (t *Table[V]) Add(name string, value V, weight int) *Entry[V] {
	group, known := t.groups[name]
	if !known {
		group = &Group[V]{table: t, name: strings.Clone(name)}
	}
	entry := &Entry[V]{Value: value, group: group}
	group.link(entry)
	if !known {
		if t.groups == nil {
			t.groups = map[string]*Group[V]{}
		}
		t.groups[group.name] = group
		heap.Push(&t.byWeight, group)
	}
	entry.Resize(weight)
	return entry
}

// Name returns the name that the group's entries are charged to.
func (g *Group[V]) Name() string { return g.name }

// Weight returns the weight of the group's entries. A nil group weighs nothing.
func (g *Group[V]) Weight() int {
	if g == nil {
		return 0
	}
	return g.weight
}

// Oldest returns the value that was added or touched first.
func (g *Group[V]) Oldest() V { return g.oldest.Value }

// Newest returns the value that was added or touched last.
func (g *Group[V]) Newest() V { return g.newest.Value }

// All yields the values from the oldest to the newest. The table must not change meanwhile.
func (g *Group[V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		for entry := g.oldest; entry != nil; entry = entry.newer {
			if !yield(entry.Value) {
				return
			}
		}
	}
}

func (g *Group[V]) link(entry *Entry[V]) {
	g.table.serial++
	entry.serial = g.table.serial
	entry.older = g.newest
	if g.newest == nil {
		g.oldest = entry
	} else {
		g.newest.newer = entry
	}
	g.newest = entry
}

func (g *Group[V]) unlink(entry *Entry[V]) {
	if entry.older == nil {
		g.oldest = entry.newer
	} else {
		entry.older.newer = entry.newer
	}
	if entry.newer == nil {
		g.newest = entry.older
	} else {
		entry.newer.older = entry.older
	}
	entry.older = nil
	entry.newer = nil
}

// Group returns the group that the entry is charged to.
func (e *Entry[V]) Group() *Group[V] { return e.group }

// Resize gives the entry a new weight.
func (e *Entry[V]) Resize(weight int) {
	e.setWeight(weight)
	heap.Fix(&e.group.table.byWeight, e.group.heapIndex)
}

func (e *Entry[V]) setWeight(weight int) {
	e.group.weight += weight - e.weight
	e.group.table.weight += weight - e.weight
	e.weight = weight
}

// Touch makes the entry the newest of its group.
func (e *Entry[V]) Touch() {
	e.group.unlink(e)
	e.group.link(e)
	heap.Fix(&e.group.table.byWeight, e.group.heapIndex)
}

// Remove takes the entry out of its table. It must not be used afterwards.
func (e *Entry[V]) Remove() {
	group := e.group
	table := group.table
	e.setWeight(0)
	if group.oldest == group.newest {
		heap.Remove(&table.byWeight, group.heapIndex)
		delete(table.groups, group.name)
		return
	}
	group.unlink(e)
	heap.Fix(&table.byWeight, group.heapIndex)
}

// groupHeap implements heap.Interface, with the largest group on top.
type groupHeap[V any] []*Group[V]

func (h groupHeap[V]) Len() int { return len(h) }

func (h groupHeap[V]) Less(i, j int) bool {
	allowance := h[i].table.Allowance
	first := max(h[i].weight, allowance)
	second := max(h[j].weight, allowance)
	if first != second {
		return first > second
	}
	return h[i].newest.serial > h[j].newest.serial
}

func (h groupHeap[V]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].heapIndex = i
	h[j].heapIndex = j
}

func (h *groupHeap[V]) Push(member any) {
	group := member.(*Group[V])
	group.heapIndex = len(*h)
	*h = append(*h, group)
}

func (h *groupHeap[V]) Pop() any {
	last := len(*h) - 1
	group := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return group
}
