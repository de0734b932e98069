package value

// TextKey holds an XML element's text beside its attributes and children.
const TextKey = "#text"

// Step is one key of a path: a map's key or a list's index.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Dialect says how forgiving a path is.
type Dialect bool

const (
	// Exact takes every step as written.
	Exact Dialect = false
	// Markup is for XML, whose shape changes with its content. A lone element is
	// its own [0], and an element without attributes is its own #text.
	Markup Dialect = true
)

// Get follows a path by scanning. Of equal keys the last counts, and all below null is null.
func (v Value) Get(path []Step, dialect Dialect) Value {
	for _, step := range path {
		if !v.takes(step) {
			v = v.standIn(step, dialect)
			continue
		}
		var found Value
		position := 0
		for key, member := range v.Members() {
			if step.IsIndex && position == step.Index {
				found = member
				break
			}
			if !step.IsIndex && key == step.Key {
				found = member
			}
			position++
		}
		v = found
	}
	return v
}

func (v Value) takes(step Step) bool {
	return v.kind == List && step.IsIndex || v.kind == Map && !step.IsIndex
}

// standIn is the result of a step that v's kind does not take.
func (v Value) standIn(step Step, dialect Dialect) Value {
	itself := step == Step{IsIndex: true} || v.kind == Text && step.Key == TextKey
	if v.kind == Null || dialect == Markup && itself {
		return v
	}
	return Value{}
}

const (
	// maxIndexed bounds a Document's index. Containers past it are scanned.
	maxIndexed = 1 << 16
	// maxKept is the largest index that is kept for the next message.
	maxKept = 1 << 10
)

// Document is a root value with an index, so that each container is scanned
// once however many paths lead through it.
type Document struct {
	nodes []node
	// Effort adds up the keys compared and the bytes scanned in spite of the index.
	Effort int
}

type node struct {
	key   string
	value Value
	// The members are nodes[first:end]. first is 0 before the scan, and -1 if they did not fit.
	first, end int32
}

// Reset starts over with a new root.
func (d *Document) Reset(root Value) {
	if cap(d.nodes) > maxKept {
		d.nodes = nil
	}
	clear(d.nodes)
	d.nodes = append(d.nodes[:0], node{value: root})
}

// Get gives the same as the root's Get.
func (d *Document) Get(path []Step, dialect Dialect) Value {
	at := 0
	for i := range path {
		step := &path[i]
		if !d.nodes[at].value.takes(*step) || !d.index(at) {
			d.Effort += d.nodes[at].value.Len()
			return d.nodes[at].value.Get(path[i:], dialect)
		}
		if at = d.member(at, step); at < 0 {
			return Value{}
		}
	}
	return d.nodes[at].value
}

func (d *Document) member(at int, step *Step) int {
	first, end := int(d.nodes[at].first), int(d.nodes[at].end)
	if step.IsIndex {
		if step.Index < 0 || step.Index >= end-first {
			return -1
		}
		return first + step.Index
	}
	d.Effort += end - first
	for i := end - 1; i >= first; i-- {
		if d.nodes[i].key == step.Key {
			return i
		}
	}
	return -1
}

func (d *Document) index(at int) bool {
	if d.nodes[at].first == 0 {
		first := len(d.nodes)
		for key, member := range d.nodes[at].value.Members() {
			if len(d.nodes) == maxIndexed {
				clear(d.nodes[first:])
				d.nodes, first = d.nodes[:first], -1
				break
			}
			d.nodes = append(d.nodes, node{key: key, value: member})
		}
		d.nodes[at].first, d.nodes[at].end = int32(first), int32(len(d.nodes))
	}
	return d.nodes[at].first > 0
}
