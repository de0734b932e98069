package blocking

import "time"

// Block is one topic on which a rule, an item or a leaf does not run.
type Block struct {
	Topic string
	// Item is empty for the rule itself. Leaf is text from a message.
	Item, Leaf string
	Why        Why
	// RetryAt is zero if only a reload lifts the block.
	Since, RetryAt time.Time
	// Deactivated is set if the rule, item or leaf is off for all topics.
	Deactivated bool
}

// Blocks returns a copy of all blocks, the oldest first. It may be called from any goroutine.
func (t *Table) Blocks() []Block {
	t.mu.Lock()
	defer t.mu.Unlock()
	var blocks []Block
	for position := t.entries.Front(); position != nil; position = position.Next() {
		if e := position.Value.(*entry); e.blocked() {
			s := e.subject
			blocks = append(blocks, Block{
				Topic: e.topic.Text, Item: s.label, Leaf: s.leaf.Text, Why: e.why, Since: e.since, RetryAt: e.retryAt(), Deactivated: s.deactivated,
			})
		}
	}
	return blocks
}

func (e *entry) retryAt() time.Time {
	switch s := e.subject; {
	case s.table.policy.RetryAfter == 0:
		return time.Time{}
	case s.deactivated:
		return s.lastFailure.Add(s.table.policy.RetryAfter)
	default:
		return e.lastFailure.Add(s.table.policy.RetryAfter)
	}
}
