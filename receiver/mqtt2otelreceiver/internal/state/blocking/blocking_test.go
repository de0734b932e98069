package blocking

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// model is the documented behaviour with a written retry_after, as one list that is searched from end to end.
type model struct {
	policy   config.Policy
	capacity int
	// records has the oldest first.
	records []record
	// off maps a deactivated subject to its last failure.
	off map[string]time.Time
}

type record struct {
	subject, topic string
	failures       int
	last           time.Time
}

func (m *model) find(subject, topic string) int {
	return slices.IndexFunc(m.records, func(r record) bool { return r.subject == subject && r.topic == topic })
}

func (m *model) blocked(subject string) (count int) {
	for _, r := range m.records {
		if r.subject == subject && r.failures >= m.policy.FailuresBeforeBlock {
			count++
		}
	}
	return count
}

func (m *model) admits(subject, topic string, now time.Time) bool {
	since, waits := m.off[subject]
	if i := m.find(subject, topic); !waits && i >= 0 {
		since, waits = m.records[i].last, m.records[i].failures >= m.policy.FailuresBeforeBlock
	}
	return !waits || m.policy.RetryAfter > 0 && !now.Before(since.Add(m.policy.RetryAfter))
}

func (m *model) fail(subject, topic string, now time.Time, mayDeactivate bool) Change {
	if _, off := m.off[subject]; off {
		m.off[subject] = now
		return RetryFailed
	}
	if !m.policy.BlockTopics {
		return Unchanged
	}
	if m.find(subject, topic) < 0 {
		m.records = append(m.records, record{subject: subject, topic: topic})
		m.records = m.records[max(0, len(m.records)-m.capacity):]
		if !slices.ContainsFunc(m.records, func(r record) bool { return r.subject == "leaf" }) {
			delete(m.off, "leaf")
		}
	}
	r := &m.records[m.find(subject, topic)]
	r.failures, r.last = r.failures+1, now
	switch {
	case r.failures > m.policy.FailuresBeforeBlock:
		return RetryFailed
	case r.failures < m.policy.FailuresBeforeBlock:
		return Unchanged
	case mayDeactivate && m.blocked(subject) > m.policy.BlockedTopicLimit:
		m.off[subject] = now
		return Deactivated
	}
	return Blocked
}

func (m *model) succeed(subject, topic string) Change {
	_, wasOff := m.off[subject]
	before := m.blocked(subject)
	delete(m.off, subject)
	m.records = slices.DeleteFunc(m.records, func(r record) bool { return r.subject == subject && (wasOff || r.topic == topic) })
	switch {
	case wasOff:
		return Reactivated
	case m.blocked(subject) < before:
		return Unblocked
	}
	return Unchanged
}

func TestStateFollowsTheModel(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "300"))
	seen := map[Change]bool{}
	rapid.Check(t, func(t *rapid.T) {
		m := model{off: map[string]time.Time{}, capacity: rapid.IntRange(1, 20).Draw(t, "capacity"), policy: config.Policy{
			BlockTopics:         rapid.IntRange(0, 5).Draw(t, "block_topics") < 5,
			DeactivateItems:     rapid.Bool().Draw(t, "deactivate_items"),
			DeactivateRules:     rapid.Bool().Draw(t, "deactivate_rules"),
			BlockedTopicLimit:   rapid.IntRange(0, 3).Draw(t, "blocked_topic_limit"),
			FailuresBeforeBlock: rapid.IntRange(1, 3).Draw(t, "failures_before_block"),
			RetryAfter:          time.Duration(rapid.IntRange(0, 8).Draw(t, "retry_after")) * time.Second,
		}}
		table := NewTable(m.policy, m.capacity)
		var ruleGauges, itemGauges Gauges
		rule, item := table.NewSubject("", &ruleGauges), table.NewSubject("item", &itemGauges)
		now := time.Unix(1773480400, 0)
		for range 200 {
			now = now.Add(time.Duration(rapid.IntRange(0, 2).Draw(t, "seconds")) * time.Second)
			name := rapid.SampledFrom([]string{"rule", "item", "leaf"}).Draw(t, "subject")
			subject := map[string]*Subject{"rule": rule, "item": item, "leaf": item.Leaf(NameOf("leaf"))}[name]
			topic := fmt.Sprint(rapid.IntRange(0, 5).Draw(t, "topic"))

			admitted := subject.Admits(NameOf(topic).Hash, &now)
			require.Equal(t, m.admits(name, topic, now), admitted)
			if !admitted {
				continue
			}
			var want, got Change
			if rapid.IntRange(0, 3).Draw(t, "outcome") < 3 {
				mayDeactivate := name == "rule" && m.policy.DeactivateRules || name != "rule" && m.policy.DeactivateItems
				want, got = m.fail(name, topic, now, mayDeactivate), subject.Fail(Failure{Topic: NameOf(topic), Arrival: now})
			} else {
				want, got = m.succeed(name, topic), subject.Succeed(NameOf(topic).Hash)
			}
			require.Equal(t, want, got)
			seen[got] = true
			require.EqualValues(t, m.blocked("rule"), ruleGauges.BlockedTopics.Load())
			require.EqualValues(t, m.blocked("item")+m.blocked("leaf"), itemGauges.BlockedTopics.Load())
			require.EqualValues(t, len(m.off), ruleGauges.Deactivated.Load()+itemGauges.Deactivated.Load())
			require.Len(t, slices.Collect(table.Blocks()), m.blocked("rule")+m.blocked("item")+m.blocked("leaf"))
		}
	})
	assert.Len(t, seen, 6, "the walk reaches every kind of change")
}

func TestLeavesAreBoundedByTheTable(t *testing.T) {
	var gauges Gauges
	item := NewTable(config.DefaultPolicy(), 10).NewSubject("item", &gauges)
	for i := range 1000 {
		item.Leaf(NameOf(fmt.Sprint(i))).Fail(Failure{Topic: NameOf("t")})
	}
	assert.Len(t, item.leaves, 10)
	assert.True(t, item.HasLeaf(NameOf("999")))
	assert.EqualValues(t, 10, gauges.BlockedTopics.Load())
}
