package value

import (
	"strings"
)

const (
	// maxIndexed bounds a Document's index. Containers past it are scanned.
	maxIndexed = 1 << 18
	// maxKept is the largest index that is kept for the next message.
	maxKept = 1 << 11
)

// Document is a root value with an index, so that each container is scanned
// once however many paths lead through it.
type Document struct {
	root Value
	// nodes starts with the root. It holds positions in the root's text, and so keeps no payload alive.
	nodes []node
	// open holds the members of the containers that Parse is in.
	open []node
	// Effort adds up the budget's units for the keys compared and the bytes scanned.
	Effort int
}

type node struct {
	// key includes its quotes.
	key, value span
	// members is a container's part of nodes. It starts at 0 before the scan, and at -1 if they did not fit.
	members       span
	keyHasEscapes bool
}

// Reset starts over with a new root.
func (d *Document) Reset(root Value) {
	if cap(d.nodes) > maxKept {
		d.nodes = nil
	}
	d.root = root
	d.nodes = append(d.nodes[:0], node{value: newSpan(0, len(root.text))})
}

// Use is Reset, except that it keeps the index if the root is the same as before.
func (d *Document) Use(root Value) {
	if root != d.root {
		d.Reset(root)
	}
	// Keep the caller's copy of the text, so that the next comparison finds the same pointer and need not read it.
	d.root = root
}

// Root returns the whole value.
func (d *Document) Root() Value { return d.root }

// Get gives the same as the root's Get.
func (d *Document) Get(path []Step, dialect Dialect) Value {
	if len(path) == 0 || !d.root.IsContainer() {
		return d.root.Get(path, dialect)
	}
	at := 0
	for i := range path {
		step := &path[i]
		opener := d.root.text[d.nodes[at].value.start]
		fits := opener == '[' && step.IsIndex || opener == '{' && !step.IsIndex
		if fits && d.nodes[at].members.start == 0 {
			d.index(at)
		}
		switch {
		case fits && d.nodes[at].members.start > 0:
			at = d.member(at, step)
			if at < 0 {
				return Value{}
			}
		case opener == '{' && dialect == Markup && (Value{}).isOwn(*step):
			// A lone element stands for a list of itself.
		default:
			v, cost := d.read(at).Find(path[i:], dialect)
			d.Effort += cost
			return v
		}
	}
	return d.read(at)
}

func (d *Document) read(at int) Value {
	json := d.nodes[at].value.in(d.root.text)
	v := FromJSON(json)
	switch {
	case v.kind == Double:
		d.Effort += extraCost(json)
	case len(json) > len(v.text)+len(`""`):
		// The text had escapes, or stood for bytes.
		d.Effort += len(json)
	}
	return v
}

// member returns the node that a step leads to, or -1.
func (d *Document) member(at int, step *Step) int {
	first := int(d.nodes[at].members.start)
	end := int(d.nodes[at].members.end)
	if step.IsIndex {
		index, found := step.IndexIn(end - first)
		if !found {
			return -1
		}
		return first + index
	}
	d.Effort += (end - first) * (1 + len(step.Key)/64)
	members := d.nodes[first:end]
	quoted := int32(len(step.Key) + len(`""`))
	// This is the hottest loop of all. It compares lengths first, since most keys differ in that.
	for i := len(members) - 1; i >= 0; i-- {
		if n := &members[i]; (n.key.end-n.key.start == quoted || n.keyHasEscapes) && d.hasKey(n, step.Key) {
			return first + i
		}
	}
	return -1
}

func (d *Document) hasKey(n *node, key string) bool {
	if !n.keyHasEscapes {
		return d.root.text[n.key.start+1:n.key.end-1] == key
	}
	d.Effort += escapesCost + int(n.key.end-n.key.start)
	return unquote(n.key.in(d.root.text)) == key
}

// index adds the members of a container, or notes that they do not fit.
func (d *Document) index(at int) {
	text := d.root.text
	container := d.nodes[at].value
	first := len(d.nodes)
	c := cursor{text: text, at: int(container.start) + 1, isMap: text[container.start] == '{'}
	for c.next() {
		if len(d.nodes) == maxIndexed {
			d.nodes = d.nodes[:first]
			first = -1
			break
		}
		d.nodes = append(d.nodes, node{key: c.key, value: c.member, keyHasEscapes: strings.IndexByte(c.key.in(text), '\\') >= 0})
	}
	d.nodes[at].members = newSpan(first, len(d.nodes))
	d.Effort += int(container.end - container.start)
}
