package blocking

import "time"

// Subject is what fails and is blocked as one: a rule, an item, or a leaf of a flattened item.
type Subject struct {
	table  *Table
	gauges *Gauges
	label  string

	topics  map[uint64]*entry
	blocked int
	// inARow counts the topics that became blocked since the last success, not counting retained messages.
	inARow      int
	deactivated bool
	// retry says when a deactivated subject is tried again.
	retry retry

	// leaves holds only those that have entries, so the table's capacity bounds it.
	leaves map[uint64]*Subject
	parent *Subject
	leaf   Name
}

// HasFailures reports whether a success could change anything. It leaves out the leaves.
func (s *Subject) HasFailures() bool { return len(s.topics) > 0 || s.deactivated || s.inARow > 0 }

// HasLeaves reports whether failures of any leaf are on record.
func (s *Subject) HasLeaves() bool { return len(s.leaves) > 0 }

// HasLeaf reports whether failures of the leaf are on record.
func (s *Subject) HasLeaf(name Name) bool { return s.leaves[name.Hash] != nil }

// Leaf returns the subject of a flattened leaf, for use right away.
func (s *Subject) Leaf(name Name) *Subject {
	if leaf := s.leaves[name.Hash]; leaf != nil {
		return leaf
	}
	return &Subject{table: s.table, gauges: s.gauges, label: s.label, parent: s, leaf: name.shortened()}
}

// LeafName returns the name of a leaf, with its text shortened.
func (s *Subject) LeafName() Name { return s.leaf }

// BlockedTopics returns the number of topics for which the subject is blocked.
func (s *Subject) BlockedTopics() int { return s.blocked }

// IsDeactivated reports whether the subject is off for all topics.
func (s *Subject) IsDeactivated() bool { return s.deactivated }

// Admits reports whether the subject is to run on a message. If not, the message counts as skipped.
// Only a failure uses up a try. A message that neither fails nor succeeds, as when a where is false, uses none.
func (s *Subject) Admits(topic uint64, arrival *time.Time) bool {
	if len(s.topics) == 0 && !s.deactivated {
		return true
	}
	return s.admitsDespiteFailures(topic, *arrival)
}

func (s *Subject) admitsDespiteFailures(topic uint64, arrival time.Time) bool {
	if s.deactivated && !s.table.policy.Heals {
		return s.retry.admits(arrival)
	}
	// The topic is asked first, so that one that fails all the time cannot use up the tries of a deactivated subject.
	if e := s.topics[topic]; e != nil && e.blocked() && !e.retry.admits(arrival) {
		return false
	}
	return !s.deactivated || s.retry.admits(arrival)
}

// Fail records that an admitted message failed.
func (s *Subject) Fail(f Failure) Change {
	policy := &s.table.policy
	if !policy.BlockTopics {
		return Unchanged
	}
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.deactivated {
		s.retry.failed(f.Arrival)
		if policy.Heals {
			s.failOnTopic(f)
		}
		return RetryFailed
	}
	change := s.failOnTopic(f)
	if change != Blocked {
		return change
	}
	if !f.Retained {
		s.inARow++
	}
	if !s.failsTooWidely() {
		return Blocked
	}
	s.retry = newRetry(policy, deactivatedPace, f.Arrival)
	s.setDeactivated(true)
	return Deactivated
}

func (s *Subject) failOnTopic(f Failure) Change {
	e := s.topics[f.Topic.Hash]
	if e == nil {
		e = s.remember(f.Topic)
	}
	e.why = f.Why
	e.why.Reason = shortened(f.Why.Reason)
	e.why.Detail = shortened(f.Why.Detail)
	if e.blocked() {
		e.retry.failed(f.Arrival)
		return RetryFailed
	}
	e.failures++
	if !e.blocked() {
		return Unchanged
	}
	e.since = f.Arrival
	e.retry = newRetry(&s.table.policy, blockedPace, f.Arrival)
	s.blocked++
	s.gauges.BlockedTopics.Add(1)
	return Blocked
}

// failsTooWidely reports whether the fault is more likely in the config than in the devices.
func (s *Subject) failsTooWidely() bool {
	policy := &s.table.policy
	mayDeactivate := policy.DeactivateItems
	if s.label == "" {
		mayDeactivate = policy.DeactivateRules
	}
	failing := s.blocked
	if policy.Heals {
		failing = s.inARow
	}
	return mayDeactivate && failing > policy.BlockedTopicLimit
}

// Succeed records that an admitted message did not fail.
func (s *Subject) Succeed(topic uint64) Change {
	s.inARow = 0
	if !s.deactivated && (len(s.topics) == 0 || s.topics[topic] == nil) {
		return Unchanged
	}
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.deactivated {
		s.reactivate(topic)
		return Reactivated
	}
	wasBlocked := s.topics[topic].blocked()
	s.forget(topic)
	if wasBlocked {
		return Unblocked
	}
	return Unchanged
}

// reactivate keeps the blocks of other topics if they heal by themselves.
// With retry_after all blocks count towards deactivation, so they must go, or the next failure would deactivate again.
func (s *Subject) reactivate(topic uint64) {
	s.setDeactivated(false)
	if s.table.policy.Heals {
		s.forget(topic)
		return
	}
	for other := range s.topics {
		s.forget(other)
	}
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
	s.table.serial++
	e := &entry{subject: s, topic: topic.shortened(), serial: s.table.serial}
	s.topics[topic.Hash] = e
	entries := &s.table.entries
	e.position = entries.PushBack(e)
	if entries.Len() > s.table.capacity {
		oldest := entries.Front().Value.(*entry)
		oldest.subject.forget(oldest.topic.Hash)
	}
	return e
}

// forget removes the entry of a topic, if there is one. A leaf goes with its last entry.
func (s *Subject) forget(topic uint64) {
	e := s.topics[topic]
	if e == nil {
		return
	}
	s.table.entries.Remove(e.position)
	e.position = nil
	delete(s.topics, topic)
	if e.blocked() {
		s.blocked--
		s.gauges.BlockedTopics.Add(-1)
	}
	if s.parent != nil && len(s.topics) == 0 {
		s.setDeactivated(false)
		delete(s.parent.leaves, s.leaf.Hash)
	}
}
