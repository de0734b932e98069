// Package recent remembers each topic's last message with what it gave, and the latest values of each device.
// It takes the points from the output, so it shows what was exported and adds no work to the rules themselves.
package recent

import (
	"iter"
	"sync"
)

// The limits of a Store. The manual states them.
const (
	topicMemory  = 128 << 20
	deviceMemory = 32 << 20
	// MaxPayload is the most bytes that are kept of one payload.
	MaxPayload = 64 << 10
	// maxPoints and maxFailures are the most that are kept of one message.
	maxPoints   = 1000
	maxFailures = 20
)

// entriesPerLock bounds how long a reader can keep the messages waiting.
const entriesPerLock = 512

// Store is safe for concurrent use.
type Store struct {
	mu      sync.Mutex
	topics  topicTable
	devices deviceTable
}

// NewStore returns a Store that has seen no message.
func NewStore() *Store {
	return &Store{
		topics:  topicTable{limit: topicMemory, byName: map[string]*topicEntry{}},
		devices: deviceTable{limit: deviceMemory, byKey: map[string]*source{}},
	}
}

// Full reports which of the tables have run out of room.
func (s *Store) Full() (topics, devices bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.topics.isFull, s.devices.isFull
}

// scan yields a summary of each entry of a table. It copies a few at a time, and holds no lock while it yields.
// Go allows a map to change between two steps of a range.
func scan[E, S any](mu *sync.Mutex, table map[string]E, summarize func(E) S) iter.Seq[S] {
	return func(yield func(S) bool) {
		summaries := make([]S, 0, entriesPerLock)
		yieldAll := func() bool {
			for _, summary := range summaries {
				if !yield(summary) {
					return false
				}
			}
			summaries = summaries[:0]
			return true
		}
		mu.Lock()
		for _, entry := range table {
			summaries = append(summaries, summarize(entry))
			if len(summaries) < entriesPerLock {
				continue
			}
			mu.Unlock()
			if !yieldAll() {
				return
			}
			mu.Lock()
		}
		mu.Unlock()
		yieldAll()
	}
}
