package sparkplug

import (
	"hash/maphash"
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// sharesOfMemory is the number of nodes that it takes at least to fill the memory.
const sharesOfMemory = 4

// birth replaces the table of a node or device. n is nil for a node that is not known.
func (t *Tracker) birth(n *node, msg *message.Message) Verdict {
	id := t.topic.Entity()
	var born *table
	// An empty payload only clears a retained birth from the broker.
	if t.open(msg); t.err == nil && msg.Payload != "" {
		born, t.err = t.decoder.decodeBirth(&t.payload, t.room(n, id))
	}
	if born == nil {
		t.forget(n, id)
		t.checkSequence(n, msg)
		return Read
	}
	born.digest, born.isRetained = maphash.String(seed, msg.Payload), msg.Retained
	if old := n.tableOf(id.Device); msg.Retained && old != nil && old.digest == born.digest {
		// The broker repeats a retained birth at each subscription, and a reconnect is to forget nothing.
		return Ignore
	}

	isNew := n == nil
	if n = t.registry.revive(id.node()); isNew {
		n.countsGaps = t.subscribed.coversSequence(id)
	}
	var orphans []Entity
	if id.Device == "" {
		orphans = n.deviceIDs()
		t.registry.clear(n)
		n.bdSeq, n.nextSeq = t.payload.bdSeq(), optional{}
	}
	t.registry.install(n, id, born)
	t.settings.Effects.Born(id, msg.Retained)
	for _, orphan := range orphans {
		t.settings.Effects.Orphaned(orphan)
	}
	t.checkSequence(n, msg)
	t.makeRoom()
	return Read
}

// room returns the bytes that a node's share leaves for a new table.
func (t *Tracker) room(n *node, id Entity) int {
	// A table's offsets have 32 bits.
	share := min(t.settings.Memory/sharesOfMemory, math.MaxInt32)
	if id.Device == "" {
		return share - bareSize(id)
	}
	return share - n.sizeWithout(id)
}

func (t *Tracker) makeRoom() {
	for t.registry.size > t.settings.Memory {
		n := t.registry.victim()
		t.forget(n, n.id)
		t.registry.remove(n)
	}
}

// death ends a node or device. The topic says enough, so a payload that does not decode is a death too.
func (t *Tracker) death(n *node, msg *message.Message) Verdict {
	t.open(msg)
	id := t.topic.Entity()
	var devices []Entity
	switch {
	case n == nil:
	case id.Device != "":
		t.checkSequence(n, msg)
		t.registry.removeDevice(n, id.Device)
	default:
		if bdSeq := t.payload.bdSeq(); bdSeq.isSet && n.bdSeq.isSet && bdSeq != n.bdSeq {
			return Ignore
		}
		devices = n.deviceIDs()
		t.registry.bury(n)
	}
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
	} else if topic, ok := ParseTopic(name); ok && (topic.IsBirth() || topic.IsDeath()) {
		t.forget(t.registry.nodes[topic.Entity().node()], topic.Entity())
	}
}

// forget drops the table of a device, or those of a node and its devices. n may be nil.
func (t *Tracker) forget(n *node, id Entity) {
	if n == nil {
		return
	}
	var ids []Entity
	if n.tableOf(id.Device) != nil {
		ids = append(ids, id)
	}
	if id.Device == "" {
		ids = append(ids, n.deviceIDs()...)
		t.registry.clear(n)
		n.bdSeq, n.nextSeq = optional{}, optional{}
	} else {
		t.registry.removeDevice(n, id.Device)
	}
	for _, id := range ids {
		t.settings.Effects.Forgotten(id)
	}
}
