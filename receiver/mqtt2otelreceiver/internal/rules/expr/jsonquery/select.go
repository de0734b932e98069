package jsonquery

import (
	"slices"

	"github.com/theory/jsonpath/spec"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// stepCost is charged each time a selector or a test is applied.
	stepCost = 10
	// memberMemory is what a member takes in a list or hash table that is kept during one step.
	memberMemory = 64
)

// selector hands the members of a container that it selects to found.
type selector func(r *run, container value.Value, found func(value.Value))

// run is one evaluation. Once the budget is spent, each loop ends at its next step.
type run struct {
	root     value.Value
	budget   *value.Budget
	patterns *pattern.Cache
	// absolute holds the results of the queries in filters that start at the root, which are the same for each element.
	absolute map[*Query]summary
}

// summary is as much of a query's result as a filter can ask for.
type summary struct {
	count int
	last  value.Value
}

// Select hands each match in root to found, in document order.
func (q *Query) Select(root value.Value, budget *value.Budget, patterns *pattern.Cache, found func(value.Value)) error {
	r := run{root: root, budget: budget, patterns: patterns}
	r.follow(q.segments, root, found)
	return budget.Spend(0)
}

func (r *run) spend(units int) bool { return r.budget.Spend(units) == nil }

func (r *run) follow(segments []segment, v value.Value, found func(value.Value)) {
	if len(segments) == 0 {
		found(v)
		return
	}
	if !v.IsContainer() {
		return
	}
	next := found
	if len(segments) > 1 {
		next = func(member value.Value) { r.follow(segments[1:], member, found) }
	}
	for _, apply := range segments[0].selectors {
		if r.spend(stepCost) {
			apply(r, v, next)
		}
	}
	if segments[0].isDescendant {
		selectAll(r, v, func(member value.Value) { r.follow(segments, member, found) })
	}
}

func (r *run) summarize(q *Query, current value.Value) summary {
	s, isKnown := r.absolute[q]
	if !r.spend(stepCost) || isKnown {
		return s
	}
	if !q.isRelative {
		current = r.root
	}
	r.follow(q.segments, current, func(match value.Value) { s = summary{s.count + 1, match} })
	if !q.isRelative {
		if r.absolute == nil {
			r.absolute = map[*Query]summary{}
		}
		r.absolute[q] = s
	}
	return s
}

func selectStep(step value.Step) selector {
	path := []value.Step{step}
	return func(r *run, container value.Value, found func(value.Value)) {
		if member, cost := container.Find(path, value.Exact); r.spend(cost) && member.Kind() != value.Absent {
			found(member)
		}
	}
}

func selectAll(r *run, container value.Value, found func(value.Value)) {
	units := container.Len()
	if container.Kind() == value.Map {
		// The keys of a large map are hashed to find those that repeat.
		count := container.Count()
		if r.budget.Allocate(count*memberMemory) != nil {
			return
		}
		defer r.budget.Free(count * memberMemory)
		units *= 2
	}
	if !r.spend(units) {
		return
	}
	for _, member := range container.DistinctMembers() {
		if !r.spend(member.ReadCost() - member.Len()) {
			return
		}
		found(member)
	}
}

func selectWhere(holds test) selector {
	return func(r *run, container value.Value, found func(value.Value)) {
		selectAll(r, container, func(member value.Value) {
			if holds(r, member) {
				found(member)
			}
		})
	}
}

func selectSlice(slice spec.SliceSelector) selector {
	return func(r *run, list value.Value, found func(value.Value)) {
		if list.Kind() != value.List || slice.Step() == 0 || !r.spend(list.Len()) {
			return
		}
		count := list.Count()
		lower, upper := slice.Bounds(count)
		index := 0
		if slice.Step() > 0 {
			selectAll(r, list, func(member value.Value) {
				if lower <= index && index < upper && (index-lower)%slice.Step() == 0 {
					found(member)
				}
				index++
			})
			return
		}
		if r.budget.Allocate((upper-min(lower, upper))*memberMemory) != nil {
			return
		}
		var members []value.Value
		selectAll(r, list, func(member value.Value) {
			if lower < index && index <= upper && (upper-index)%slice.Step() == 0 {
				members = append(members, member)
			}
			index++
		})
		for _, member := range slices.Backward(members) {
			found(member)
		}
	}
}
