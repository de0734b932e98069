package intake

import (
	"unsafe"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// NoConsumer marks an entry that only waits for its turn to be acknowledged.
const NoConsumer = -1

// Entry is a message in the buffer.
type Entry struct {
	Message message.Message
	Receipt message.Receipt
	// Consumer is the index of the consumer whose memory the message counts against, or NoConsumer.
	Consumer int

	// arrival numbers the entries of all lanes in the order in which they came.
	arrival uint64
	cost    int
	next    *Entry
	// turn is set for a message that must keep its order among topics.
	turn *turn
}

const (
	entryCost    = int(unsafe.Sizeof(Entry{}))
	propertyCost = int(unsafe.Sizeof(message.UserProperty{}))
)

// costOf returns the memory that a message holds while it waits.
func costOf(in *message.Incoming) int {
	return entryCost + in.Size + propertyCost*len(in.Message.UserProperties)
}

// lane is a queue of entries.
type lane struct {
	head, tail *Entry
	// bytes also counts the entries that were taken and are not yet released.
	bytes int
	// taken counts the bytes during one Take.
	taken int
	// active is true while the lane is in Buffer.active.
	active bool
}

func (l *lane) push(e *Entry) {
	if l.head == nil {
		l.head = e
	} else {
		l.tail.next = e
	}
	l.tail = e
	l.bytes += e.cost
}

func (l *lane) pop() *Entry {
	e := l.head
	l.head = e.next
	e.next = nil
	if l.head == nil {
		l.tail = nil
	}
	return e
}
