package value

import "iter"

// Node is a value and, if it has one, its place in a Document. A walk over it then uses the index, and need not scan.
type Node struct {
	Value
	// document is nil for a value without a place.
	document *Document
	at       int
}

// NodeOf returns v, with its place if it is the root. The Node holds until the root changes.
func (d *Document) NodeOf(v Value) Node {
	if v.IsContainer() && v == d.root {
		return Node{Value: v, document: d}
	}
	return Node{Value: v}
}

// DistinctMembers is Value.DistinctMembers, and yields nodes.
func (n Node) DistinctMembers() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) { n.eachDistinct(yield) }
}

func (n Node) eachDistinct(yield func(string, Node) bool) {
	d := n.document
	var members span
	if d != nil {
		members = d.nodes[n.at].members
	}
	if members.start <= 0 || members.end-members.start > smallMap {
		n.Value.eachDistinct(func(key string, member Value) bool { return yield(key, Node{Value: member}) })
		return
	}
	for at := int(members.start); at < int(members.end); at++ {
		var step Step
		if n.kind == Map {
			step.Key = unquote(d.nodes[at].key.in(d.root.text))
			if d.member(n.at, &step) != at {
				continue
			}
		}
		if !yield(step.Key, Node{Value: FromJSON(d.nodes[at].value.in(d.root.text)), document: d, at: at}) {
			return
		}
	}
}
