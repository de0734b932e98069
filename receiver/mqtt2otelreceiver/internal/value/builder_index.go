package value

// indexer notes where a Builder puts each member, in the form that Parse gives.
type indexer struct {
	// document is nil if there is no index, or no longer one.
	document *Document
	// next holds the key of the member that is written next.
	next node
	// innermost is the position of the open container in the document's open nodes.
	// While a container is open, its members.end holds the position of the one around it.
	innermost int32
}

// IndexInto has the Builder fill the index of d as it writes, so that d need not scan the result. Call it right after Reset.
func (b *Builder) IndexInto(d *Document) {
	d.Reset(Value{})
	d.open = d.open[:0]
	b.index = indexer{document: d}
}

func (x *indexer) add(start, end int) {
	if end > maxIndexedAtOnce {
		x.document = nil
	}
	if d := x.document; d != nil {
		x.next.value = newSpan(start, end)
		d.open = append(d.open, x.next)
		x.next = node{}
	}
}

func (x *indexer) begin(start int) {
	x.next.members.end = x.innermost
	x.add(start, start)
	if x.document != nil {
		x.innermost = int32(len(x.document.open) - 1)
	}
}

// end closes the innermost container, and moves its members from the open nodes to the index.
func (x *indexer) end(end int) {
	d := x.document
	if d == nil {
		return
	}
	container := &d.open[x.innermost]
	members := d.open[x.innermost+1:]
	d.open = d.open[:x.innermost+1]
	x.innermost = container.members.end
	container.value.end = int32(end)
	container.members = newSpan(len(d.nodes), len(d.nodes)+len(members))
	d.nodes = append(d.nodes, members...)
}

func (x *indexer) finish(root Value) {
	if d := x.document; d != nil && root.IsContainer() {
		d.root = root
		d.nodes[0] = d.open[0]
	}
}
