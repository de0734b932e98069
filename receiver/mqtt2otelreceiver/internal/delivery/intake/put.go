package intake

import (
	"context"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
)

const (
	// replayPatience is how long retained messages wait for the pipeline to take anything.
	replayPatience = 5 * time.Second
	// leastShed is the memory that QoS 0 keeps when the Collector is short of it.
	leastShed = 1 << 20
)

// Put adds messages, or drops and counts them. It blocks while QoS 1 and 2 or a
// replay of retained messages have no room, but not past the end of ctx.
func (b *Buffer) Put(ctx context.Context, messages []wire.Publish) {
	b.received.Add(int64(len(messages)))
	b.mu.Lock()
	defer b.mu.Unlock()
	inOrder := true
	for i := range messages {
		p := &messages[i]
		consumer := b.admit(p)
		switch {
		case p.Message.QoS > 0:
			// What is turned away stays unacknowledged, so the broker keeps it.
			if inOrder = inOrder && b.putAcked(ctx, p, consumer); !inOrder {
				p.TurnAway()
			}
		case consumer != NoConsumer:
			b.putQoS0(ctx, p, consumer)
		}
	}
}

// admit returns the consumer of a message, or counts why it has none.
func (b *Buffer) admit(p *wire.Publish) int {
	if p.Repeat {
		return NoConsumer
	}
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
	b.drop(consumer, p, why)
	return NoConsumer
}

func (b *Buffer) drop(consumer int, p *wire.Publish, why excess) {
	b.drops.report(consumer, &p.Message, why, p.Message.Received)
	b.sequence.lose(&b.sequence.lost, p.Message.Topic)
}

func (b *Buffer) putAcked(ctx context.Context, p *wire.Publish, consumer int) bool {
	e := &Entry{Receipt: p.Receipt, Consumer: consumer, cost: entryCost}
	e.Message.QoS, e.Message.Received = p.Message.QoS, p.Message.Received
	if consumer != NoConsumer {
		e.Message, e.cost = p.Message, cost(p)
	}
	// A lone message gets in whatever its size, or it would wait forever.
	for !b.closed && b.acked.bytes > 0 && b.acked.bytes+e.cost > b.ackedLimit() {
		if !b.awaitRoom(ctx, p, nil) {
			return false
		}
	}
	if !b.closed {
		b.push(&b.acked, e, p.Urgent)
	}
	return !b.closed
}

// awaitRoom lets go of the lock until something is released, and reports whether that came first.
func (b *Buffer) awaitRoom(ctx context.Context, p *wire.Publish, timeout <-chan time.Time) bool {
	b.urgent, b.pausedAt = true, p.Message.Received
	signal(b.wake)
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		b.pausedAt = time.Time{}
	}()
	select {
	case <-b.room:
		return true
	case <-ctx.Done():
	case <-timeout:
	}
	return false
}

// paceReplay pauses for a retained message, since a replay is finite and will not
// come again. It leaves half of each limit to the live messages among them.
func (b *Buffer) paceReplay(ctx context.Context, p *wire.Publish, own *lane, cost int) {
	for !b.closed && !b.stalled && own.bytes > 0 && (own.bytes+cost > b.limits.QoS0Memory/2 || b.qos0Bytes+cost > b.qos0Limit/2) {
		if !b.awaitRoom(ctx, p, time.After(replayPatience)) {
			b.stalled = true
		}
	}
}

func (b *Buffer) putQoS0(ctx context.Context, p *wire.Publish, consumer int) {
	own, cost, now := &b.qos0[consumer], cost(p), p.Message.Received
	if p.Message.Retained {
		b.paceReplay(ctx, p, own, cost)
	}
	if b.closed {
		b.drops.Count(consumer, Shutdown)
		return
	}
	if own.bytes+cost > b.limits.QoS0Memory {
		b.drop(consumer, p, excess{QoS0Memory, own.bytes + cost, b.limits.QoS0Memory})
		return
	}
	for b.qos0Bytes+cost > b.qos0Limit {
		why, victim := b.overLimit(cost), b.fullest()
		if victim == nil || victim.bytes <= own.bytes+cost {
			b.drop(consumer, p, why)
			return
		}
		b.evict(victim, why, now)
	}
	b.qos0Bytes += cost
	b.push(own, &Entry{Message: p.Message, Consumer: consumer, cost: cost}, p.Urgent)
}

func (b *Buffer) overLimit(cost int) excess {
	why := excess{BufferMemory, b.qos0Bytes + cost, b.qos0Limit}
	if b.qos0Limit < b.usualQoS0Limit() {
		why.reason = MemoryLimiter
	}
	return why
}

func (b *Buffer) evict(victim *lane, why excess, now time.Time) {
	oldest := victim.pop()
	b.waitingBytes -= oldest.cost
	b.discharge(oldest)
	b.sequence.evict(oldest)
	b.drops.report(oldest.Consumer, &oldest.Message, why, now)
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

// Shed cuts the memory of QoS 0 to a quarter of what it holds, until Restore. It is for a
// pipeline that refuses data for lack of memory, which this buffer may be the one to hold.
func (b *Buffer) Shed(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.qos0Limit = min(b.qos0Limit, max(b.qos0Bytes/4, leastShed))
	for victim := b.fullest(); victim != nil && b.qos0Bytes > b.qos0Limit; victim = b.fullest() {
		b.evict(victim, b.overLimit(0), now)
	}
}

// Restore undoes Shed.
func (b *Buffer) Restore() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.qos0Limit = b.usualQoS0Limit()
}
