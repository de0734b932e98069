// Package blocking decides on which topics a rule or an item no longer runs.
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

// Name is a topic or the name of a leaf. Tables are keyed by its hash, since it may be long.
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

// Table holds the failing topics of one rule and its items. One goroutine uses it, but any may call Blocks.
type Table struct {
	policy   config.Policy
	capacity int
	// mu is held for changes that Blocks could see.
	mu sync.Mutex
	// entries is ordered by age, the oldest first.
	entries list.List
}

// NewTable returns a Table that forgets its oldest entry when it has more than capacity.
func NewTable(policy config.Policy, capacity int) *Table {
	return &Table{policy: policy, capacity: capacity}
}

// Subject is what fails and is blocked as one: a rule, an item, or a leaf of a flattened item.
type Subject struct {
	table  *Table
	gauges *Gauges
	label  string

	topics                     map[uint64]*entry
	blocked                    int
	mayDeactivate, deactivated bool
	// lastFailure starts the wait of a deactivated subject.
	lastFailure time.Time

	// leaves holds only those that have entries, so the table's capacity bounds it.
	leaves map[uint64]*Subject
	parent *Subject
	leaf   Name
}

type entry struct {
	subject  *Subject
	topic    Name
	position *list.Element
	failures int
	// since is zero until the topic is blocked.
	since, lastFailure time.Time
	why                Why
}

func (e *entry) blocked() bool { return e.failures >= e.subject.table.policy.FailuresBeforeBlock }

// NewSubject adds a rule or an item to the table. The label of the rule itself is empty.
func (t *Table) NewSubject(label string, mayDeactivate bool, gauges *Gauges) *Subject {
	return &Subject{table: t, gauges: gauges, label: label, mayDeactivate: mayDeactivate}
}

// HasLeaves reports whether failures of any leaf are on record.
func (s *Subject) HasLeaves() bool { return len(s.leaves) > 0 }

// HasLeaf reports whether failures of the leaf are on record.
func (s *Subject) HasLeaf(name Name) bool { return s.leaves[name.Hash] != nil }

// Leaf returns the subject of a flattened leaf, for use right away.
func (s *Subject) Leaf(name Name) *Subject {
	if leaf := s.leaves[name.Hash]; leaf != nil {
		return leaf
	}
	return &Subject{table: s.table, gauges: s.gauges, label: s.label, mayDeactivate: s.mayDeactivate, parent: s, leaf: name.shortened()}
}

// LeafName returns the name of a leaf, with its text shortened.
func (s *Subject) LeafName() Name { return s.leaf }

// BlockedTopics returns the number of topics for which the subject is blocked.
func (s *Subject) BlockedTopics() int { return s.blocked }

// IsDeactivated reports whether the subject is off for all topics.
func (s *Subject) IsDeactivated() bool { return s.deactivated }

// Admits reports whether a message is to be worked on.
func (s *Subject) Admits(topic uint64, now *time.Time) bool {
	return len(s.topics) == 0 && !s.deactivated || s.admitsDespiteFailures(topic, *now)
}

func (s *Subject) admitsDespiteFailures(topic uint64, now time.Time) bool {
	if s.deactivated {
		return s.table.waitIsOver(s.lastFailure, now)
	}
	e := s.topics[topic]
	return e == nil || !e.blocked() || s.table.waitIsOver(e.lastFailure, now)
}

func (t *Table) waitIsOver(since, now time.Time) bool {
	return t.policy.RetryAfter > 0 && now.Sub(since) >= t.policy.RetryAfter
}

// Fail records that an admitted message failed.
func (s *Subject) Fail(topic Name, now time.Time, why Why) Change {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	policy := &s.table.policy
	s.lastFailure = now
	if !policy.BlockTopics || s.deactivated {
		return Unchanged
	}
	e := s.topics[topic.Hash]
	if e == nil {
		e = s.remember(topic)
	}
	why.Reason, why.Detail = shortened(why.Reason), shortened(why.Detail)
	e.lastFailure, e.why = now, why
	if e.failures++; e.failures != policy.FailuresBeforeBlock {
		return Unchanged
	}
	e.since = now
	s.blocked++
	s.gauges.BlockedTopics.Add(1)
	if !s.mayDeactivate || s.blocked <= policy.BlockedTopicLimit {
		return Blocked
	}
	s.setDeactivated(true)
	return Deactivated
}

// Succeed records that an admitted message did not fail.
func (s *Subject) Succeed(topic uint64) Change {
	if !s.deactivated && (len(s.topics) == 0 || s.topics[topic] == nil) {
		return Unchanged
	}
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.deactivated {
		s.setDeactivated(false)
		for _, e := range s.topics {
			e.forget()
		}
		return Reactivated
	}
	e := s.topics[topic]
	if e.forget(); e.blocked() {
		return Unblocked
	}
	return Unchanged
}

func (s *Subject) setDeactivated(deactivated bool) {
	switch {
	case deactivated == s.deactivated:
	case deactivated:
		s.gauges.Deactivated.Add(1)
	default:
		s.gauges.Deactivated.Add(-1)
	}
	s.deactivated = deactivated
}

func (s *Subject) remember(topic Name) *entry {
	if s.topics == nil {
		s.topics = map[uint64]*entry{}
	}
	if s.parent != nil {
		if s.parent.leaves == nil {
			s.parent.leaves = map[uint64]*Subject{}
		}
		s.parent.leaves[s.leaf.Hash] = s
	}
	e := &entry{subject: s, topic: topic.shortened()}
	s.topics[topic.Hash] = e
	entries := &s.table.entries
	if e.position = entries.PushBack(e); entries.Len() > s.table.capacity {
		entries.Front().Value.(*entry).forget()
	}
	return e
}

func (e *entry) forget() {
	s := e.subject
	s.table.entries.Remove(e.position)
	delete(s.topics, e.topic.Hash)
	if e.blocked() {
		s.blocked--
		s.gauges.BlockedTopics.Add(-1)
	}
	if s.parent != nil && len(s.topics) == 0 {
		s.setDeactivated(false)
		delete(s.parent.leaves, s.leaf.Hash)
	}
}

func (n Name) shortened() Name { return Name{Text: shortened(n.Text), Hash: n.Hash} }

// shortened returns a copy, which keeps no payload alive.
func shortened(text string) string {
	if len(text) > maxTextKept {
		return value.Cut(text, maxTextKept) + "…"
	}
	return strings.Clone(text)
}
