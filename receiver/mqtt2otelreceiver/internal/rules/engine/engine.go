// Package engine runs rules on messages: match, decode, evaluate, block and batch.
// It knows nothing of MQTT clients, and has no clock but the times that it is given.
package engine

import (
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Settings is what an Engine needs beside its rules.
type Settings struct {
	// HasPipeline, if set, says which signals have one. Rules of the others are checked and left out.
	HasPipeline func(pipeline.Signal) bool
	// Observer, if set, hears of failures and changes of state.
	Observer Observer
	// Explain, if set, hears of every step. It must not keep what a Step points to.
	Explain func(Step)
	// Subscriptions are the receiver's, if it does not derive them from the rules.
	Subscriptions []string
	// Publish, if set, sends a Sparkplug rebirth request. It must not block.
	Publish func(topic string, payload []byte)
	// Extensions, if set, returns those of the running Collector.
	Extensions func() map[component.ID]component.Component
	// Logger, if set, takes warnings about the configuration.
	Logger *zap.Logger
}

func (s *Settings) serves(signal pipeline.Signal) bool {
	return s.HasPipeline == nil || s.HasPipeline(signal)
}

// Engine holds compiled rules and all their state. One goroutine drives it;
// Route, IsOrdered and the methods that return counts may be called from others.
type Engine struct {
	settings Settings
	limits   config.Limits
	rules    []*rule
	// routes is in config order, and trie holds their indexes.
	routes       []route
	trie         topic.Trie
	tickInterval time.Duration

	journals *output.Journals
	batches  []output.Batch
	store    *series.Store
	// spans is nil if no rule deals with spans.
	spans *spans.Store
	// network is nil without a Sparkplug rule. birthFilters bring what it needs beside the rules' topics.
	network      *network
	birthFilters []string

	matches []int
	run     run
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
	// message is the number of the one that it holds.
	message uint64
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

// Subscriptions lists the filters of all messages that the engine needs. They may overlap.
func (e *Engine) Subscriptions() []string {
	var filters []string
	for _, route := range e.routes {
		filters = append(filters, route.pattern.Filter)
	}
	return append(filters, e.birthFilters...)
}

// CheckSharing reports the rules that cannot work if a broker divides the messages among replicas.
func (e *Engine) CheckSharing(sharedGroup string) error {
	var errs []error
	for _, r := range e.rules {
		if sharedGroup != "" && r.unshareable != "" {
			errs = append(errs, fmt.Errorf("shared_group: cannot stand beside rule %q: %s", r.name, r.unshareable))
		}
	}
	return errors.Join(errs...)
}

// Route returns the index in Filters of the first that matches a topic, or of one that needs its messages all the same.
func (e *Engine) Route(topic string) (consumer int, ok bool) {
	var buf [8]int
	if matches := e.trie.Match(topic, buf[:]); len(matches) > 0 {
		return matches[0], true
	}
	if e.IsOrdered(topic) {
		return e.network.consumer, true
	}
	return 0, false
}

// Process runs every rule that matches a message. What they give waits for Flush.
func (e *Engine) Process(msg *message.Message) {
	e.run.next(msg)
	if e.spans != nil {
		// What was due before this message is not for it to extend, or to answer for.
		e.journals.CreditNone()
		e.spans.Expire(e.run.arrival.Time)
		defer e.spans.Expire(e.run.arrival.Time)
	}
	e.journals.NextMessage()
	if e.network != nil {
		e.network.observe(msg)
		defer e.network.finish()
	}
	e.matches = e.trie.Match(msg.Topic, e.matches)
	var previous *rule
	for _, index := range e.matches {
		if route := &e.routes[index]; route.rule != previous {
			previous = route.rule
			e.run.apply(route)
		}
	}
}

// Full reports whether it is time to Flush even though more messages wait.
func (e *Engine) Full() bool { return e.journals.Full(e.store.Pending()) }

// Flush returns all output since its last call, in batches that each stay under 4 MiB.
// They are good until the next call of any method that the driving goroutine makes.
// A batch names its messages by their place among the calls of Process since the Flush before.
func (e *Engine) Flush() []output.Batch {
	e.store.Flush()
	e.batches = e.journals.Take(e.batches[:0])
	return e.batches
}

// Tick repeats held values, forgets idle series and sends the spans that are due. Its output waits for Flush.
// now must not be later than the arrival of a message that is yet to be processed.
func (e *Engine) Tick(now time.Time, connected bool) {
	e.journals.CreditNone()
	e.store.Tick(pcommon.NewTimestampFromTime(now), connected)
	if e.spans != nil {
		e.spans.Expire(pcommon.NewTimestampFromTime(now))
	}
}

// Drain cuts the open spans for a shutdown. They wait for Flush.
func (e *Engine) Drain(now time.Time) {
	if e.spans != nil {
		e.journals.CreditNone()
		e.spans.Drain(pcommon.NewTimestampFromTime(now))
	}
}

// OpenSpans returns the number of spans and waiting parts in memory.
func (e *Engine) OpenSpans() int64 {
	if e.spans == nil {
		return 0
	}
	return e.spans.Len()
}

// evictedSeriesOf counts a series that a rule has given up for one of the rule at work.
func (e *Engine) evictedSeriesOf(r *rule) {
	r.stats.Skipped[SkipSeriesLimit].Add(1)
	if observer := e.settings.Observer; observer != nil {
		observer.SeriesRefused(Place{Message: e.run.env.Message, Policy: &r.stats.Policy, Rule: r.name})
	}
}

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
