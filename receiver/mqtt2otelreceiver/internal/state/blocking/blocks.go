package blocking

import "time"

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

// Blocks returns a copy of all blocks, the oldest first. It may be called from any goroutine.
func (t *Table) Blocks() []Block {
	t.mu.Lock()
	defer t.mu.Unlock()
	var blocks []Block
	for position := t.entries.Front(); position != nil; position = position.Next() {
		if e := position.Value.(*entry); e.blocked() {
			blocks = append(blocks, e.block())
		}
	}
	return blocks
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
