package topic

import (
	"slices"
	"strings"
)

// Trie finds the filters that match a topic, at a cost that does not grow with
// their number. The zero value is empty. Match is safe for concurrent use.
type Trie struct {
	literal  map[string]*Trie
	anyLevel *Trie
	// ending holds the filters that end here, and rest those whose next level is #.
	ending, rest []int
}

// Add stores id under a valid filter.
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
	// A wildcard in the first level never matches a topic such as $SYS/x.
	ids := t.descend(topic, !strings.HasPrefix(topic, "$"), buf[:0])
	if len(ids) > 1 {
		slices.Sort(ids)
	}
	return ids
}

func (t *Trie) descend(topic string, wildcards bool, ids []int) []int {
	level, deeper, more := strings.Cut(topic, "/")
	children := [2]*Trie{t.literal[level]}
	if wildcards {
		ids = append(ids, t.rest...)
		children[1] = t.anyLevel
	}
	for _, child := range children {
		switch {
		case child == nil:
		case more:
			ids = child.descend(deeper, true, ids)
		default:
			ids = append(append(ids, child.ending...), child.rest...)
		}
	}
	return ids
}
