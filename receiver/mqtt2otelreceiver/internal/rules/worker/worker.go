// Package worker runs a program on messages: it matches, decodes, evaluates, and records the results in a state.
// It knows nothing of MQTT clients, and its only clock is the times that it is given.
package worker

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Settings connect a Worker to its surroundings. Each may be nil.
type Settings struct {
	// Observer hears of failures and of changes of blocks.
	Observer Observer
	// Explain hears of every step, and changes nothing about how rules run. It must not keep what a Step points to.
	Explain func(Step)
	// Publish sends a message that a protocol asks for. It must not block.
	Publish func(topic string, payload []byte)
	// Unread hears of a topic that came only for a protocol that takes all topics, and that the protocol has no use for.
	Unread func(topic string)
}

// Worker holds the scratch memory for running a program. All that outlasts a message is in its state,
// so a new Worker can take over between any two batches. One goroutine drives it.
type Worker struct {
	program  *program.Program
	state    *state.State
	settings Settings

	// rules, payloads and catalogs have an entry for each of the program's rules, decoders and protocols.
	rules       []*rule
	payloads    []*payload
	catalogs    []*catalog
	rulesByName map[string]*rule
	wheres      whereIndex
	// yielding holds the items of the rules that yield to announced entities.
	yielding map[*series.Options]bool

	run     run
	points  pointMaker
	matches []int
	batches []output.Batch
	encoded map[pipeline.Signal]*output.Encoded
	// isUnread is the answer of WasUnread.
	isUnread bool
}

// payload is the message at hand as one decoder reads it. Rules that share it decode once.
type payload struct {
	decode.Payload
	// message is the number of the message that it holds.
	message uint64
}

// New returns a Worker that runs p and keeps what it learns in st. It adds the rules and protocols that st does not have yet.
func New(p *program.Program, st *state.State, set Settings) *Worker {
	w := &Worker{program: p, state: st, settings: set, encoded: map[pipeline.Signal]*output.Encoded{}}
	w.run = run{
		tally:  tally{settings: &w.settings},
		state:  st,
		limits: &p.Limits,
		budget: value.NewBudget(p.Limits.PayloadSize),
	}
	w.run.env.Tables = st.Tables
	w.run.fullBudget = w.run.budget.Limit()
	w.points = pointMaker{run: &w.run}
	for _, decoder := range p.Decoders {
		w.payloads = append(w.payloads, &payload{Payload: decode.Payload{Decoder: decoder, Budget: w.run.budget}})
	}
	w.rulesByName = make(map[string]*rule, len(p.Rules))
	for _, compiled := range p.Rules {
		r := w.newRule(compiled)
		w.rules = append(w.rules, r)
		w.rulesByName[r.Name] = r
		w.noteYielding(compiled)
	}
	w.wheres = newWhereIndex(p, w.rules)
	for _, used := range p.Protocols {
		w.catalogs = append(w.catalogs, w.newCatalog(used))
	}
	st.Series.Evicted = w.countEviction
	st.Spans.Orphaned = w.countOrphan
	st.SpanSent = nil
	if set.Explain != nil {
		st.SpanSent = func(span *telemetry.Span) { set.Explain(Step{Gave: 1, Signal: pipeline.SignalTraces, Span: span}) }
	}
	return w
}

// Process runs every rule that matches a message. What they give waits for Flush.
func (w *Worker) Process(msg *message.Message) {
	w.run.next(msg)
	// Expire timed-out spans first, so that this message cannot extend them and is not counted as dropped if their export fails.
	w.state.Output.CreditNone()
	w.state.Spans.Expire(w.run.arrival.Time)

	w.state.Output.NextMessage()
	for _, c := range w.catalogs {
		c.observe(msg)
	}
	w.matches = w.program.Match(msg.Topic, w.matches)
	previous := -1
	for _, index := range w.matches {
		// A rule runs once, even if several of its topics match.
		if route := &w.program.Routes[index]; route.Rule != previous {
			previous = route.Rule
			w.applyShare(w.rules[route.Rule], route)
		}
	}
	w.isUnread = w.cameOnlyForDiscovery()
	if w.isUnread && w.settings.Unread != nil {
		w.settings.Unread(msg.Topic)
	}
	for _, c := range w.catalogs {
		c.finish()
	}
	w.state.Series.ApplyAvailability()
	// The spans that this message has completed were kept until now, so that its other rules could find them.
	w.state.Spans.Expire(w.run.arrival.Time)
}

// WasUnread reports whether the last message came only for a protocol that takes all topics, and that had no use for it.
func (w *Worker) WasUnread() bool { return w.isUnread }

// Lost takes note that an announcement was dropped at a time. An empty topic stands for any. Its output waits for Flush.
func (w *Worker) Lost(topic string, now time.Time) {
	w.state.Output.CreditNone()
	w.run.arrival.Time = pcommon.NewTimestampFromTime(now)
	for _, c := range w.catalogs {
		c.Lost(c, topic)
	}
}

// Full reports whether it is time to Flush even though more messages wait.
func (w *Worker) Full() bool { return w.state.Output.Full(w.state.Series.Pending()) }

// Flush returns all output since its last call, in batches that each stay under 4 MiB.
// They may be sent while the next messages are processed, and are valid until the next Flush.
// A batch names its messages by their place among the calls of Process since the Flush before.
func (w *Worker) Flush() []output.Batch {
	w.wheres.count()
	w.state.Series.Flush()
	w.batches = w.state.Output.Take(w.batches[:0])
	return w.batches
}

// Tick repeats held values, forgets idle series and sends the spans that are due. Its output waits for Flush.
// now must not be later than the arrival of a message that is yet to be processed.
func (w *Worker) Tick(now time.Time, connected bool) {
	at := pcommon.NewTimestampFromTime(now)
	w.state.Output.CreditNone()
	w.runDue(now, false)
	w.state.Series.Tick(at, connected)
	w.state.Spans.Expire(at)
	if connected {
		for _, c := range w.catalogs {
			c.Tick(c, now)
		}
	}
}

// TickInterval says how often to call Tick. It is 0 if there is no need.
func (w *Worker) TickInterval() time.Duration { return w.program.TickInterval }

// Drain cuts the open spans for a shutdown, and reads the values that wait for their announcement to settle. They wait for Flush.
func (w *Worker) Drain(now time.Time) {
	w.state.Output.CreditNone()
	w.runDue(now, true)
	w.state.Spans.Drain(pcommon.NewTimestampFromTime(now))
}

// Stats returns the live counters of the program's rules, in their order.
func (w *Worker) Stats() []*state.RuleStats {
	stats := make([]*state.RuleStats, len(w.rules))
	for i, r := range w.rules {
		stats[i] = r.stats
	}
	return stats
}
