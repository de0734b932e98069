// Package statuspage shows a running receiver's state, as a web page and as JSON.
package statuspage

import (
	"regexp"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// Source is where the facts come from. None of its parts may wait for the broker or the pipeline.
type Source struct {
	// Receiver is the component's ID.
	Receiver   string
	Connection func() mqtt.State
	Health     *health.Status
	Rules      func() []*state.RuleStats
	Consumers  func() []intake.ConsumerState
	Stall      func() delivery.Stall
	Unmatched  *Unmatched
	// SubscribesToAll is set if the broker sends every topic, so that a new one is sure to be listed.
	SubscribesToAll bool
	// Started is when this run of the receiver began. The page takes a change of it for a reload.
	Started time.Time
	Now     func() time.Time
}

// blocksOf returns a rule's blocks, the oldest first. All that is shown of a block comes
// through here, where text from a message is escaped, or withheld if the rule says so.
func blocksOf(rule *state.RuleStats) []blocking.Block {
	blocks := rule.Blocks()
	for i := range blocks {
		b := &blocks[i]
		b.Topic, b.Leaf, b.Why.Detail = safelog.Text(b.Topic), safelog.Text(b.Leaf), safelog.Text(b.Why.Detail)
		if !rule.Policy.LogMessageDetails {
			b.Why.Detail = ""
			if b.Leaf != "" {
				b.Leaf = "a leaf"
			}
		}
	}
	return blocks
}

// An exporter's error may quote its URL, with a secret in the login or the query.
var (
	urlLogin = regexp.MustCompile(`://[^\s"]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
)

// errorText makes an error fit to be shown. It is empty for nil.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return safelog.Text(urlLogin.ReplaceAllString(urlQuery.ReplaceAllString(err.Error(), "$1"), "://"))
}

// deactivations tells whether a rule is deactivated, and lists the items that are, or that have a leaf that is.
func deactivations(rule *state.RuleStats) (itself bool, items []string) {
	items = []string{}
	for _, item := range rule.Items {
		switch {
		case item.Gauges.Deactivated.Load() == 0:
		case item.Label == "":
			itself = true
		default:
			items = append(items, item.Label)
		}
	}
	return itself, items
}

// lastMessage is zero if the rule has had none.
func lastMessage(rule *state.RuleStats) time.Time {
	if nanos := rule.LastMessage.Load(); nanos != 0 {
		return time.Unix(0, nanos)
	}
	return time.Time{}
}
