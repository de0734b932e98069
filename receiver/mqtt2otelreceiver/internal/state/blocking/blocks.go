package blocking

import (
	"container/list"
	"iter"
	"slices"
	"time"
)

// entriesPerLock bounds how long a reader of the blocks can keep the rules waiting.
const entriesPerLock = 256

// Block is one topic on which a rule, an item or a leaf does not run.
type Block struct {
	Topic string
	// Item is empty for the rule itself. Leaf is text from a message.
	Item, Leaf string
	Why        Why
	Since      time.Time
	// RetryAt is when the next message will be tried, and may be in the past. It is zero if only a reload lifts the block.
	RetryAt time.Time
	// Deactivated is true if the rule, item or leaf is off for all topics.
	Deactivated bool
}

// Blocks yields the blocks, the oldest first. Any goroutine may use it. It copies a few at a time and holds no lock
// while it yields, so its memory is small and a slow reader delays no message. Blocks that begin meanwhile are left out.
func (t *Table) Blocks() iter.Seq[Block] {
	return func(yield func(Block) bool) {
		c := t.newCursor()
		var batch []Block
		for c.next != nil {
			batch = c.read(batch[:0])
			for i := range batch {
				if !yield(batch[i]) {
					return
				}
			}
		}
	}
}

// IsBlocked reports whether a subject with the label, or one of its leaves, is blocked on a topic. Any goroutine may call it.
func (t *Table) IsBlocked(label string, topic Name) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.subjects, func(s *Subject) bool { return s.label == label && s.isBlockedOn(topic.Hash) })
}

func (s *Subject) isBlockedOn(topic uint64) bool {
	if e := s.topics[topic]; e != nil && e.blocked() {
		return true
	}
	for _, leaf := range s.leaves {
		if leaf.isBlockedOn(topic) {
			return true
		}
	}
	return false
}

// cursor is a reader's place in a table.
type cursor struct {
	table *Table
	// next is nil at the end. last is the serial of the newest entry when the reader began.
	next *entry
	last uint64
}

func (t *Table) newCursor() cursor {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := cursor{table: t, last: t.serial}
	c.moveTo(t.entries.Front())
	return c
}

func (c *cursor) moveTo(position *list.Element) {
	c.next = nil
	if position != nil && position.Value.(*entry).serial <= c.last {
		c.next = position.Value.(*entry)
	}
}

// read appends the blocks among the next entries to batch.
func (c *cursor) read(batch []Block) []Block {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	if c.next.position == nil {
		// The entry has been removed since the last call, so the place must be found again.
		removed := c.next.serial
		c.moveTo(c.table.entries.Front())
		for c.next != nil && c.next.serial < removed {
			c.moveTo(c.next.position.Next())
		}
	}
	for n := 0; n < entriesPerLock && c.next != nil; n++ {
		if c.next.blocked() {
			batch = append(batch, c.next.block())
		}
		c.moveTo(c.next.position.Next())
	}
	return batch
}

func (e *entry) block() Block {
	s := e.subject
	b := Block{
		Topic:       e.topic.Text,
		Item:        s.label,
		Leaf:        s.leaf.Text,
		Why:         e.why,
		Since:       e.since,
		RetryAt:     e.retry.next,
		Deactivated: s.deactivated,
	}
	if s.deactivated && s.retry.next.After(b.RetryAt) {
		b.RetryAt = s.retry.next
	}
	if !b.RetryAt.IsZero() && b.RetryAt.Before(b.Since) {
		b.RetryAt = b.Since
	}
	return b
}
