package intake

import (
	"container/list"
	"strings"
)

const (
	// lostMemory bounds the topics of lost messages. Past it, a loss is reported without its topic.
	lostMemory = 1 << 20
	// topicCost is the memory that a topic takes beside its text.
	topicCost = 32
)

// Order names messages that depend on earlier ones of other topics, as Sparkplug data does on births.
type Order struct {
	// Keeps reports whether a topic is one of those whose messages keep their order among each other.
	Keeps func(topic string) bool
	// Matters reports whether later messages must know that one on such a topic was lost.
	Matters func(topic string) bool
}

// KeepOrder must be called before the first Put.
func (b *Buffer) KeepOrder(order Order) {
	b.sequence.order = order
}

// LostBefore returns the topics that matter of the ordered messages that were
// dropped since the last that was taken. An empty topic stands for any.
func (e *Entry) LostBefore() []string {
	switch {
	case e.turn == nil:
		return nil
	case e.turn.lost.unnamed:
		return []string{""}
	default:
		return e.turn.lost.topics
	}
}

// sequence is the order of waiting messages across lanes.
type sequence struct {
	order Order
	// turns has a *turn for each ordered message that waits.
	turns list.List
	// lost is what the next ordered message will be told.
	lost      losses
	lostBytes int
}

type turn struct {
	place *list.Element
	lane  *lane
	lost  losses
}

type losses struct {
	topics  []string
	unnamed bool
}

func (s *sequence) keeps(topic string) bool {
	return s.order.Keeps != nil && s.order.Keeps(topic)
}

func (s *sequence) add(e *Entry, l *lane) {
	if s.keeps(e.Message.Topic) {
		e.turn = &turn{lane: l, lost: s.lost}
		e.turn.place, s.lost = s.turns.PushBack(e.turn), losses{}
	}
}

// nextLane holds the ordered message that is to be taken next. It is nil if none waits.
func (s *sequence) nextLane() *lane {
	if front := s.turns.Front(); front != nil {
		return front.Value.(*turn).lane
	}
	return nil
}

func (s *sequence) take(e *Entry) {
	if e.turn == nil {
		return
	}
	s.turns.Remove(e.turn.place)
	for _, topic := range e.turn.lost.topics {
		s.lostBytes -= len(topic) + topicCost
	}
}

// evict hands on the news of a waiting message's loss, and the news that it carried.
func (s *sequence) evict(e *Entry) {
	if e.turn == nil {
		return
	}
	heir := &s.lost
	if next := e.turn.place.Next(); next != nil {
		heir = &next.Value.(*turn).lost
	}
	s.turns.Remove(e.turn.place)
	*heir = losses{append(e.turn.lost.topics, heir.topics...), e.turn.lost.unnamed || heir.unnamed}
	s.lose(heir, e.Message.Topic)
}

func (s *sequence) lose(lost *losses, topic string) {
	switch cost := len(topic) + topicCost; {
	case !s.keeps(topic) || !s.order.Matters(topic):
	case s.lostBytes+cost > lostMemory:
		lost.unnamed = true
	default:
		s.lostBytes += cost
		lost.topics = append(lost.topics, strings.Clone(topic))
	}
}
