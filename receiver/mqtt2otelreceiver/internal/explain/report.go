// Package explain runs rules on sample messages, on the path that production runs, and reports what they did as data.
package explain

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// Report is what became of one message, or what a shutdown sent.
// Its texts may quote the message, so a front end must escape them.
type Report struct {
	// Message is nil for a shutdown.
	Message *message.Message
	// Notes concern the message as a whole.
	Notes []string
	// Unmatched, if set, says that no rule matches the topic, and hints at why.
	Unmatched string
	Sections  []Section

	// Failures lists those among the steps.
	Failures []Failure
	// Gave counts what the rules gave, by the name of the signal.
	Gave map[string]int
	// Output is what the pipelines would get.
	Output output.Built

	arrival time.Time
	// types holds the type of the item that last gave each metric.
	types map[string]*series.Type
}

// Section is what one rule did.
type Section struct {
	// Receiver is the ID of the receiver.
	Receiver string
	// Rule is empty for what the receiver did by itself, such as ending a span.
	Rule string
	// Steps is in the order of evaluation.
	Steps []Step
	// Notes tell of the consequences, such as a block.
	Notes []string
}

// Result is how a step went.
type Result uint8

// The results.
const (
	Gave Result = iota
	Skipped
	Failed
)

// Step is one piece of output, one skip or one failure, in words.
type Step struct {
	Result Result
	// Element has the key of each level of for_each, in brackets.
	Element      string
	Text, Detail string

	order int
}

// Failure is a rule or an item that failed on a message.
type Failure struct {
	// Rule is empty if the message was too large for any rule to run.
	Rule  string `json:"rule" yaml:"rule,omitempty"`
	Item  string `json:"item,omitempty" yaml:"item,omitempty"`
	Topic string `json:"topic" yaml:"topic"`
	// Cause is the word that the self-metrics use, such as absent.
	Cause string `json:"cause" yaml:"cause"`
	// Summary says what happened, in words.
	Summary string `json:"summary,omitempty" yaml:"summary,omitempty"`
}
