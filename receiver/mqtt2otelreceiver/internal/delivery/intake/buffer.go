// Package intake holds messages between the connection and the rules, in bounded memory.
// The memory is accounted by consumer. A consumer is a rule together with one of its filters.
package intake

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// takeBytes is how much Take hands over at once, give or take a message for each lane.
const takeBytes = 1 << 20

// Buffer has a lane for the QoS 0 messages of each consumer, and one for all
// that must be acknowledged, since acknowledgements go out in order.
// One goroutine puts, and one takes.
type Buffer struct {
	// Unrouted, if set before the first Put, hears of each message that no rule matches or that has a fault.
	Unrouted func(*message.Incoming)

	limits config.Limits
	drops  *Drops

	received, unmatched atomic.Int64
	// wake tells the goroutine that takes that a first message has come, or that it should not wait for more.
	wake chan struct{}
	// room tells the goroutine that puts that something was released.
	room chan struct{}

	mu    sync.Mutex
	route func(topic string) (consumer int, ok bool)
	qos0  []*lane
	// acked is the lane of QoS 1 and 2.
	acked lane
	// active lists the lanes in which messages wait.
	active []*lane
	// qos0Bytes is the sum over qos0, and waitingBytes the part of all lanes that is not yet taken.
	qos0Bytes, waitingBytes int
	// qos0Limit bounds qos0Bytes.
	qos0Limit int
	// held is the memory of each consumer's messages, at any QoS.
	held     []int
	sequence sequence
	// pausedAt is the arrival time of a message that waits for room.
	pausedAt time.Time
	arrivals uint64
	// stalled is set when a retained message times out waiting for room.
	// Retained messages then stop blocking until the pipeline responds.
	stalled bool
	// urgent is true if the waiting messages must be taken at once.
	urgent bool
	closed bool
}

// NewBuffer returns a Buffer for the consumers of drops, which route chooses from.
func NewBuffer(limits config.Limits, route func(topic string) (int, bool), drops *Drops) *Buffer {
	b := &Buffer{
		limits: limits,
		route:  route,
		drops:  drops,
		wake:   make(chan struct{}, 1),
		room:   make(chan struct{}, 1),
	}
	b.addLanes(len(drops.all()))
	b.qos0Limit = b.usualQoS0Limit()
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

// ConsumerState is what operators may know of a consumer.
type ConsumerState struct {
	Name string
	// Bytes is the memory that its messages hold, and Dropped counts those dropped for any reason.
	Bytes, Dropped int64
	// DroppedBy has the counts above 0, by reason.
	DroppedBy map[string]int64
}

// Consumers may be called from any goroutine, and never waits for the pipeline.
func (b *Buffer) Consumers() []ConsumerState {
	b.mu.Lock()
	defer b.mu.Unlock()
	var states []ConsumerState
	for i, consumer := range b.drops.all() {
		if consumer.retired.Load() {
			continue
		}
		state := ConsumerState{Name: consumer.name, Bytes: int64(b.held[i]), DroppedBy: consumer.byReason()}
		for _, count := range state.DroppedBy {
			state.Dropped += count
		}
		states = append(states, state)
	}
	return states
}

func (b *Buffer) usualQoS0Limit() int {
	return b.limits.BufferMemory - b.ackedLimit()
}

// ackedLimit is the share of the buffer that is kept for QoS 1 and 2.
func (b *Buffer) ackedLimit() int {
	return b.limits.BufferMemory / 4
}

func (b *Buffer) push(l *lane, e *Entry, urgent bool) {
	b.urgent = b.urgent || urgent
	b.arrivals++
	e.arrival = b.arrivals
	l.push(e)
	if e.Consumer != NoConsumer {
		b.held[e.Consumer] += e.cost
		b.sequence.add(e, l)
	}
	b.waitingBytes += e.cost
	if !l.active {
		l.active = true
		b.active = append(b.active, l)
	}
	if b.waitingBytes == e.cost || b.due() {
		signal(b.wake)
	}
}

// discharge takes an entry's memory off the accounts.
func (b *Buffer) discharge(e *Entry) {
	if e.Consumer != NoConsumer {
		b.held[e.Consumer] -= e.cost
	}
	if e.Message.QoS > 0 {
		b.acked.bytes -= e.cost
	} else {
		b.qos0[e.Consumer].bytes -= e.cost
		b.qos0Bytes -= e.cost
	}
}

func signal(event chan<- struct{}) {
	select {
	case event <- struct{}{}:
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

// State says whether it is time to call Take.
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

// CaughtUpTo returns the arrival time of the oldest message that is yet to be taken, or else now.
func (b *Buffer) CaughtUpTo(now time.Time) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.pausedAt.IsZero() && b.pausedAt.Before(now) {
		now = b.pausedAt
	}
	for _, l := range b.active {
		if l.head != nil && l.head.Message.Received.Before(now) {
			now = l.head.Message.Received
		}
	}
	return now
}

// Take appends waiting messages to entries, in the order of their arrival. With
// a backlog each lane gets an equal share, so that a flood holds up nobody else.
// The messages count against the limits until they are released.
func (b *Buffer) Take(entries []*Entry) []*Entry {
	b.mu.Lock()
	lanes := len(b.active)
	share := takeBytes
	if b.waitingBytes > takeBytes {
		share = max(1, takeBytes/lanes)
	}
	take := func(l *lane) {
		e := l.pop()
		l.taken += e.cost
		b.waitingBytes -= e.cost
		b.sequence.take(e)
		entries = append(entries, e)
	}
	// Ordered messages go first, with what is ahead of them, until one is in a lane that has had its share.
	for l := b.sequence.nextLane(); l != nil && l.taken < share; l = b.sequence.nextLane() {
		take(l)
	}
	b.active = slices.DeleteFunc(b.active, func(l *lane) bool {
		for l.head != nil && l.head.turn == nil && l.taken < share {
			take(l)
		}
		l.taken = 0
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
	b.stalled = false
	signal(b.room)
}

// Advance tells a paused replay that the pipeline has answered a request, though nothing is released yet.
func (b *Buffer) Advance() {
	b.Release(nil)
}

// Close makes Put turn all messages away. Those that wait can still be taken.
func (b *Buffer) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	signal(b.room)
	signal(b.wake)
}
