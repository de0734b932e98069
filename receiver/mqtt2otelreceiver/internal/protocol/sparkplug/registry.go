package sparkplug

import (
	"maps"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/fairshare"
)

// The bytes that each record takes beside its names and tables, with its places in maps and lists.
const (
	groupSize  = 128
	nodeSize   = 1088
	deviceSize = 200
	// deviceMapSize is the least that a map of devices takes.
	deviceMapSize = 192
)

// status says whether a node is connected. Its numbers are stored.
type status uint8

const (
	// unconfirmed is a node that is known only from a retained birth, or from the births of its devices.
	unconfirmed status = iota
	online
	dead
)

type node struct {
	id     Entity
	status status
	// table is nil if the node's own birth is not known.
	table   *table
	devices map[string]*table
	// mostDevices is the number of devices that the map has grown for. A map does not shrink.
	mostDevices int
	// size is the bytes that the node takes with its devices.
	size int

	// bdSeq is that of the node's birth. A dead node keeps it, to recognize the late NDEATH of an earlier connection.
	bdSeq    optional
	sequence sequence
	// countsGaps is true if the receiver subscribes to every message that takes one of the node's sequence numbers.
	countsGaps bool

	entry *fairshare.Entry[*node]
	// isChanged is true if the journal already lists the node, which saves a lookup for each message.
	isChanged bool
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

// deviceIDs returns the node's devices by name, so that effects come in the same order each time.
func (n *node) deviceIDs() []Entity {
	ids := make([]Entity, 0, len(n.devices))
	for _, name := range slices.Sorted(maps.Keys(n.devices)) {
		ids = append(ids, Entity{Group: n.id.Group, Node: n.id.Node, Device: name})
	}
	return ids
}

// tableIDs returns the node, if it has a table, and its devices.
func (n *node) tableIDs() []Entity {
	if n.table == nil {
		return n.deviceIDs()
	}
	return append([]Entity{n.id}, n.deviceIDs()...)
}

// bareSize returns the bytes that a node takes with no table and no devices. Its group may have another copy of that name.
func bareSize(id Entity) int { return nodeSize + 2*len(id.Group) + len(id.Node) }

// sizeWithout returns what a node would take with a place for the table of id, but without that table. The node may be nil.
func (n *node) sizeWithout(id Entity) int {
	if n == nil {
		n = &node{size: bareSize(id)}
	}
	if old := n.tableOf(id.Device); old != nil {
		return n.size - old.size()
	}
	if id.Device == "" {
		return n.size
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

// registry holds the nodes, counts their memory, and notes which of their records have changed.
type registry struct {
	nodes map[Entity]*node
	// living and dead weigh the nodes by their Sparkplug group.
	living, dead fairshare.Table[*node]
	journal      journal
}

func (r *registry) size() int {
	return r.living.Weight() + r.dead.Weight() + (r.living.Len()+r.dead.Len())*groupSize
}

// victim returns the node that gives way when memory is short: a dead one, or the longest silent of the largest group.
func (r *registry) victim() *node {
	if r.dead.Len() > 0 {
		return r.dead.Largest().Oldest()
	}
	return r.living.Largest().Oldest()
}

func (r *registry) add(id Entity) *node {
	n := &node{id: id.node().clone(), size: bareSize(id), isChanged: true}
	n.entry = r.living.Add(id.Group, n, n.size)
	r.nodes[n.id] = n
	r.journal.add(recordKey{nodeRecord, n.id})
	return n
}

func (r *registry) remove(n *node) {
	r.clear(n)
	n.entry.Remove()
	delete(r.nodes, n.id)
	r.journal.remove(recordKey{nodeRecord, n.id})
}

// changed notes that a node's status, bdSeq or sequence must be saved again.
func (r *registry) changed(n *node) {
	if !n.isChanged {
		n.isChanged = true
		r.journal.update(recordKey{nodeRecord, n.id})
	}
}

func (r *registry) setStatus(n *node, s status) {
	weights := &r.living
	if s == dead {
		weights = &r.dead
	}
	n.entry.Remove()
	n.entry = weights.Add(n.id.Group, n, n.size)
	n.status = s
	r.changed(n)
}

// install gives a node or one of its devices a new table.
func (r *registry) install(n *node, device string, born *table) {
	id := Entity{Group: n.id.Group, Node: n.id.Node, Device: strings.Clone(device)}
	if n.tableOf(device) == nil {
		r.journal.add(recordKey{birthRecord, id})
	} else {
		r.journal.update(recordKey{birthRecord, id})
	}
	r.resize(n, n.sizeWithout(id)+born.size())
	if device == "" {
		n.table = born
		return
	}
	if n.devices == nil {
		n.devices = map[string]*table{}
	}
	n.devices[id.Device] = born
	n.mostDevices = max(n.mostDevices, len(n.devices))
}

// uninstall drops the table of a node or of one of its devices, if there is one.
func (r *registry) uninstall(n *node, device string) {
	old := n.tableOf(device)
	if old == nil {
		return
	}
	r.journal.remove(recordKey{birthRecord, Entity{Group: n.id.Group, Node: n.id.Node, Device: device}})
	r.resize(n, n.size-old.size()-len(device))
	if device == "" {
		n.table = nil
		return
	}
	delete(n.devices, device)
	if len(n.devices) == 0 {
		r.resize(n, n.size-deviceMapSize-n.mostDevices*deviceSize)
		n.devices = nil
		n.mostDevices = 0
	}
}

// clear drops the tables of a node and its devices.
func (r *registry) clear(n *node) {
	for _, id := range n.tableIDs() {
		r.uninstall(n, id.Device)
	}
}

func (r *registry) resize(n *node, size int) {
	n.size = size
	n.entry.Resize(size)
}
