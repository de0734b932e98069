// Package sparkplug reads Sparkplug B. Data arrives by alias and only births give the names,
// so a Tracker follows each node's births and deaths. It has no clock, socket or lock.
package sparkplug

import (
	"math"
	"slices"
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

// Effects hears what births and deaths mean. Its methods must not call Observe or Lost.
// An Entity may share memory with the message, so whoever keeps one clones its text.
type Effects interface {
	// Born says that a node or device has a new table.
	Born(e Entity, retained bool)
	// Died is called for a node, and then for each of its devices.
	Died(e Entity)
	// Orphaned says that a device has lost its table because its node was born again. It follows the node's Born.
	Orphaned(e Entity)
	// Forgotten says that a table is gone without a death: a birth was lost or did not decode, or memory ran short.
	Forgotten(e Entity)
	// Gap says that a sequence number was not the one expected.
	Gap()
	// NoBirth is called for a node's first data without a table, unless rebirths are requested.
	NoBirth(e Entity)
	// Publish asks for a message to be sent at QoS 0, not retained. It is a rebirth request that is due.
	Publish(topic string, payload []byte)
}

// Verdict says what rules are to do with a message.
type Verdict uint8

const (
	// Read has them read it.
	Read Verdict = iota
	// NoBirth has them skip data for which there is no table.
	NoBirth
	// Ignore has them pass over the death of an earlier session, and a retained birth that was read before.
	// It is also given for topics that no rule needs.
	Ignore
)

// Outcome is what Observe made of a message.
type Outcome struct {
	Verdict Verdict
	// Unknown counts the metrics that are left out because the table does not have them.
	Unknown int
	// Err is the error that Elements and Document will give.
	Err error
}

// Tracker keeps the tables of nodes and devices, and decodes their messages. One goroutine drives it.
type Tracker struct {
	settings           Settings
	needed, subscribed *filterSet
	registry           registry
	limiter            rebirthLimiter
	warned             map[nodeHash]bool

	// The rest is of the message that was last observed.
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
		registry:   registry{nodes: map[Entity]*node{}, groups: map[string]*group{}},
		limiter:    rebirthLimiter{interval: settings.Rebirth.RebirthInterval, asked: map[nodeHash]bool{}},
		warned:     map[nodeHash]bool{},
		decoder:    decoder{budget: value.NewBudget(settings.MaxSize), maxDepth: settings.MaxDepth},
	}
}

// Observe decodes a message, and applies it if it is a birth or a death. It must see
// every message that ParseTopic accepts, once, before any rule, and each node's in order.
func (t *Tracker) Observe(msg *message.Message, topic Topic) Outcome {
	t.decoder.reset()
	t.topic, t.payload, t.err = topic, payload{}, nil
	n := t.registry.nodes[topic.Entity().node()]
	n.heard()

	var verdict Verdict
	switch {
	case !t.needed.covers(msg.Topic):
		verdict = Ignore
		t.followSequence(n, msg)
	case topic.IsBirth():
		verdict = t.birth(n, msg)
	case topic.IsDeath():
		verdict = t.death(n, msg)
	default:
		verdict = t.data(n, msg)
	}
	if t.err != nil {
		t.decoder.reset()
	}
	return Outcome{Verdict: verdict, Unknown: t.decoder.unknown, Err: t.err}
}

// open parses the outer level of the message, and leaves an error in t.err.
func (t *Tracker) open(msg *message.Message) {
	t.buffer = append(reusable(t.buffer), msg.Payload...)
	t.payload, t.err = openPayload(t.buffer, t.settings.MaxSize)
}

func (t *Tracker) data(n *node, msg *message.Message) Verdict {
	born := n.tableOf(t.topic.Device)
	if born == nil {
		t.followSequence(n, msg)
		t.warnOnce()
		t.requestRebirth(msg.Received)
		return NoBirth
	}
	t.open(msg)
	t.checkSequence(n, msg)
	if t.err == nil {
		t.err = t.decoder.decodeData(&t.payload, born)
	}
	if t.err == nil && t.decoder.unknown > 0 {
		t.requestRebirth(msg.Received)
	}
	return Read
}

// followSequence reads only the sequence number of a message that no rule will read.
func (t *Tracker) followSequence(n *node, msg *message.Message) {
	if n != nil && n.countsGaps {
		t.open(msg)
		t.checkSequence(n, msg)
		t.err = nil
	}
}

func (t *Tracker) checkSequence(n *node, msg *message.Message) {
	// A retained message is from the past, and says nothing of what comes next.
	if n == nil || n.group == nil || !n.countsGaps || !t.payload.seq.isSet || msg.Retained {
		return
	}
	const wrap = math.MaxUint8 + 1
	seq := t.payload.seq.value % wrap
	if n.nextSeq.isSet && n.nextSeq.value != seq {
		t.settings.Effects.Gap()
		t.requestRebirth(msg.Received)
	}
	n.nextSeq = some((seq + 1) % wrap)
}

func (t *Tracker) warnOnce() {
	if t.settings.Rebirth.RequestRebirth || len(t.warned) == maxRemembered {
		return
	}
	if hash := hashNode(t.topic.Entity()); !t.warned[hash] {
		t.warned[hash] = true
		t.settings.Effects.NoBirth(t.topic.Entity())
	}
}

func (t *Tracker) requestRebirth(now time.Time) {
	if id := t.topic.Entity(); t.settings.Rebirth.RequestRebirth && t.limiter.allow(hashNode(id), now) {
		t.settings.Effects.Publish(id.topic(nodeCommand), rebirthRequest(now))
	}
}

// Online reports whether a node or device has had a birth that was not retained, and still has its table.
func (t *Tracker) Online(e Entity) bool {
	born := t.registry.nodes[e.node()].tableOf(e.Device)
	return born != nil && !born.isRetained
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
