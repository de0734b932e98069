package state

import (
	"iter"
	"sync/atomic"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// RuleStats say how a rule has fared. Any goroutine may read the counters and call Blocks.
type RuleStats struct {
	Rule string
	// Version is that of the rule's file. An edit of the file gives the rule new stats.
	Version string
	Signal  pipeline.Signal
	Policy  config.Policy
	// Messages counts those on the rule's topics. LastMessage is the arrival of the last in epoch nanoseconds, or 0.
	Messages, LastMessage atomic.Int64
	Skipped               [outcome.ReasonCount]atomic.Int64
	// Items has one entry for each label. It starts with the rule itself, whose label is empty.
	Items []*ItemStats
	// Subjects has one entry for each of the rule's subjects, in the program's order.
	Subjects []Subject

	table *blocking.Table
}

// ItemStats are the counters of the items that share a label.
type ItemStats struct {
	Label    string
	Failures [outcome.CauseCount]atomic.Int64
	Gauges   blocking.Gauges
	// MakesPoints is true for the items of a metric rule. GavePoint is true once one of them has.
	MakesPoints, GavePoint atomic.Bool
}

// Subject is the counters and the blocks of a rule or one of its items.
type Subject struct {
	Stats  *ItemStats
	Blocks *blocking.Subject
}

// NewRuleStats returns the stats of a rule that has not run yet. labels names its subjects.
func NewRuleStats(rule string, signal pipeline.Signal, policy config.Policy, labels []string, maxBlocks int) *RuleStats {
	s := &RuleStats{Rule: rule, Signal: signal, Policy: policy, table: blocking.NewTable(policy, maxBlocks)}
	byLabel := map[string]*ItemStats{}
	for _, label := range labels {
		item := byLabel[label]
		if item == nil {
			item = &ItemStats{Label: label}
			byLabel[label] = item
			s.Items = append(s.Items, item)
		}
		s.Subjects = append(s.Subjects, Subject{Stats: item, Blocks: s.table.NewSubject(label, &item.Gauges)})
	}
	return s
}

// Blocks yields the blocks of the rule and its items, the oldest first.
func (s *RuleStats) Blocks() iter.Seq[blocking.Block] { return s.table.Blocks() }

// IsBlocked reports whether an item, or with an empty label the rule, is blocked on a topic. Any goroutine may call it.
func (s *RuleStats) IsBlocked(label, topic string) bool {
	return s.table.IsBlocked(label, blocking.NameOf(topic))
}

// Reset lifts all blocks and deactivations of the rule and its items. Only the worker's goroutine may call it.
func (s *RuleStats) Reset() { s.table.Reset() }

// Unblock lifts the blocks of the rule and its items on a topic. Only the worker's goroutine may call it.
func (s *RuleStats) Unblock(topic string) { s.table.Unblock(blocking.NameOf(topic)) }
