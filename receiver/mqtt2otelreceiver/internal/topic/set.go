package topic

import (
	"cmp"
	"slices"
	"strings"
)

// Set holds filters in the order in which they were added.
// It finds those that overlap another without looking at all of them. The zero value is empty.
type Set struct {
	root  setNode
	added int
}

// setNode stands for the first levels of some filters. A wildcard is a level like any other.
type setNode struct {
	children map[string]*setNode
	// filter is the one that ends here. Its rank counts from 1, and is 0 if there is none.
	filter string
	rank   int
}

// NewSet returns a Set of filters.
func NewSet(filters []string) *Set {
	s := &Set{}
	for _, filter := range filters {
		s.Add(filter)
	}
	return s
}

// Add adds a filter, unless the set has it.
func (s *Set) Add(filter string) {
	node := s.nodeOf(filter)
	if node.rank == 0 {
		s.added++
		node.filter = filter
		node.rank = s.added
	}
}

// Remove removes a filter, if the set has it.
func (s *Set) Remove(filter string) {
	s.nodeOf(filter).rank = 0
}

// All returns the filters.
func (s *Set) All() []string {
	return filtersOf(s.root.appendAll(nil))
}

// Overlapping returns the filters that match some topic which the given one matches too.
func (s *Set) Overlapping(filter string) []string {
	candidates := s.root.appendCandidates(nil, strings.Split(filter, "/"))
	return filtersOf(slices.DeleteFunc(candidates, func(n *setNode) bool { return !Overlap(n.filter, filter) }))
}

func (s *Set) nodeOf(filter string) *setNode {
	node := &s.root
	for level := range strings.SplitSeq(filter, "/") {
		if node.children == nil {
			node.children = map[string]*setNode{}
		}
		if node.children[level] == nil {
			node.children[level] = &setNode{}
		}
		node = node.children[level]
	}
	return node
}

// appendCandidates appends the filters from n on that may overlap one which goes on with levels.
func (n *setNode) appendCandidates(found []*setNode, levels []string) []*setNode {
	switch {
	case n == nil:
		return found
	case len(levels) == 0:
		return n.children["#"].appendAll(n.appendOwn(found))
	case levels[0] == "#":
		return n.appendAll(found)
	}
	found = n.children["#"].appendAll(found)
	if levels[0] != "+" {
		found = n.children[levels[0]].appendCandidates(found, levels[1:])
		return n.children["+"].appendCandidates(found, levels[1:])
	}
	for level, child := range n.children {
		if level != "#" {
			found = child.appendCandidates(found, levels[1:])
		}
	}
	return found
}

func (n *setNode) appendAll(found []*setNode) []*setNode {
	if n == nil {
		return found
	}
	for _, child := range n.children {
		found = child.appendAll(found)
	}
	return n.appendOwn(found)
}

func (n *setNode) appendOwn(found []*setNode) []*setNode {
	if n.rank == 0 {
		return found
	}
	return append(found, n)
}

func filtersOf(nodes []*setNode) (filters []string) {
	slices.SortFunc(nodes, func(a, b *setNode) int { return cmp.Compare(a.rank, b.rank) })
	for _, n := range nodes {
		filters = append(filters, n.filter)
	}
	return filters
}
