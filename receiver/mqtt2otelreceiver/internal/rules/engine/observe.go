package engine

import (
	"sync/atomic"

	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
)

// Observer hears of what an operator should know. It must not keep the message.
type Observer interface {
	// Settled is called once for each rule or item that failed on a message or changed its state.
	Settled(Place, Verdict)
	// Noted is called for an override's log key. The text may quote the message.
	Noted(place Place, level zapcore.Level, text string)
	// SeriesRefused is called for each series that is dropped or evicted at the limit.
	SeriesRefused(Place)
	// BirthMissed is called for the first data of a Sparkplug node that has had no birth, unless one is requested.
	BirthMissed(*message.Message)
}

// Place is a rule or an item at work on a message.
type Place struct {
	Message *message.Message
	Policy  *config.Policy
	Rule    string
	// Item is the label, and empty for the rule itself.
	Item string
	// Leaf is the name of a flattened leaf, which is text from the message.
	Leaf string
}

// Verdict is how a message went for a rule or an item.
type Verdict struct {
	// Failure is the first one, or nil after a success.
	Failure       *Failure
	Change        blocking.Change
	BlockedTopics int
	Gauges        *blocking.Gauges
}

// RuleStats are a rule's counters. Any goroutine may read them.
type RuleStats struct {
	Rule   string
	Signal pipeline.Signal
	Policy config.Policy
	// Messages counts those on the rule's topics. LastMessage is the arrival of the last in epoch nanoseconds, or 0.
	Messages, LastMessage atomic.Int64
	Skipped               [reasonCount]atomic.Int64
	// Items starts with the rule itself, whose label is empty.
	Items []*ItemStats

	table *blocking.Table
}

// Blocks returns a copy of all blocks of the rule and its items, the oldest first.
func (s *RuleStats) Blocks() []blocking.Block { return s.table.Blocks() }

// ItemStats are the counters of the items that share a label.
type ItemStats struct {
	Label    string
	Failures [causeCount]atomic.Int64
	Gauges   blocking.Gauges
}

func (s *RuleStats) item(label string) *ItemStats {
	for _, stats := range s.Items {
		if stats.Label == label {
			return stats
		}
	}
	s.Items = append(s.Items, &ItemStats{Label: label})
	return s.Items[len(s.Items)-1]
}

// Step is one thing that a rule did or, with no rule in its place, the receiver itself.
// If it has nothing but its place, the rule matched.
type Step struct {
	Place
	// Order sorts a rule's steps as they were evaluated; output is reported later than that.
	Order int
	// Element has the key of each level of for_each, in brackets.
	Element string

	// Gave counts the points, records or spans of Signal. Unless the rule has encoding, there is one, which follows.
	Gave    int
	Signal  pipeline.Signal
	Reading *series.Reading
	Record  *output.Record
	Part    *PartStep
	Span    *output.Span
	Failure *Failure
	// ReadsBytes comes with a match, and is set for a rule that needs no text.
	ReadsBytes bool
	// Advice concerns all the failures before it.
	Advice string
	// Skipped comes with a Reason, and perhaps with the Failure that optional excused.
	Skipped bool
	Reason  Reason
}

// PartStep is a part of a span that was taken.
type PartStep struct {
	*spans.Part
	// Key is the text that the rule's span gave.
	Key string
	// Waits is set if the span has not started yet.
	Waits bool
}
