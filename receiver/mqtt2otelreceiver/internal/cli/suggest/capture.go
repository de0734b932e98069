package suggest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// The limits of a capture. The second half of its memory is kept for new topics.
const (
	maxCaptureMemory = 128 << 20
	maxTopicMemory   = 1 << 20
	maxTopicLength   = 1024
	maxLevels        = 32

	// These are estimates of the bytes that an entry takes beside its text.
	topicOverhead   = 250
	messageOverhead = 160
)

// capture keeps the first messages of each topic.
type capture struct {
	topics map[string]*sample
	memory int

	messages       int
	passedOver     int
	largestPayload int
}

// sample is what came on one topic.
type sample struct {
	topic  string
	levels []string
	format format
	// kept holds the first messages, and count is the number of all.
	kept   []message.Message
	count  int
	memory int

	isRetained bool
	// longestGap is the longest time between two live messages.
	longestGap time.Duration
	lastLive   time.Time
}

func (c *capture) add(msg message.Message) {
	c.messages++
	c.largestPayload = max(c.largestPayload, len(msg.Payload))
	size := messageOverhead + len(msg.Payload)
	s := c.topics[msg.Topic]
	switch {
	case s == nil && !c.hasRoomFor(msg.Topic, size):
		c.passedOver++
		return
	case s == nil:
		name := strings.Clone(msg.Topic)
		s = &sample{topic: name, levels: strings.Split(name, "/")}
		c.topics[name] = s
		c.memory += topicOverhead + len(name)
		c.keep(s, msg, size)
	case s.memory+size <= maxTopicMemory && c.memory+size <= maxCaptureMemory/2:
		c.keep(s, msg, size)
	}
	s.count++
	s.isRetained = s.isRetained || msg.Retained
	if msg.Retained || msg.Received.IsZero() {
		return
	}
	if !s.lastLive.IsZero() {
		s.longestGap = max(s.longestGap, msg.Received.Sub(s.lastLive))
	}
	s.lastLive = msg.Received
}

func (c *capture) hasRoomFor(topic string, size int) bool {
	isUsable := len(topic) <= maxTopicLength && strings.Count(topic, "/") < maxLevels && utf8.ValidString(topic)
	return isUsable && c.memory+size <= maxCaptureMemory
}

func (c *capture) keep(s *sample, msg message.Message, size int) {
	s.kept = append(s.kept, message.Message{
		Topic:    s.topic,
		Payload:  strings.Clone(msg.Payload),
		Received: msg.Received,
		Retained: msg.Retained,
	})
	s.memory += size
	c.memory += size
}

// samples returns them in the order of their topics.
func (c *capture) samples() []*sample {
	return slices.SortedFunc(maps.Values(c.topics), func(a, b *sample) int { return cmp.Compare(a.topic, b.topic) })
}

// first returns the first few messages.
func (s *sample) first(n int) []message.Message { return s.kept[:min(n, len(s.kept))] }

func (s *sample) lastLevel() string { return s.levels[len(s.levels)-1] }
