// Package intake holds messages between the connection and the rules, in bounded memory.
package intake

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
)

// takeBytes is how much Take hands over at once, give or take a message for each lane.
const takeBytes = 1 << 20

// Buffer has a lane for the QoS 0 messages of each consumer, and one for all
// that must be acknowledged, since acknowledgements go out in order.
// One goroutine puts, and one takes.
type Buffer struct {
	limits config.Limits
	route  func(topic string) (consumer int, ok bool)
	drops  *Drops

	received, unmatched atomic.Int64
	// wake tells the taker of a first message, or that it should not wait for more.
	wake chan struct{}

	mu   sync.Mutex
	room sync.Cond
	qos0 []lane
	// acked is the lane of QoS 1 and 2.
	acked lane
	// active lists the lanes in which messages wait.
	active []*lane
	// qos0Bytes is the sum over qos0, and waitingBytes the part of all lanes that is not yet taken.
	qos0Bytes, waitingBytes int
	arrivals                uint64
	// urgent is true if what waits must not wait for more.
	urgent, closed bool
}

// NewBuffer returns a Buffer for the consumers of drops, which route chooses from.
func NewBuffer(limits config.Limits, route func(topic string) (int, bool), drops *Drops) *Buffer {
	b := &Buffer{limits: limits, route: route, drops: drops, wake: make(chan struct{}, 1), qos0: make([]lane, len(drops.consumers))}
	b.room.L = &b.mu
	return b
}

// Received is the number of messages that were put.
func (b *Buffer) Received() int64 { return b.received.Load() }

// Unmatched is the number of messages that no consumer wanted.
func (b *Buffer) Unmatched() int64 { return b.unmatched.Load() }

// Bytes is the memory held by messages that are not yet released.
func (b *Buffer) Bytes() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return int64(b.qos0Bytes + b.acked.bytes)
}

// ackedLimit is the share of the buffer that is kept for QoS 1 and 2.
func (b *Buffer) ackedLimit() int {
	return b.limits.BufferMemory / 4
}

// Put adds messages, or drops and counts them. It blocks while QoS 1 and 2 have no room.
func (b *Buffer) Put(messages []wire.Publish) {
	b.received.Add(int64(len(messages)))
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range messages {
		p := &messages[i]
		consumer := b.admit(p)
		switch {
		case p.Message.QoS > 0:
			b.putAcked(p, consumer)
		case consumer != NoConsumer:
			b.putQoS0(p, consumer)
		}
	}
}

// admit returns the consumer of a message, or counts why it has none.
func (b *Buffer) admit(p *wire.Publish) int {
	consumer, ok := b.route(p.Message.Topic)
	if !ok {
		b.unmatched.Add(1)
		return NoConsumer
	}
	var why excess
	switch p.Fault {
	case wire.NoFault:
		return consumer
	case wire.PayloadTooLarge:
		why = excess{PayloadSize, p.Size, b.limits.PayloadSize}
	case wire.PropertiesTooLarge:
		why = excess{PropertiesSize, p.Size, wire.PropertiesLimit}
	case wire.PropertiesMalformed:
		why = excess{PropertiesMalformed, p.Size, wire.PropertiesLimit}
	}
	b.drops.report(consumer, &p.Message, why, p.Message.Received)
	return NoConsumer
}

func (b *Buffer) putAcked(p *wire.Publish, consumer int) {
	e := &Entry{Receipt: p.Receipt, Consumer: consumer, cost: entryCost}
	e.Message.QoS = p.Message.QoS
	if consumer != NoConsumer {
		e.Message, e.cost = p.Message, cost(p)
	}
	// A lone message gets in whatever its size, or it would wait forever.
	for !b.closed && b.acked.bytes > 0 && b.acked.bytes+e.cost > b.ackedLimit() {
		b.urgent = true
		b.wakeTaker()
		b.room.Wait()
	}
	// After Close it goes unacknowledged, and the broker keeps it.
	if !b.closed {
		b.push(&b.acked, e, p.Urgent)
	}
}

func (b *Buffer) putQoS0(p *wire.Publish, consumer int) {
	own, cost, now := &b.qos0[consumer], cost(p), p.Message.Received
	if b.closed {
		b.drops.Count(consumer, Shutdown)
		return
	}
	if own.bytes+cost > b.limits.QoS0Memory {
		b.drops.report(consumer, &p.Message, excess{QoS0Memory, own.bytes + cost, b.limits.QoS0Memory}, now)
		return
	}
	for limit := b.limits.BufferMemory - b.ackedLimit(); b.qos0Bytes+cost > limit; {
		why, victim := excess{BufferMemory, b.qos0Bytes + cost, limit}, b.fullest()
		if victim == nil || victim.bytes <= own.bytes+cost {
			b.drops.report(consumer, &p.Message, why, now)
			return
		}
		oldest := victim.pop()
		b.waitingBytes -= oldest.cost
		b.discharge(oldest)
		b.drops.report(oldest.Consumer, &oldest.Message, why, now)
	}
	b.qos0Bytes += cost
	b.push(own, &Entry{Message: p.Message, Consumer: consumer, cost: cost}, p.Urgent)
}

// fullest returns the QoS 0 lane that holds most and has a message to give up.
func (b *Buffer) fullest() *lane {
	var fullest *lane
	for _, l := range b.active {
		if l != &b.acked && l.head != nil && (fullest == nil || l.bytes > fullest.bytes) {
			fullest = l
		}
	}
	return fullest
}

func (b *Buffer) push(l *lane, e *Entry, urgent bool) {
	b.urgent = b.urgent || urgent
	b.arrivals++
	e.arrival = b.arrivals
	l.push(e)
	b.waitingBytes += e.cost
	if !l.active {
		l.active = true
		b.active = append(b.active, l)
	}
	if b.waitingBytes == e.cost || b.due() {
		b.wakeTaker()
	}
}

func (b *Buffer) discharge(e *Entry) {
	if e.Message.QoS > 0 {
		b.acked.bytes -= e.cost
	} else {
		b.qos0[e.Consumer].bytes -= e.cost
		b.qos0Bytes -= e.cost
	}
}

func (b *Buffer) wakeTaker() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// due reports whether it would do harm to wait for more messages.
func (b *Buffer) due() bool {
	return b.urgent || b.closed || b.waitingBytes >= min(takeBytes, b.limits.QoS0Memory/4, b.ackedLimit()/2)
}

// Wake gives a signal when State may have a new answer.
func (b *Buffer) Wake() <-chan struct{} {
	return b.wake
}

// State is what the taker needs to know.
type State struct {
	// Waiting is true if Take would give something, and Due if that should not be put off.
	Waiting, Due bool
	// Closed is true once nothing more will be added.
	Closed bool
}

// State returns the present state.
func (b *Buffer) State() State {
	b.mu.Lock()
	defer b.mu.Unlock()
	return State{Waiting: b.waitingBytes > 0, Due: b.due(), Closed: b.closed}
}

// Take appends waiting messages to entries, in the order of their arrival. With
// a backlog each lane gets an equal share, so that a flood holds up nobody else.
// The messages count against the limits until they are released.
func (b *Buffer) Take(entries []*Entry) []*Entry {
	b.mu.Lock()
	lanes, share := len(b.active), takeBytes
	if b.waitingBytes > takeBytes {
		share = max(1, takeBytes/lanes)
	}
	b.active = slices.DeleteFunc(b.active, func(l *lane) bool {
		for taken := 0; l.head != nil && taken < share; {
			e := l.pop()
			taken += e.cost
			b.waitingBytes -= e.cost
			entries = append(entries, e)
		}
		l.active = l.head != nil
		return !l.active
	})
	b.urgent = b.waitingBytes > 0
	b.mu.Unlock()
	if lanes > 1 {
		slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.arrival, b.arrival) })
	}
	return entries
}

// Release frees the room of entries that were taken.
func (b *Buffer) Release(entries []*Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range entries {
		b.discharge(e)
	}
	b.room.Signal()
}

// Close makes Put turn all messages away. Those that wait can still be taken.
func (b *Buffer) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.room.Signal()
	b.wakeTaker()
}
