package worker

import (
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

// Observer hears of what an operator should know. It must not keep the message.
type Observer interface {
	// Settled is called once for each rule or item that failed on a message, or whose block was lifted.
	Settled(Place, Verdict)
	// Noted is called for an override's log key. The text may quote the message.
	Noted(place Place, level zapcore.Level, text string)
	// Dropped is called when a limit costs data: a series at limits.series, or a message that is too costly.
	Dropped(Place, outcome.Reason)
	// Warned is called with a protocol's warning about a message. The text holds nothing from it.
	Warned(msg *message.Message, text string)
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
	// Failure is the first one, or nil if there was none.
	Failure       *outcome.Failure
	Change        blocking.Change
	BlockedTopics int
	Gauges        *blocking.Gauges
}

// Step is one thing that a rule did or, if its place names no rule, that the receiver itself did.
// A step that has nothing but its place says that the rule matched.
type Step struct {
	Place
	// Order sorts a rule's steps as they were evaluated. Output is reported only later, when it is committed.
	Order int
	// Element has the key of each level of for_each, in brackets.
	Element string

	// Gave counts the points, records or spans of Signal. Unless the rule has encoding, there is one, which follows.
	Gave    int
	Signal  pipeline.Signal
	Reading *series.Reading
	Record  *output.Record
	Part    *PartStep
	Row     *RowStep
	Span    *telemetry.Span
	// Outcome is what Reading did to its series.
	Outcome series.Outcome

	// Skip may come with a Failure, which is then excused.
	Skip    outcome.Reason
	Failure *outcome.Failure
	// Advice concerns all the failures before it.
	Advice string
	// ReadsBytes comes with a match, and is true for a rule that needs no text.
	ReadsBytes bool
}

// RowStep is a row that a table has taken.
type RowStep struct {
	Key string
	// Row is a JSON object, or empty if the row is removed.
	Row string
}

// PartStep is a part of a span that was taken.
type PartStep struct {
	*spans.Part
	// Key is the text that the rule's span gave.
	Key string
	// Waits is true if the span has not started yet.
	Waits bool
}
