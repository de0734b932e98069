package sparkplug

import (
	"container/heap"
	"container/list"
	"maps"
	"slices"
	"strings"
)

// The bytes that each record takes beside its names and tables, with its places in maps and lists.
const (
	groupSize  = 192
	nodeSize   = 400
	deviceSize = 80
	// deviceMapSize is the least that a map of devices takes.
	deviceMapSize = 192
)

type node struct {
	id Entity
	// table is nil if no birth of the node itself holds.
	table   *table
	devices map[string]*table
	// mostDevices is the number of devices that the map has grown for. A map does not shrink.
	mostDevices int
	// size is the bytes that the node takes with its devices.
	size int

	bdSeq, nextSeq optional
	// countsGaps says that the receiver subscribes to all that takes a sequence number.
	countsGaps bool

	// group is nil for a dead node.
	group *group
	// place is in its group's nodes, or among the dead.
	place *list.Element
}

// tableOf returns a device's table, or the node's own for no name. The node and the result may be nil.
func (n *node) tableOf(device string) *table {
	switch {
	case n == nil:
		return nil
	case device == "":
		return n.table
	}
	return n.devices[device]
}

// heard notes a message from a node, which may be nil.
func (n *node) heard() {
	if n != nil && n.group != nil {
		n.group.nodes.MoveToBack(n.place)
	}
}

// deviceIDs returns the node's devices by name, so that effects come in the same order each time.
func (n *node) deviceIDs() []Entity {
	ids := make([]Entity, 0, len(n.devices))
	for _, name := range slices.Sorted(maps.Keys(n.devices)) {
		ids = append(ids, Entity{Group: n.id.Group, Node: n.id.Node, Device: name})
	}
	return ids
}

// bareSize returns the bytes that a node takes with no table and no devices.
func bareSize(id Entity) int { return nodeSize + len(id.Group) + len(id.Node) }

// sizeWithout returns what a node would take with a record of the device, but no table for it. The node may be nil.
func (n *node) sizeWithout(id Entity) int {
	if n == nil {
		n = &node{size: bareSize(id)}
	}
	if old := n.devices[id.Device]; old != nil {
		return n.size - old.size()
	}
	size := n.size + len(id.Device)
	if n.devices == nil {
		size += deviceMapSize
	}
	if len(n.devices) == n.mostDevices {
		size += deviceSize
	}
	return size
}

type group struct {
	name string
	// nodes holds those that are not dead, the longest silent first.
	nodes list.List
	size  int
	// rank is its index in the registry's heap.
	rank int
}

// registry holds the nodes, counts their memory, and picks those that give way.
type registry struct {
	nodes   map[Entity]*node
	groups  map[string]*group
	largest groupHeap
	// dead holds the dead nodes, the longest dead first.
	dead list.List
	size int
}

// revive returns the record of a node that has shown a sign of life. It adds one if there is none.
func (r *registry) revive(id Entity) *node {
	n := r.nodes[id]
	switch {
	case n == nil:
		n = &node{id: id.clone(), size: bareSize(id)}
		r.nodes[n.id] = n
	case n.group != nil:
		return n
	default:
		r.unlink(n)
		// It was that of a session that has ended.
		n.bdSeq = optional{}
	}
	if n.group = r.groups[id.Group]; n.group == nil {
		n.group = &group{name: strings.Clone(id.Group)}
		r.groups[n.group.name] = n.group
		r.size += groupSize + len(id.Group)
		heap.Push(&r.largest, n.group)
	}
	n.place = n.group.nodes.PushBack(n)
	r.count(n.group, n.size)
	return n
}

// bury keeps only what tells a late will from the death that has happened.
func (r *registry) bury(n *node) {
	r.clear(n)
	r.unlink(n)
	n.nextSeq, n.place = optional{}, r.dead.PushBack(n)
	r.count(nil, n.size)
}

func (r *registry) remove(n *node) {
	r.unlink(n)
	delete(r.nodes, n.id)
}

// unlink takes a node out of its list and out of the count.
func (r *registry) unlink(n *node) {
	g := n.group
	r.count(g, -n.size)
	if n.group = nil; g == nil {
		r.dead.Remove(n.place)
		return
	}
	if g.nodes.Remove(n.place); g.nodes.Len() == 0 {
		heap.Remove(&r.largest, g.rank)
		delete(r.groups, g.name)
		r.size -= groupSize + len(g.name)
	}
}

// clear drops a node's table and its devices.
func (r *registry) clear(n *node) {
	n.table, n.devices, n.mostDevices = nil, nil, 0
	r.resize(n, bareSize(n.id))
}

// install gives a device a new table, or a node that was just cleared.
func (r *registry) install(n *node, id Entity, born *table) {
	if id.Device == "" {
		r.resize(n, n.size+born.size())
		n.table = born
		return
	}
	r.resize(n, n.sizeWithout(id)+born.size())
	if n.devices == nil {
		n.devices = map[string]*table{}
	}
	n.devices[strings.Clone(id.Device)] = born
	n.mostDevices = max(n.mostDevices, len(n.devices))
}

func (r *registry) removeDevice(n *node, device string) {
	if old := n.devices[device]; old != nil {
		r.resize(n, n.size-old.size()-len(device))
		delete(n.devices, device)
	}
}

func (r *registry) resize(n *node, size int) {
	r.count(n.group, size-n.size)
	n.size = size
}

func (r *registry) count(g *group, change int) {
	if r.size += change; g != nil {
		g.size += change
		heap.Fix(&r.largest, g.rank)
	}
}

// victim returns the node that gives way when memory is short. The registry must not be empty.
func (r *registry) victim() *node {
	nodes := &r.dead
	if nodes.Len() == 0 {
		nodes = &r.largest[0].nodes
	}
	return nodes.Front().Value.(*node)
}

// groupHeap implements heap.Interface, with the group that takes the most memory on top.
type groupHeap []*group

func (h groupHeap) Len() int           { return len(h) }
func (h groupHeap) Less(i, j int) bool { return h[i].size > h[j].size }

func (h groupHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].rank, h[j].rank = i, j
}

func (h *groupHeap) Push(g any) {
	g.(*group).rank = len(*h)
	*h = append(*h, g.(*group))
}

func (h *groupHeap) Pop() any {
	last := len(*h) - 1
	g := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return g
}
