package intake

import (
	"context"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

const (
	// replayPatience is how long retained messages wait for the pipeline to take anything.
	replayPatience = 5 * time.Second
	// leastShed is the memory that QoS 0 keeps when the Collector is short of it.
	leastShed = 1 << 20
)

// Put adds messages, or drops and counts them. It blocks while QoS 1 and 2 or a
// replay of retained messages have no room, but not past the end of ctx.
func (b *Buffer) Put(ctx context.Context, messages []message.Incoming) {
	b.received.Add(int64(len(messages)))
	b.mu.Lock()
	defer b.mu.Unlock()
	turningAway := false
	for i := range messages {
		in := &messages[i]
		consumer := b.admit(in)
		if in.Message.QoS == 0 {
			if consumer != NoConsumer {
				b.putQoS0(ctx, in, consumer)
			}
			continue
		}
		// A message that is turned away stays with the broker. So do those behind it, or they would overtake it.
		if !turningAway {
			turningAway = !b.putAcked(ctx, in, consumer)
		}
		if turningAway {
			in.TurnAway()
		}
	}
}

// admit returns the consumer of a message, or counts why it has none.
func (b *Buffer) admit(in *message.Incoming) int {
	if in.Redelivered {
		return NoConsumer
	}
	consumer, ok := b.route(in.Message.Topic)
	if b.Unrouted != nil && (!ok || in.Fault != message.NoFault) {
		b.Unrouted(in)
	}
	if !ok {
		b.unmatched.Add(1)
		return NoConsumer
	}
	if consumer == NoConsumer {
		return NoConsumer
	}
	var why excess
	switch in.Fault {
	case message.NoFault:
		return consumer
	case message.PayloadTooLarge:
		why = excess{PayloadSize, in.Size, b.limits.PayloadSize}
	case message.PropertiesTooLarge:
		why = excess{PropertiesSize, in.Size, message.PropertiesLimit}
	case message.PropertiesMalformed:
		why = excess{PropertiesMalformed, in.Size, message.PropertiesLimit}
	}
	b.drop(consumer, in, why)
	return NoConsumer
}

func (b *Buffer) drop(consumer int, in *message.Incoming, why excess) {
	b.drops.report(consumer, &in.Message, why, in.Message.Received)
	b.sequence.lose(&b.sequence.lost, in.Message.Topic)
}

// putAcked adds a QoS 1 or 2 message, and reports whether it did.
func (b *Buffer) putAcked(ctx context.Context, in *message.Incoming, consumer int) bool {
	e := &Entry{Receipt: in.Receipt, Consumer: consumer}
	if consumer == NoConsumer {
		e.Message = message.Message{QoS: in.Message.QoS, Received: in.Message.Received}
		e.cost = entryCost
	} else {
		e.Message = in.Message
		e.cost = costOf(in)
	}
	// A lone message gets in whatever its size, or it would wait forever.
	for !b.closed && b.acked.bytes > 0 && b.acked.bytes+e.cost > b.ackedLimit() {
		released := b.awaitRoom(ctx, in, nil)
		if !released {
			return false
		}
	}
	if b.closed {
		return false
	}
	b.push(&b.acked, e, in.Urgent)
	return true
}

// awaitRoom unlocks the buffer until something is released. It reports false if ctx or the timeout ends first.
func (b *Buffer) awaitRoom(ctx context.Context, in *message.Incoming, timeout <-chan time.Time) bool {
	b.urgent = true
	b.pausedAt = in.Message.Received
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
func (b *Buffer) paceReplay(ctx context.Context, in *message.Incoming, own *lane, cost int) {
	isOverHalf := func() bool {
		return own.bytes+cost > b.limits.QoS0Memory/2 || b.qos0Bytes+cost > b.qos0Limit/2
	}
	for !b.closed && !b.stalled && own.bytes > 0 && isOverHalf() {
		released := b.awaitRoom(ctx, in, time.After(replayPatience))
		if !released {
			b.stalled = true
		}
	}
}

func (b *Buffer) putQoS0(ctx context.Context, in *message.Incoming, consumer int) {
	own := b.qos0[consumer]
	cost := costOf(in)
	if in.Message.Retained {
		b.paceReplay(ctx, in, own, cost)
	}
	if b.closed {
		b.drops.Count(consumer, Shutdown)
		return
	}
	if own.bytes+cost > b.limits.QoS0Memory {
		b.drop(consumer, in, excess{QoS0Memory, own.bytes + cost, b.limits.QoS0Memory})
		return
	}
	for b.qos0Bytes+cost > b.qos0Limit {
		why := b.overLimit(cost)
		victim := b.fullest()
		if victim == nil || victim.bytes <= own.bytes+cost {
			b.drop(consumer, in, why)
			return
		}
		b.evict(victim, why, in.Message.Received)
	}
	b.qos0Bytes += cost
	b.push(own, &Entry{Message: in.Message, Consumer: consumer, cost: cost}, in.Urgent)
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

// Shed drops QoS 0 messages until they take a quarter of the memory that they took,
// and keeps that limit until Restore. It is for when the Collector is short of memory.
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
