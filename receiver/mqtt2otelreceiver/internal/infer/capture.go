package infer

import (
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

// Capture keeps the first messages of each topic. The zero value is ready for use.
type Capture struct {
	// Messages counts all, and PassedOver those whose topic found no room.
	Messages, PassedOver int
	LargestPayload       int

	topics map[string]*Sample
	memory int
}

// Sample is what came on one topic.
type Sample struct {
	Topic  string
	Levels []string
	// IsPartlyRead is set by the caller if Settings.Existing reads some of the topic's numbers.
	IsPartlyRead bool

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

// Add takes note of a message, and keeps no reference to it.
func (c *Capture) Add(msg message.Message) {
	if c.topics == nil {
		c.topics = map[string]*Sample{}
	}
	c.Messages++
	c.LargestPayload = max(c.LargestPayload, len(msg.Payload))
	size := messageOverhead + len(msg.Payload)
	s := c.topics[msg.Topic]
	switch {
	case s == nil && !c.hasRoomFor(msg.Topic, size):
		c.PassedOver++
		return
	case s == nil:
		name := strings.Clone(msg.Topic)
		s = &Sample{Topic: name, Levels: strings.Split(name, "/")}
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

func (c *Capture) hasRoomFor(topic string, size int) bool {
	isUsable := len(topic) <= maxTopicLength && strings.Count(topic, "/") < maxLevels && utf8.ValidString(topic)
	return isUsable && c.memory+size <= maxCaptureMemory
}

func (c *Capture) keep(s *Sample, msg message.Message, size int) {
	kept := message.Message{Topic: s.Topic, Payload: strings.Clone(msg.Payload), Received: msg.Received, Retained: msg.Retained}
	s.kept = append(s.kept, kept)
	s.memory += size
	c.memory += size
}

// Sample returns that of a topic, or nil.
func (c *Capture) Sample(topic string) *Sample { return c.topics[topic] }

// First returns the first n messages, or fewer.
func (s *Sample) First(n int) []message.Message { return s.kept[:min(n, len(s.kept))] }

// Last returns the last message that was kept.
func (s *Sample) Last() message.Message { return s.kept[len(s.kept)-1] }

// LastLevel returns that of the topic.
func (s *Sample) LastLevel() string { return s.Levels[len(s.Levels)-1] }

// Prefixes returns the starts of the topic that end before a level.
func (s *Sample) Prefixes() []string {
	var prefixes []string
	for i, char := range s.Topic {
		if char == '/' {
			prefixes = append(prefixes, s.Topic[:i])
		}
	}
	return prefixes
}
