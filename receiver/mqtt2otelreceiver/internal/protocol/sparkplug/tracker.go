// Package sparkplug reads Sparkplug B. Data arrives by alias and only births give the names,
// so a Tracker follows each node's births and deaths. It has no clock, socket or lock.
package sparkplug

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Settings is what a Tracker needs.
type Settings struct {
	// Memory bounds the bytes of all tables, MaxSize those of an inflated payload, and MaxDepth its nesting.
	Memory, MaxSize, MaxDepth int
	Rebirth                   config.Sparkplug
	// Wanted holds the filters of the Sparkplug rules. Nodes and devices outside them are left alone.
	Wanted []string
	// Subscribed holds the filters that the receiver subscribes to, which tell where a gap means a loss.
	Subscribed []string
	Effects    Effects
}

// Effects hears what messages mean for nodes and devices. Its methods must not call Observe or Lost.
// An Entity may share memory with the message, so whoever keeps one clones its text.
type Effects interface {
	// Born says that a node or device has a new table. A retained birth is no sign of life.
	Born(e Entity, retained bool)
	// Alive says that a node or device is online, though its birth was missed or was only retained.
	Alive(e Entity)
	// Died is called for a node, and then for each of its devices.
	Died(e Entity)
	// Orphaned says that a device has lost its table because its node was born again. It follows the node's Born.
	Orphaned(e Entity)
	// Forgotten says that a table is gone without a death: a birth was lost or did not decode, or memory ran short.
	Forgotten(e Entity)
	// AliasesStale says that the aliases of a table are no longer used, because a birth was probably missed.
	AliasesStale(e Entity)
	// Gap says that a sequence number was skipped.
	Gap()
	// NoBirth says that a node's birth was missed, unless rebirths are requested. It is called once until the next birth.
	NoBirth(e Entity)
	// Publish asks for a message to be sent at QoS 0, not retained. It is a rebirth request that is due.
	Publish(topic string, payload []byte)
}

// Verdict says what rules are to do with a message.
type Verdict uint8

const (
	// Read means that the rules run on the message.
	Read Verdict = iota
	// NoBirth means that they skip it, since it cannot be read without a birth.
	NoBirth
	// Ignore is for the death of an earlier connection, a retained birth that is not new, and a topic that no rule needs.
	Ignore
)

// Outcome is what Observe made of a message.
type Outcome struct {
	Verdict Verdict
	// Unknown counts the metrics that are left out because the table does not name them.
	Unknown int
	// Err is the error that Elements and Document will give.
	Err error
}

// Tracker keeps the tables of nodes and devices, and decodes their messages. One goroutine drives it.
type Tracker struct {
	settings           Settings
	needed, subscribed *filterSet
	registry           registry
	rebirths           rebirthQueue
	// unborn holds the nodes that have sent data since a missed birth. unbornCount is its size, for other goroutines.
	unborn      map[nodeHash]bool
	unbornCount atomic.Int64

	// These fields belong to the message that was last observed.
	topic   Topic
	buffer  []byte
	payload payload
	decoder decoder
	err     error
}

// NewTracker returns a Tracker that knows no node.
func NewTracker(settings Settings) *Tracker {
	return &Tracker{
		settings:   settings,
		needed:     newFilterSet(slices.Concat(settings.Wanted, Filters(settings.Wanted))),
		subscribed: newFilterSet(settings.Subscribed),
		registry:   registry{nodes: map[Entity]*node{}, journal: journal{changed: map[recordKey]bool{}}},
		rebirths:   newRebirthQueue(settings.Rebirth.RebirthInterval),
		unborn:     map[nodeHash]bool{},
		decoder:    decoder{budget: value.NewBudget(settings.MaxSize), maxDepth: settings.MaxDepth},
	}
}

// SetFilters replaces those of Settings. The tables that no rule needs any more go, since their next births would be missed.
func (t *Tracker) SetFilters(wanted, subscribed []string) {
	t.needed = newFilterSet(slices.Concat(wanted, Filters(wanted)))
	t.subscribed = newFilterSet(subscribed)
	for _, n := range t.registry.nodes {
		countsGaps := t.subscribed.coversSequence(n.id)
		if countsGaps && !n.countsGaps {
			n.sequence = sequence{}
		}
		n.countsGaps = countsGaps
		for _, id := range append(n.deviceIDs(), n.id) {
			if !t.isNeeded(id) {
				t.forget(n, id)
			}
		}
	}
}

// Observe decodes a message, and applies it if it is a birth or a death. It must see
// every message that ParseTopic accepts, once, before any rule, and each node's in order.
func (t *Tracker) Observe(msg *message.Message, topic Topic) Outcome {
	t.decoder.reset()
	t.topic = topic
	t.payload = payload{}
	t.err = nil
	n := t.registry.nodes[topic.Entity().node()]
	if n != nil {
		n.entry.Touch()
	}

	var verdict Verdict
	switch {
	case !t.needed.covers(withoutCertificatePrefix(msg.Topic)):
		verdict = Ignore
		t.followUnread(n, msg)
	case topic.IsBirth():
		verdict = t.birth(n, msg)
	case topic.IsDeath():
		verdict = t.death(n, msg)
	default:
		verdict = t.data(n, msg)
	}
	t.makeRoom()
	if t.err != nil || verdict != Read {
		t.decoder.reset()
	}
	return Outcome{Verdict: verdict, Unknown: t.decoder.unknown, Err: t.err}
}

// isNeeded reports whether the rules need the births of a node or device.
func (t *Tracker) isNeeded(id Entity) bool {
	if id.Device == "" {
		return t.needed.covers(id.topic(NodeBirth))
	}
	return t.needed.covers(id.topic(DeviceBirth))
}

// nodeOf returns the record of a node or of a device's node, and adds one if there is none.
func (t *Tracker) nodeOf(id Entity) *node {
	n := t.registry.nodes[id.node()]
	if n == nil {
		n = t.registry.add(id)
		n.countsGaps = t.subscribed.coversSequence(id)
	}
	return n
}

// open parses the outer level of a payload, and leaves an error in t.err.
func (t *Tracker) open(encoded string) {
	t.buffer = append(reusable(t.buffer), encoded...)
	t.payload, t.err = openPayload(t.buffer, t.settings.MaxSize)
}

// data reads NDATA or DDATA. n is nil for a node that is not known.
func (t *Tracker) data(n *node, msg *message.Message) Verdict {
	if n == nil {
		t.needBirth(msg.Received)
		return NoBirth
	}
	t.open(msg.Payload)
	isNews := t.follow(n, msg)
	if isNews {
		t.confirmNode(n)
		t.confirmDevice(n)
	}
	born := n.tableOf(t.topic.Device)
	if born == nil {
		t.err = nil
		if isNews || n.status != dead {
			t.needBirth(msg.Received)
		}
		return NoBirth
	}
	if t.err == nil {
		t.err = t.decoder.decodeData(&t.payload, born)
	}
	if t.err != nil || t.decoder.unknown == 0 {
		return Read
	}
	t.requestRebirth(msg.Received)
	if born.IsStale && len(t.decoder.elements) == 0 {
		t.needBirth(msg.Received)
		return NoBirth
	}
	return Read
}

// followUnread reads only the sequence number of a message that no rule needs.
func (t *Tracker) followUnread(n *node, msg *message.Message) {
	if n != nil && n.countsGaps && n.status != dead && !t.topic.IsCertificate {
		t.open(msg.Payload)
		t.follow(n, msg)
		t.err = nil
	}
}

// follow checks the sequence number of the open payload. It reports false for a message from the past: a retained, repeated or late one.
func (t *Tracker) follow(n *node, msg *message.Message) (isNews bool) {
	if msg.Retained {
		return false
	}
	if !n.countsGaps || !t.payload.seq.isSet {
		return true
	}
	t.registry.changed(n)
	place := n.sequence.follow(numbered{
		seq:      uint8(t.payload.seq.value),
		checksum: cmp.Or(crc32.ChecksumIEEE(t.buffer), 1),
		sent:     int64(min(t.payload.timestamp, math.MaxInt64)),
		arrived:  msg.Received.UnixMilli(),
		isBirth:  t.topic.IsBirth(),
	})
	// After a death, a new count is expected.
	if n.status != dead && (place == afterGap || place == afterMissedBirth) {
		t.settings.Effects.Gap()
		t.requestRebirth(msg.Received)
	}
	if n.status != dead && place == afterMissedBirth {
		t.distrustAliases(n)
		t.needBirth(msg.Received)
	}
	return place != repeatedOrLate
}

// needBirth notes that the message's node has a birth missing. It asks for the births, or else tells the operator how to.
func (t *Tracker) needBirth(now time.Time) {
	t.requestRebirth(now)
	hash := hashNode(t.topic.Entity())
	if t.unborn[hash] || len(t.unborn) == maxRemembered {
		return
	}
	t.unborn[hash] = true
	t.unbornCount.Add(1)
	if !t.settings.Rebirth.RequestRebirth {
		t.settings.Effects.NoBirth(t.topic.Entity())
	}
}

// stopWaiting notes that a node has no birth missing, as far as is known.
func (t *Tracker) stopWaiting(n *node) {
	delete(t.unborn, hashNode(n.id))
	t.unbornCount.Store(int64(len(t.unborn)))
}

// Unborn returns the number of nodes that send data, but whose birth was missed. Any goroutine may call it.
func (t *Tracker) Unborn() int64 { return t.unbornCount.Load() }

func (t *Tracker) requestRebirth(now time.Time) {
	if t.settings.Rebirth.RequestRebirth {
		t.rebirths.add(t.topic.Entity().node(), now)
		t.SendRequests(now)
	}
}

// SendRequests publishes the rebirth requests whose turn has come.
func (t *Tracker) SendRequests(now time.Time) {
	for _, id := range t.rebirths.take(now) {
		t.settings.Effects.Publish(id.topic(nodeCommand), rebirthRequest(now))
	}
}

// Online reports whether a node or device has shown a sign of life since its birth or its last death.
func (t *Tracker) Online(e Entity) bool {
	n := t.registry.nodes[e.node()]
	if e.Device == "" {
		return n != nil && n.status == online
	}
	born := n.tableOf(e.Device)
	return born != nil && born.IsOnline
}

// Elements returns the metrics of the message that was last observed. They hold until the next Observe.
// They are data["metrics"] of the Document, without the cost of writing and scanning it.
func (t *Tracker) Elements() ([]Element, error) { return t.decoder.elements, t.err }

// Document returns the message that was last observed, as rules know it by the name data.
func (t *Tracker) Document(budget *value.Budget) (value.Value, error) {
	if t.err != nil {
		return value.Value{}, t.err
	}
	seq := value.NewNull()
	if t.payload.seq.isSet {
		seq = integer(t.payload.seq.value, typeUInt64)
	}
	return build(budget, func(w *writer) {
		w.Begin(value.Map)
		w.Put("type", value.NewText(string(t.topic.Type)))
		w.Put("group", textOrNull(t.topic.Group))
		w.Put("node", textOrNull(t.topic.Node))
		w.Put("device", textOrNull(t.topic.Device))
		w.Put("seq", seq)
		w.Put("timestamp", timeOrNull(t.payload.timestamp))
		w.Key("metrics")
		w.Begin(value.List)
		for i := 0; i < len(t.decoder.elements) && w.proceed(); i++ {
			t.decoder.elements[i].write(w)
		}
	})
}
