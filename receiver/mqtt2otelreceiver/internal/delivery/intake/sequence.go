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

// Order names messages that depend on earlier ones of other topics, such as data on the announcement that describes it.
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

// LostBefore returns the topics of the ordered messages that were dropped just before
// this one, as far as Order.Matters. An empty topic means that any may have been dropped.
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
	// lost has the losses since the last ordered message. The next one takes them over.
	lost      losses
	lostBytes int
}

// turn is a message's place in the sequence.
type turn struct {
	place *list.Element
	lane  *lane
	lost  losses
}

type losses struct {
	topics []string
	// unnamed is true if a topic was not kept, for lack of memory.
	unnamed bool
}

func (s *sequence) keeps(topic string) bool {
	return s.order.Keeps != nil && s.order.Keeps(topic)
}

func (s *sequence) add(e *Entry, l *lane) {
	if s.keeps(e.Message.Topic) {
		e.turn = &turn{lane: l, lost: s.lost}
		e.turn.place = s.turns.PushBack(e.turn)
		s.lost = losses{}
	}
}

// nextLane returns the lane of the oldest ordered message, or nil if none waits.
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

// evict removes a waiting message. The next ordered one reports its loss, and the losses that it would have reported.
func (s *sequence) evict(e *Entry) {
	if e.turn == nil {
		return
	}
	successor := &s.lost
	if next := e.turn.place.Next(); next != nil {
		successor = &next.Value.(*turn).lost
	}
	s.turns.Remove(e.turn.place)
	successor.topics = append(e.turn.lost.topics, successor.topics...)
	successor.unnamed = successor.unnamed || e.turn.lost.unnamed
	s.lose(successor, e.Message.Topic)
}

func (s *sequence) lose(lost *losses, topic string) {
	if !s.keeps(topic) || !s.order.Matters(topic) {
		return
	}
	cost := len(topic) + topicCost
	if s.lostBytes+cost > lostMemory {
		lost.unnamed = true
		return
	}
	s.lostBytes += cost
	lost.topics = append(lost.topics, strings.Clone(topic))
}
