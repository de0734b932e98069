// Package blocking decides on which topics a rule or an item no longer runs.
package blocking

import (
	"container/list"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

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

// Table holds the failing topics of one rule and its items.
type Table struct {
	policy   config.Policy
	capacity int
	// entries is ordered by age, the oldest first.
	entries list.List
}

// NewTable returns a Table that forgets its oldest entry when it has more than capacity.
func NewTable(policy config.Policy, capacity int) *Table {
	return &Table{policy: policy, capacity: capacity}
}

// Subject is what fails and is blocked as one: a rule, an item, or a leaf of a flattened item.
type Subject struct {
	table         *Table
	gauges        *Gauges
	mayDeactivate bool

	topics      map[string]*entry
	blocked     int
	deactivated bool
	// lastFailure starts the wait of a deactivated subject.
	lastFailure time.Time

	// leaves holds only those that have entries, so the table's capacity bounds it.
	leaves map[string]*Subject
	parent *Subject
	name   string
}

type entry struct {
	subject     *Subject
	topic       string
	position    *list.Element
	failures    int
	blocked     bool
	lastFailure time.Time
}

// NewSubject adds a rule or an item to the table.
func (t *Table) NewSubject(mayDeactivate bool, gauges *Gauges) *Subject {
	return &Subject{table: t, gauges: gauges, mayDeactivate: mayDeactivate}
}

// HasLeaf reports whether failures of the leaf are on record.
func (s *Subject) HasLeaf(name string) bool { return s.leaves[name] != nil }

// Leaf returns the subject of a flattened leaf, for use right away.
func (s *Subject) Leaf(name string) *Subject {
	if leaf := s.leaves[name]; leaf != nil {
		return leaf
	}
	return &Subject{table: s.table, gauges: s.gauges, mayDeactivate: s.mayDeactivate, parent: s, name: strings.Clone(name)}
}

// BlockedTopics returns the number of topics for which the subject is blocked.
func (s *Subject) BlockedTopics() int { return s.blocked }

// IsDeactivated reports whether the subject is off for all topics.
func (s *Subject) IsDeactivated() bool { return s.deactivated }

// Admits reports whether a message is to be worked on.
func (s *Subject) Admits(topic string, now time.Time) bool {
	if s.deactivated {
		return s.table.waitIsOver(s.lastFailure, now)
	}
	if len(s.topics) == 0 {
		return true
	}
	e := s.topics[topic]
	return e == nil || !e.blocked || s.table.waitIsOver(e.lastFailure, now)
}

func (t *Table) waitIsOver(since, now time.Time) bool {
	return t.policy.RetryAfter > 0 && now.Sub(since) >= t.policy.RetryAfter
}

// Fail records that an admitted message failed.
func (s *Subject) Fail(topic string, now time.Time) Change {
	policy := &s.table.policy
	s.lastFailure = now
	if !policy.BlockTopics || s.deactivated {
		return Unchanged
	}
	e := s.topics[topic]
	if e == nil {
		e = s.remember(topic)
	}
	e.lastFailure = now
	if e.failures++; e.blocked || e.failures < policy.FailuresBeforeBlock {
		return Unchanged
	}
	e.blocked = true
	s.blocked++
	s.gauges.BlockedTopics.Add(1)
	if !s.mayDeactivate || s.blocked <= policy.BlockedTopicLimit {
		return Blocked
	}
	s.setDeactivated(true)
	return Deactivated
}

// Succeed records that an admitted message did not fail.
func (s *Subject) Succeed(topic string) Change {
	if s.deactivated {
		s.setDeactivated(false)
		for _, e := range s.topics {
			e.forget()
		}
		return Reactivated
	}
	if len(s.topics) == 0 {
		return Unchanged
	}
	e := s.topics[topic]
	if e == nil {
		return Unchanged
	}
	if e.forget(); e.blocked {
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

func (s *Subject) remember(topic string) *entry {
	if s.topics == nil {
		s.topics = map[string]*entry{}
	}
	if s.parent != nil {
		if s.parent.leaves == nil {
			s.parent.leaves = map[string]*Subject{}
		}
		s.parent.leaves[s.name] = s
	}
	e := &entry{subject: s, topic: strings.Clone(topic)}
	s.topics[e.topic] = e
	entries := &s.table.entries
	if e.position = entries.PushBack(e); entries.Len() > s.table.capacity {
		entries.Front().Value.(*entry).forget()
	}
	return e
}

func (e *entry) forget() {
	s := e.subject
	s.table.entries.Remove(e.position)
	delete(s.topics, e.topic)
	if e.blocked {
		s.blocked--
		s.gauges.BlockedTopics.Add(-1)
	}
	if s.parent != nil && len(s.topics) == 0 {
		s.setDeactivated(false)
		delete(s.parent.leaves, s.name)
	}
}
