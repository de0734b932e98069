package sparkplug

import (
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// minNodes is the least number of nodes that it takes to fill the memory.
const minNodes = 4

// share returns the most bytes that one node may take with its devices. A table's offsets have 32 bits.
func (t *Tracker) share() int { return min(t.settings.Memory/minNodes, math.MaxInt32) }

// birth replaces the table of a node or device. n is nil for a node that is not known.
func (t *Tracker) birth(n *node, msg *message.Message) Verdict {
	id := t.topic.Entity()
	isRetained := msg.Retained || t.topic.IsCertificate
	// An empty payload only clears a retained birth from the broker.
	if msg.Payload == "" && t.topic.IsCertificate {
		return Ignore
	}
	t.open(msg.Payload)
	if isRetained && n != nil && t.err == nil && msg.Payload != "" && t.isOutdated(n, msg) {
		return Ignore
	}
	if id.Device != "" && n != nil && !isRetained {
		// A gap concerns the tables from before this birth.
		t.follow(n, msg)
	}

	var born *table
	if t.err == nil && msg.Payload != "" {
		born, t.err = t.decoder.decodeBirth(&t.payload, t.buffer, t.room(n, id, isRetained))
	}
	if born == nil {
		t.forget(n, id)
		return Read
	}
	born.IsOnline = !isRetained
	if id.Device == "" {
		t.nodeBirth(t.nodeOf(id), born, msg)
	} else {
		t.deviceBirth(t.nodeOf(id), born)
	}
	return Read
}

// isOutdated reports whether a retained birth or a certificate adds nothing to what is known of its node.
func (t *Tracker) isOutdated(n *node, msg *message.Message) bool {
	old := n.tableOf(t.topic.Device)
	switch {
	case old != nil && old.payload() == msg.Payload:
		// The broker repeats it at each subscription, and a reconnect must not change anything.
		return true
	case old != nil && !msg.Retained && isBefore(t.payload.timestamp, old.timestamp):
		// The broker publishes a certificate beside each birth, and a later birth has overtaken this one.
		return true
	case t.topic.Device != "":
		// The broker also keeps the births of devices that the node's present connection does not have.
		return n.table != nil && isBefore(t.payload.timestamp, n.table.timestamp)
	}
	return n.status == dead && n.bdSeq.isSet && n.bdSeq == t.payload.bdSeq()
}

// isBefore compares two times, of which either may have been left out.
func isBefore(a, b uint64) bool { return a != 0 && a < b }

// room returns the bytes that a node's share leaves for a new table.
func (t *Tracker) room(n *node, id Entity, isRetained bool) int {
	if id.Device == "" && !isRetained {
		// The devices' tables are about to go.
		return t.share() - bareSize(id)
	}
	return t.share() - n.sizeWithout(id)
}

func (t *Tracker) nodeBirth(n *node, born *table, msg *message.Message) {
	var orphans []Entity
	for _, id := range n.deviceIDs() {
		// Retained births come in any order, so a device's may be here before its node's.
		device := n.devices[id.Device]
		if born.IsOnline || isBefore(device.timestamp, born.timestamp) || device.IsOnline && n.table != nil {
			orphans = append(orphans, id)
			t.registry.uninstall(n, id.Device)
		}
	}
	t.registry.install(n, "", born)
	n.bdSeq = t.payload.bdSeq()
	n.sequence = sequence{}
	if born.IsOnline {
		t.registry.setStatus(n, online)
		t.follow(n, msg)
	} else {
		t.registry.setStatus(n, unconfirmed)
	}
	t.stopWaiting(n)
	t.rebirths.cancel(n.id)

	t.settings.Effects.Born(n.id, !born.IsOnline)
	for _, orphan := range orphans {
		t.settings.Effects.Orphaned(orphan)
	}
}

func (t *Tracker) deviceBirth(n *node, born *table) {
	if born.IsOnline {
		t.confirmNode(n)
	}
	t.registry.install(n, t.topic.Device, born)
	if n.table != nil && !n.table.IsStale {
		// If another device has a birth missing, its next data says so again.
		t.stopWaiting(n)
	}
	t.settings.Effects.Born(t.topic.Entity(), !born.IsOnline)
}

// confirmNode takes a new message of a node or its devices as a sign that the node is online.
func (t *Tracker) confirmNode(n *node) {
	switch {
	case n.status == dead:
		// The node has connected again, and its birth was missed. Retained births that came since the death may be older than that.
		t.registry.clear(n)
		n.bdSeq = optional{}
	case n.status == online || n.table == nil:
		return
	}
	t.registry.setStatus(n, online)
	t.settings.Effects.Alive(n.id)
}

// confirmDevice takes new data as a sign that a device with a retained birth is online.
func (t *Tracker) confirmDevice(n *node) {
	born := n.devices[t.topic.Device]
	if born != nil && !born.IsOnline {
		born.IsOnline = true
		t.registry.journal.update(recordKey{birthRecord, t.topic.Entity()})
		t.settings.Effects.Alive(t.topic.Entity())
	}
}

// distrustAliases stops the use of a node's aliases after a missed birth, which may have given them to other metrics.
func (t *Tracker) distrustAliases(n *node) {
	// The birth may have been that of a new connection, whose death must not be taken for a late one.
	n.bdSeq = optional{}
	for _, id := range n.tableIDs() {
		born := n.tableOf(id.Device)
		if len(born.aliases) > 0 && !born.IsStale {
			born.IsStale = true
			t.registry.journal.update(recordKey{birthRecord, id})
			t.settings.Effects.AliasesStale(id)
		}
	}
}

func (t *Tracker) makeRoom() {
	for t.registry.size() > t.settings.Memory {
		n := t.registry.victim()
		t.forget(n, n.id)
		t.registry.remove(n)
	}
}

// death ends a node or device. The topic says enough, so a payload that does not decode is a death too.
func (t *Tracker) death(n *node, msg *message.Message) Verdict {
	t.open(msg.Payload)
	id := t.topic.Entity()
	if id.Device != "" {
		if n != nil {
			t.follow(n, msg)
			t.registry.uninstall(n, id.Device)
		}
		t.settings.Effects.Died(id)
		return Read
	}

	// A node that was not known is remembered too, so that its next data shows that it is back.
	n = t.nodeOf(id)
	bdSeq := t.payload.bdSeq()
	if bdSeq.isSet && n.bdSeq.isSet && bdSeq != n.bdSeq {
		return Ignore
	}
	if bdSeq.isSet {
		n.bdSeq = bdSeq
	}
	devices := n.deviceIDs()
	t.registry.clear(n)
	t.registry.setStatus(n, dead)
	t.stopWaiting(n)
	t.rebirths.cancel(id)
	t.settings.Effects.Died(id)
	for _, device := range devices {
		t.settings.Effects.Died(device)
	}
	return Read
}

// Lost says that the receiver itself dropped a message. After a birth or death, the old aliases
// may be wrong, so their table goes. An empty topic stands for any message, and all tables go.
func (t *Tracker) Lost(name string) {
	if name == "" {
		for _, n := range t.registry.nodes {
			t.forget(n, n.id)
		}
		return
	}
	topic, ok := ParseTopic(name)
	if ok && topic.replacesTable() {
		t.forget(t.registry.nodes[topic.Entity().node()], topic.Entity())
	}
}

// KeepNodes forgets all but the chosen nodes. The tables of a node whose messages no longer come would go out of date unnoticed.
func (t *Tracker) KeepNodes(chosen func(node Entity) bool) {
	for _, n := range t.registry.nodes {
		if !chosen(n.id) {
			t.forget(n, n.id)
			t.stopWaiting(n)
			t.rebirths.cancel(n.id)
			t.registry.remove(n)
		}
	}
}

// forget drops the table of a device, or those of a node and its devices. n may be nil.
func (t *Tracker) forget(n *node, id Entity) {
	if n == nil {
		return
	}
	if id.Device != "" {
		if n.devices[id.Device] != nil {
			t.registry.uninstall(n, id.Device)
			t.settings.Effects.Forgotten(id)
		}
		return
	}

	ids := n.deviceIDs()
	if n.table != nil || n.status == online {
		ids = append([]Entity{id}, ids...)
	}
	t.registry.clear(n)
	n.bdSeq = optional{}
	n.sequence = sequence{}
	t.registry.changed(n)
	if n.status == online {
		t.registry.setStatus(n, unconfirmed)
	}
	for _, id := range ids {
		t.settings.Effects.Forgotten(id)
	}
}
