package spans

import (
	"cmp"
	"container/heap"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/fairshare"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

// entry is a span in memory, or a part that waits for its start.
type entry struct {
	key  Key
	rule *Rule
	// One of span and part is set.
	span *span
	part *Part
	// deadline is when it times out or has lingered enough. serial counts up as entries are added, and breaks ties.
	deadline instant
	serial   uint64

	heapIndex int
	// charge is its place among the entries of its topic. It is nil once the entry is removed.
	charge *fairshare.Entry[*entry]
}

// deadlines implements heap.Interface, with the entry that is due first on top.
type deadlines []*entry

func (d deadlines) Len() int { return len(d) }

func (d deadlines) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(d[i].deadline, d[j].deadline), cmp.Compare(d[i].serial, d[j].serial)) < 0
}

func (d deadlines) Swap(i, j int) {
	d[i], d[j] = d[j], d[i]
	d[i].heapIndex = i
	d[j].heapIndex = j
}

func (d *deadlines) Push(member any) {
	e := member.(*entry)
	e.heapIndex = len(*d)
	*d = append(*d, e)
}

func (d *deadlines) Pop() any {
	last := len(*d) - 1
	e := (*d)[last]
	(*d)[last] = nil
	*d = (*d)[:last]
	return e
}

// add takes a new entry, and charges it to a topic.
func (s *Store) add(e *entry, topic string) {
	s.serial++
	e.serial = s.serial
	s.insert(e, record.Shorten(topic))
	s.unsaved.Note(e)
}

func (s *Store) insert(e *entry, topic string) {
	if e.span != nil {
		s.spans[e.key] = e
	} else {
		s.waiting[e.key] = append(s.waiting[e.key], e)
	}
	e.charge = s.topics.Add(topic, e, 1)
	heap.Push(&s.due, e)
	s.count.Add(1)
}

// release takes an entry out of all but spans and waiting.
func (s *Store) release(e *entry) {
	heap.Remove(&s.due, e.heapIndex)
	e.charge.Remove()
	e.charge = nil
	s.count.Add(-1)
	s.unsaved.Note(e)
}

func (s *Store) reschedule(e *entry, deadline instant) {
	e.deadline = deadline
	heap.Fix(&s.due, e.heapIndex)
}

// Postpone moves every deadline by the same time, which keeps their order.
func (s *Store) Postpone(by time.Duration) {
	for _, e := range s.due {
		e.deadline += instant(by)
		s.unsaved.Note(e)
	}
}
