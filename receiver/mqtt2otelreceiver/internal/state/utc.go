package state

import "strings"

// maxUTCTopicLength bounds the memory of one entry. A longer topic is not remembered.
const maxUTCTopicLength = 1024

// UTCTopics remembers the topics whose times have no zone, and have turned out to be UTC. It implements Part.
type UTCTopics struct {
	capacity int
	topics   map[string]struct{}
	// changed holds the topics that were added or removed. It is nil until Changes is first called.
	changed map[string]struct{}
}

// utcRecord is the record of every topic, since the key says all.
var utcRecord = []byte{1}

func newUTCTopics(capacity int) *UTCTopics {
	return &UTCTopics{capacity: capacity, topics: map[string]struct{}{}}
}

// Has reports whether a topic is known to use UTC.
func (u *UTCTopics) Has(topic string) bool {
	_, known := u.topics[topic]
	return known
}

// Add remembers a topic. At the limit any other gives way, since its next current reading brings it back.
func (u *UTCTopics) Add(topic string) {
	if u.Has(topic) || len(topic) > maxUTCTopicLength {
		return
	}
	if len(u.topics) >= u.capacity {
		for other := range u.topics {
			delete(u.topics, other)
			u.noteChange(other)
			break
		}
	}
	topic = strings.Clone(topic)
	u.topics[topic] = struct{}{}
	u.noteChange(topic)
}

func (u *UTCTopics) noteChange(topic string) {
	if u.changed != nil {
		u.changed[topic] = struct{}{}
	}
}

// Changes implements Part.
func (u *UTCTopics) Changes(yield func(key string, record []byte)) {
	if u.changed == nil {
		u.All(yield)
	}
	for topic := range u.changed {
		if u.Has(topic) {
			yield(topic, utcRecord)
		} else {
			yield(topic, nil)
		}
	}
	u.changed = map[string]struct{}{}
}

// All implements Part.
func (u *UTCTopics) All(yield func(key string, record []byte)) {
	for topic := range u.topics {
		yield(topic, utcRecord)
	}
}

// Restore implements Part.
func (u *UTCTopics) Restore(topic string, _ []byte) error {
	u.Add(topic)
	return nil
}
