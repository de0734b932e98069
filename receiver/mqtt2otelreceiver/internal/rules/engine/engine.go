// Package engine runs rules on messages: match, decode, evaluate, block and batch.
// It knows nothing of MQTT clients, and has no clock but the times that it is given.
package engine

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Settings is what an Engine needs beside its rules.
type Settings struct {
	// Metrics and Logs say which signals have a pipeline. Rules of the other are checked and left out.
	Metrics, Logs bool
	// Observer, if set, hears of failures and changes of state.
	Observer Observer
	// Trace, if set, hears of every step. It must not keep what a Step points to.
	Trace func(Step)
	// Logger, if set, takes warnings about the configuration.
	Logger *zap.Logger
}

// Engine holds compiled rules and all their state. One goroutine drives it;
// Route, Stats and Series may be called from others.
type Engine struct {
	settings Settings
	limits   config.Limits
	rules    []*rule
	// routes is in config order, and trie holds their indexes.
	routes       []route
	trie         topic.Trie
	tickInterval time.Duration

	metrics output.Metrics
	logs    output.Logs
	store   *series.Store
	budget  *value.Budget

	// sequence numbers the messages.
	sequence uint64
	matches  []int
	run      run
}

// route is one entry of a rule's topics.
type route struct {
	rule    *rule
	pattern topic.Pattern
	vars    map[string]string
}

// source is the payload as the rules with equal decode settings share it.
type source struct {
	decode.Payload
	// sequence is that of the message that it holds.
	sequence uint64
}

// RuleFilter is a rule and one of its filters.
type RuleFilter struct {
	Rule, Filter string
}

func (c RuleFilter) String() string { return c.Rule + "|" + c.Filter }

// Filters lists the filters of the rules that have a pipeline, in config order.
func (e *Engine) Filters() []RuleFilter {
	consumers := make([]RuleFilter, len(e.routes))
	for i, route := range e.routes {
		consumers[i] = RuleFilter{Rule: route.rule.name, Filter: route.pattern.Filter}
	}
	return consumers
}

// Route returns the index in Filters of the first that matches a topic.
func (e *Engine) Route(topic string) (consumer int, ok bool) {
	var buf [8]int
	if matches := e.trie.Match(topic, buf[:]); len(matches) > 0 {
		return matches[0], true
	}
	return 0, false
}

// Process runs every rule that matches a message. What they give waits for Flush.
func (e *Engine) Process(msg *message.Message) {
	e.sequence++
	e.matches = e.trie.Match(msg.Topic, e.matches)
	var previous *rule
	for _, index := range e.matches {
		if route := &e.routes[index]; route.rule != previous {
			previous = route.rule
			e.run.apply(route, msg)
		}
	}
}

// Full reports whether it is time to Flush even though more messages wait.
func (e *Engine) Full() bool { return e.metrics.Full(e.store.Pending()) || e.logs.Full() }

// Flush returns all output since its last call, in batches that each stay under 4 MiB.
// They can be built until the next call of Process or Tick.
func (e *Engine) Flush() ([]output.Batch[pmetric.Metrics], []output.Batch[plog.Logs]) {
	e.store.Flush()
	return e.metrics.Take(), e.logs.Take()
}

// Tick repeats held values and forgets idle series. Its points wait for Flush.
func (e *Engine) Tick(now time.Time) { e.store.Tick(pcommon.NewTimestampFromTime(now)) }

// TickInterval says how often to call Tick. It is 0 if there is no need.
func (e *Engine) TickInterval() time.Duration { return e.tickInterval }

// KeepsState reports whether any item has series that keep state.
func (e *Engine) KeepsState() bool { return e.tickInterval > 0 }

// Series returns the number of series that keep state.
func (e *Engine) Series() int64 { return e.store.Len() }

// Stats returns the live counters of the rules that have a pipeline.
func (e *Engine) Stats() []*RuleStats {
	stats := make([]*RuleStats, len(e.rules))
	for i, rule := range e.rules {
		stats[i] = rule.stats
	}
	return stats
}
