package topic

import (
	"slices"
	"strings"
)

// Trie finds the filters that match a topic, at a cost that does not grow with
// the number of the others. The zero value is empty. Match and First are safe for concurrent use.
type Trie struct {
	literal  map[string]*Trie
	anyLevel *Trie
	// ending holds the filters that end here, and rest those whose next level is #.
	ending, rest []int
}

// Add stores id under a valid filter. The ids must come in ascending order.
func (t *Trie) Add(filter string, id int) {
	for level := range strings.SplitSeq(filter, "/") {
		switch level {
		case "#":
			t.rest = append(t.rest, id)
			return
		case "+":
			if t.anyLevel == nil {
				t.anyLevel = &Trie{}
			}
			t = t.anyLevel
		default:
			if t.literal == nil {
				t.literal = map[string]*Trie{}
			}
			if t.literal[level] == nil {
				t.literal[level] = &Trie{}
			}
			t = t.literal[level]
		}
	}
	t.ending = append(t.ending, id)
}

// Match returns the ids of the matching filters in ascending order, in the memory of buf.
func (t *Trie) Match(topic string, buf []int) []int {
	ids := buf[:0]
	lists := 0
	t.visit(topic, func(list []int) {
		ids = append(ids, list...)
		lists++
	})
	if lists > 1 {
		slices.Sort(ids)
	}
	return ids
}

// First returns the least id of a matching filter. Its cost does not grow with the number of ids under a filter.
func (t *Trie) First(topic string) (id int, found bool) {
	t.visit(topic, func(list []int) {
		if !found || list[0] < id {
			id = list[0]
			found = true
		}
	})
	return id, found
}

// visit calls use with the ids of each matching filter.
func (t *Trie) visit(topic string, use func(ids []int)) {
	// A wildcard in the first level never matches a topic such as $SYS/x.
	t.descend(topic, !strings.HasPrefix(topic, "$"), use)
}

func (t *Trie) descend(topic string, wildcards bool, use func(ids []int)) {
	level, deeper, more := strings.Cut(topic, "/")
	children := [2]*Trie{t.literal[level]}
	if wildcards {
		useIfAny(t.rest, use)
		children[1] = t.anyLevel
	}
	for _, child := range children {
		switch {
		case child == nil:
		case more:
			child.descend(deeper, true, use)
		default:
			useIfAny(child.ending, use)
			useIfAny(child.rest, use)
		}
	}
}

func useIfAny(ids []int, use func(ids []int)) {
	if len(ids) > 0 {
		use(ids)
	}
}
