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

// IndexInto makes Value leave the root in d, indexed, which spares d a scan. It must follow Reset.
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
		d.open, x.next = append(d.open, x.next), node{}
	}
}

func (x *indexer) begin(start int) {
	x.next.members.end = x.innermost
	if x.add(start, start); x.document != nil {
		x.innermost = int32(len(x.document.open) - 1)
	}
}

func (x *indexer) end(end int) {
	if d := x.document; d != nil {
		container, members := &d.open[x.innermost], d.open[x.innermost+1:]
		d.open, x.innermost = d.open[:x.innermost+1], container.members.end
		container.value.end, container.members = int32(end), newSpan(len(d.nodes), len(d.nodes)+len(members))
		d.nodes = append(d.nodes, members...)
	}
}

func (x *indexer) finish(root Value) {
	if d := x.document; d != nil && root.IsContainer() {
		d.root, d.nodes[0] = root, d.open[0]
	}
}
