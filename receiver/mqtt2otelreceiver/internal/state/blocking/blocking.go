// Package blocking decides on which topics a rule or an item does not run, and when it is tried again.
package blocking

import (
	"container/list"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxTextKept bounds each text of an entry, so that the number of entries bounds the table's memory.
const maxTextKept = 512

// seed is secret, so that no device can make up a topic with the hash of another.
var seed = maphash.MakeSeed()

// Name is a topic or the name of a leaf. Tables are keyed by its hash, since it may be long and blocks are never saved.
type Name struct {
	Text string
	Hash uint64
}

// NameOf hashes a text.
func NameOf(text string) Name { return Name{Text: text, Hash: maphash.String(seed, text)} }

// Change is what a failure or a success led to.
type Change uint8

// The changes of state.
const (
	Unchanged Change = iota
	Blocked
	Deactivated
	Unblocked
	Reactivated
	// RetryFailed is a failure of something that was blocked or deactivated already.
	RetryFailed
)

// Gauges are a subject's figures, its leaves included. They may be read from any goroutine.
type Gauges struct {
	BlockedTopics, Deactivated atomic.Int64
}

// Why is what a table keeps of a failure.
type Why struct {
	Cause, Key string
	// Reason holds no text from the message, but Detail may.
	Reason, Detail string
}

// Failure is a message on which a subject failed.
type Failure struct {
	Topic    Name
	Arrival  time.Time
	Retained bool
	Why      Why
}

// Table holds the failing topics of one rule and its items. One goroutine uses it, but any may call Blocks.
type Table struct {
	policy   config.Policy
	capacity int
	subjects []*Subject
	// mu is held for changes that Blocks could see.
	mu sync.Mutex
	// entries is ordered by age, the oldest first.
	entries list.List
	// serial is that of the newest entry.
	serial uint64
}

// NewTable returns a Table that forgets its oldest entry when it has more than capacity.
func NewTable(policy config.Policy, capacity int) *Table {
	return &Table{policy: policy, capacity: capacity}
}

// NewSubject adds a rule or an item to the table. The label of the rule itself is empty.
func (t *Table) NewSubject(label string, gauges *Gauges) *Subject {
	s := &Subject{table: t, gauges: gauges, label: label}
	t.subjects = append(t.subjects, s)
	return s
}

// Unblock lifts every block on a topic. It reactivates nothing.
func (t *Table) Unblock(topic Name) {
	if t.entries.Len() == 0 {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.subjects {
		s.forget(topic.Hash)
		for _, leaf := range s.leaves {
			leaf.forget(topic.Hash)
		}
	}
}

// Reset lifts every block and deactivation.
func (t *Table) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.entries.Len() > 0 {
		oldest := t.entries.Front().Value.(*entry)
		oldest.subject.forget(oldest.topic.Hash)
	}
	for _, s := range t.subjects {
		s.inARow = 0
		s.setDeactivated(false)
	}
}

// entry is a topic on which a subject has failed since its last success there.
type entry struct {
	subject *Subject
	topic   Name
	// serial rises with each new entry. position is nil once the entry has been removed.
	serial   uint64
	position *list.Element
	failures int
	why      Why
	// since and retry are set once the topic is blocked.
	since time.Time
	retry retry
}

func (e *entry) blocked() bool { return e.failures >= e.subject.table.policy.FailuresBeforeBlock }

func (n Name) shortened() Name { return Name{Text: shortened(n.Text), Hash: n.Hash} }

// shortened returns a copy, which keeps no payload alive.
func shortened(text string) string {
	if len(text) > maxTextKept {
		return value.Cut(text, maxTextKept) + "…"
	}
	return strings.Clone(text)
}
