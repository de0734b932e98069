package spans

import (
	"container/heap"
	"container/list"
)

// entry is a span in memory, or a part that waits for its start.
type entry struct {
	key  Key
	rule *Rule
	// One of span and part is set.
	span *span
	part *Part
	// deadline is when it times out or has lingered enough.
	deadline instant

	place
	holder *holder
	held   *list.Element
}

// holder is a topic and the entries that it is charged for, the oldest first.
type holder struct {
	place
	topic   uint64
	entries list.List
}

// place is where something stands in a queue. serial breaks ties.
type place struct {
	index  int
	serial uint64
}

func (p *place) at() *place { return p }

func (e *entry) before(other *entry) bool {
	return e.deadline < other.deadline || e.deadline == other.deadline && e.serial < other.serial
}

// before puts the topic that has grown last first among equals, so that topics without end push out no old span.
func (h *holder) before(other *holder) bool {
	return h.entries.Len() > other.entries.Len() || h.entries.Len() == other.entries.Len() && h.serial > other.serial
}

type queued[T any] interface {
	before(T) bool
	at() *place
}

// queue is a heap.Interface whose members know their index.
type queue[T queued[T]] []T

func (q queue[T]) Len() int           { return len(q) }
func (q queue[T]) Less(i, j int) bool { return q[i].before(q[j]) }

func (q queue[T]) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].at().index, q[j].at().index = i, j
}

func (q *queue[T]) Push(member any) {
	member.(T).at().index = len(*q)
	*q = append(*q, member.(T))
}

func (q *queue[T]) Pop() any {
	var none T
	last := len(*q) - 1
	member := (*q)[last]
	(*q)[last], *q = none, (*q)[:last]
	return member
}

// ledger orders entries by their deadlines, and topics by how many entries they hold.
type ledger struct {
	byDeadline queue[*entry]
	byCount    queue[*holder]
	holders    map[uint64]*holder
	serial     uint64
}

func (l *ledger) add(e *entry, topic uint64) {
	h := l.holders[topic]
	if h == nil {
		h = &holder{topic: topic}
		l.holders[topic] = h
		heap.Push(&l.byCount, h)
	}
	l.serial++
	e.serial, h.serial, e.holder, e.held = l.serial, l.serial, h, h.entries.PushBack(e)
	heap.Fix(&l.byCount, h.index)
	heap.Push(&l.byDeadline, e)
}

func (l *ledger) remove(e *entry) {
	heap.Remove(&l.byDeadline, e.index)
	h := e.holder
	if h.entries.Remove(e.held); h.entries.Len() > 0 {
		heap.Fix(&l.byCount, h.index)
		return
	}
	heap.Remove(&l.byCount, h.index)
	delete(l.holders, h.topic)
}

func (l *ledger) reschedule(e *entry, deadline instant) {
	e.deadline = deadline
	heap.Fix(&l.byDeadline, e.index)
}

// victim returns the oldest entry of the topic that holds the most.
func (l *ledger) victim() *entry { return l.byCount[0].entries.Front().Value.(*entry) }
