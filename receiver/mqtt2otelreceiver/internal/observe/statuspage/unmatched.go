package statuspage

import (
	"cmp"
	"container/list"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxUnmatched is the most topics that Unmatched holds. It keeps at most safelog.TextLimit bytes of each.
const maxUnmatched = 10_000

// Unmatched counts the messages of topics that no rule matches. A new topic always finds room:
// when the table is full, the one that has been silent longest gives way. It is safe for concurrent use.
type Unmatched struct {
	seed maphash.Seed

	mu sync.Mutex
	// topics is keyed by hash, since a topic may be long. Its values are the elements of byLastMessage.
	topics map[uint64]*list.Element
	// byLastMessage has the topic with the latest message at the front.
	byLastMessage list.List
	added         int64
}

type unmatchedTopic struct {
	topicCount
	hash uint64
	// order is higher for a topic that was added later.
	order int64
}

// topicCount is a topic with the number of its messages since it was added.
type topicCount struct {
	Topic    string `json:"topic"`
	Messages int64  `json:"messages"`
}

// NewUnmatched returns an empty table.
func NewUnmatched() *Unmatched {
	return &Unmatched{seed: maphash.MakeSeed(), topics: map[uint64]*list.Element{}}
}

// Add counts a message. It keeps no reference to the memory of topic.
func (u *Unmatched) Add(topic string) {
	hash := maphash.String(u.seed, topic)
	u.mu.Lock()
	defer u.mu.Unlock()
	element := u.topics[hash]
	if element == nil {
		element = u.makeRoom()
		u.topics[hash] = element
		u.added++
		*element.Value.(*unmatchedTopic) = unmatchedTopic{topicCount: topicCount{Topic: shortCopy(topic)}, hash: hash, order: u.added}
	}
	element.Value.(*unmatchedTopic).Messages++
	u.byLastMessage.MoveToFront(element)
}

// makeRoom returns an element for a new topic.
func (u *Unmatched) makeRoom() *list.Element {
	if len(u.topics) < maxUnmatched {
		return u.byLastMessage.PushFront(&unmatchedTopic{})
	}
	element := u.byLastMessage.Back()
	delete(u.topics, element.Value.(*unmatchedTopic).hash)
	return element
}

func shortCopy(topic string) string {
	if len(topic) > safelog.TextLimit {
		return value.Cut(topic, safelog.TextLimit) + cutMark
	}
	return strings.Clone(topic)
}

// unmatchedList is what a view shows of the unmatched topics.
type unmatchedList struct {
	// Newest has up to pageSize of the topics that fit, the newest first.
	Newest  []topicCount
	Fitting int
	// Full is set once topics have had to give way.
	Full bool
}

func (u *Unmatched) list(fits func(topic string) bool) unmatchedList {
	topics, full := u.snapshot()
	topics = slices.DeleteFunc(topics, func(t unmatchedTopic) bool { return !fits(t.Topic) })
	slices.SortFunc(topics, func(a, b unmatchedTopic) int { return cmp.Compare(b.order, a.order) })
	result := unmatchedList{Newest: []topicCount{}, Fitting: len(topics), Full: full}
	for _, t := range topics[:min(len(topics), pageSize)] {
		result.Newest = append(result.Newest, topicCount{Topic: safelog.Text(t.Topic), Messages: t.Messages})
	}
	return result
}

// snapshot copies the table, so that the reader of the socket does not wait while a view filters and sorts it.
func (u *Unmatched) snapshot() (topics []unmatchedTopic, full bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	topics = make([]unmatchedTopic, 0, len(u.topics))
	for _, element := range u.topics {
		topics = append(topics, *element.Value.(*unmatchedTopic))
	}
	return topics, u.added > maxUnmatched
}
