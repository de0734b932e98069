package statuspage

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

const (
	// sampleSize is the most topics that a Sample holds. safelog.Text bounds the bytes of each.
	sampleSize = 100
	// admitEvery is the number of messages on other topics of which a full Sample takes one.
	// It is prime so that it does not keep meeting the same one of a few topics that take turns.
	admitEvery = 101
)

// Sample counts the messages of some topics, and prefers the busy ones. It is safe for concurrent use.
type Sample struct {
	seed maphash.Seed

	mu sync.Mutex
	// topics is keyed by hash, since a topic may be long.
	topics map[uint64]*sampled
	// misses counts the messages whose topic was not in the sample.
	misses int64
}

type sampled struct {
	topicCount
	// admitted is the number of misses at the time.
	admitted int64
}

// topicCount is a topic with its messages since it entered the sample.
type topicCount struct {
	Topic    string `json:"topic"`
	Messages int64  `json:"messages"`
}

// NewSample returns an empty Sample.
func NewSample() *Sample {
	return &Sample{seed: maphash.MakeSeed(), topics: map[uint64]*sampled{}}
}

// Add counts a message. It keeps no reference to the memory of topic.
func (s *Sample) Add(topic string) {
	hash := maphash.String(s.seed, topic)
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.topics[hash]; known != nil {
		known.Messages++
		return
	}
	s.misses++
	if len(s.topics) == sampleSize {
		if s.misses%admitEvery != 0 {
			return
		}
		delete(s.topics, s.quietest())
	}
	s.topics[hash] = &sampled{topicCount{Topic: safelog.Text(topic), Messages: 1}, s.misses}
}

// quietest returns the hash of the topic with the fewest messages, and of several the oldest.
func (s *Sample) quietest() (hash uint64) {
	var least *sampled
	for h, t := range s.topics {
		if least == nil || cmp.Or(cmp.Compare(t.Messages, least.Messages), cmp.Compare(t.admitted, least.admitted)) < 0 {
			hash, least = h, t
		}
	}
	return hash
}

// counts returns a copy, with the busiest topic first.
func (s *Sample) counts() []topicCount {
	counts := make([]topicCount, 0, sampleSize)
	s.mu.Lock()
	for _, t := range s.topics {
		counts = append(counts, t.topicCount)
	}
	s.mu.Unlock()
	slices.SortFunc(counts, func(a, b topicCount) int {
		return cmp.Or(cmp.Compare(b.Messages, a.Messages), cmp.Compare(a.Topic, b.Topic))
	})
	return counts
}
