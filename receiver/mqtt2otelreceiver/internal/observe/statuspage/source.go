// Package statuspage shows a running receiver's state, as a web page and as JSON.
package statuspage

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
)

// Source is where the facts come from. None of its parts may wait for the broker or the pipeline.
type Source struct {
	// Receiver is the component's ID.
	Receiver   string
	Connection func() mqtt.State
	Health     *health.Status
	Engine     *engine.Engine
	Consumers  func() []intake.ConsumerState
	Unmatched  *Sample
	Now        func() time.Time
}

// blocksOf returns a rule's blocks, the oldest first. All that is shown of a block comes
// through here, where text from a message is escaped, or withheld if the rule says so.
func blocksOf(rule *engine.RuleStats) []blocking.Block {
	blocks := rule.Blocks()
	for i := range blocks {
		b := &blocks[i]
		if !rule.Policy.LogMessageDetails {
			b.Leaf, b.Why.Detail = "", ""
		}
		b.Topic, b.Leaf, b.Why.Detail = safelog.Text(b.Topic), safelog.Text(b.Leaf), safelog.Text(b.Why.Detail)
	}
	return blocks
}

// lastMessage is zero if the rule has had none.
func lastMessage(rule *engine.RuleStats) time.Time {
	if nanos := rule.LastMessage.Load(); nanos != 0 {
		return time.Unix(0, nanos)
	}
	return time.Time{}
}
