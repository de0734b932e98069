package recent

import (
	"slices"
	"strings"
	"time"
	"unique"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Engine is a worker whose messages and output are also written to a Store, once for each batch.
type Engine struct {
	*worker.Worker
	store *Store
	stats map[string]*state.RuleStats

	// pending has the messages since the last Flush. failures are those of the message at hand.
	pending  []pendingMessage
	failures []Failure
	writer   pointWriter
}

type pendingMessage struct {
	message  *message.Message
	failures []Failure
	// entry is set during Flush. ordinal is then the message's place among all those of its topic.
	entry   *topicEntry
	ordinal int64
}

// NewEngine is worker.New for a worker that writes to the Store. set needs an Observer.
func (s *Store) NewEngine(p *program.Program, st *state.State, set worker.Settings) *Engine {
	e := &Engine{store: s, stats: map[string]*state.RuleStats{}}
	e.writer = pointWriter{devices: &s.devices, common: map[unique.Handle[Metric]]bool{}}
	set.Observer = failureObserver{Observer: set.Observer, engine: e}
	e.Worker = worker.New(p, st, set)
	for _, stats := range e.Stats() {
		e.stats[stats.Rule] = stats
	}
	return e
}

// Process runs the rules. The message must stay unchanged until Flush.
func (e *Engine) Process(msg *message.Message) {
	e.failures = nil
	e.Worker.Process(msg)
	e.pending = append(e.pending, pendingMessage{message: msg, failures: e.failures})
}

// Flush returns the worker's output, and writes it to the Store with the messages that gave it.
func (e *Engine) Flush() []output.Batch {
	batches := e.Worker.Flush()
	now := pcommon.NewTimestampFromTime(time.Now())
	e.store.mu.Lock()
	defer e.store.mu.Unlock()
	for i := range e.pending {
		p := &e.pending[i]
		p.entry = e.store.topics.put(p.message)
		p.ordinal = p.entry.messages
		if len(p.failures) > 0 || len(p.entry.failures) > 0 {
			p.entry.failures = e.withBlocks(p.failures, p.entry)
		}
	}
	for _, batch := range batches {
		e.write(batch, now)
	}
	for i := range e.pending {
		e.pending[i].entry.weigh()
	}
	e.store.topics.trim()
	clear(e.pending)
	e.pending = e.pending[:0]
	return batches
}

// write adds a batch to the topics whose last message gave it, and its points to the devices.
func (e *Engine) write(batch output.Batch, now pcommon.Timestamp) {
	hasPoints := false
	e.writer.begin(now)
	for view := range batch.Points() {
		hasPoints = true
		if view.Message < 0 {
			e.writer.writeUnprompted(view)
		} else {
			p := &e.pending[view.Message]
			e.writer.write(view, p.entry, p.isLastOfTopic())
		}
	}
	if hasPoints {
		return
	}
	for index, count := range batch.Counts() {
		p := &e.pending[index]
		switch {
		case !p.isLastOfTopic():
		case batch.Signal() == pipeline.SignalLogs:
			p.entry.counts.Logs += int32(count)
		case batch.Signal() == pipeline.SignalTraces:
			p.entry.counts.Spans += int32(count)
		default:
			p.entry.counts.Points += int32(count)
		}
	}
}

func (p *pendingMessage) isLastOfTopic() bool { return p.ordinal == p.entry.messages }

// withBlocks adds a topic's earlier failures that still block it. A blocked rule does not run, and so does not fail again.
func (e *Engine) withBlocks(failures []Failure, entry *topicEntry) []Failure {
	for _, earlier := range entry.failures {
		isRepeated := slices.ContainsFunc(failures, func(f Failure) bool { return f.Rule == earlier.Rule && f.Item == earlier.Item })
		stats := e.stats[earlier.Rule]
		if !isRepeated && len(failures) < maxFailures && stats != nil && stats.IsBlocked(earlier.Item, entry.name) {
			failures = append(failures, earlier)
		}
	}
	return failures
}

// failureObserver notes the failures of the message at hand, and passes everything on.
type failureObserver struct {
	worker.Observer
	engine *Engine
}

func (o failureObserver) Settled(place worker.Place, verdict worker.Verdict) {
	o.Observer.Settled(place, verdict)
	f := verdict.Failure
	if f == nil || len(o.engine.failures) == maxFailures {
		return
	}
	summary := f.Summary
	if place.Leaf != "" {
		summary = place.Leaf + ": " + summary
	}
	o.engine.failures = append(o.engine.failures, Failure{
		Rule:    place.Rule,
		Item:    place.Item,
		Cause:   f.Cause.String(),
		Summary: shortCopy(summary),
		Detail:  shortCopy(f.Detail),
	})
}

func shortCopy(text string) string { return strings.Clone(value.Cut(text, safelog.TextLimit)) }

// faultSummaries says why the receiver drops a message before any rule runs.
var faultSummaries = map[message.Fault]string{
	message.PayloadTooLarge:     "the message was dropped, since its payload is larger than limits.payload_size",
	message.PropertiesTooLarge:  "the message was dropped, since its MQTT 5 properties are too large",
	message.PropertiesMalformed: "the message was dropped, since its MQTT 5 properties are malformed",
}

// AddUnrouted writes a message that no Engine will see, since no rule matches it or it has a fault.
func (s *Store) AddUnrouted(in *message.Incoming) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := s.topics.put(&in.Message)
	entry.failures = nil
	if in.Fault != message.NoFault {
		entry.payloadSize = in.Size
		entry.failures = []Failure{{Cause: outcome.CauseLimit.String(), Summary: faultSummaries[in.Fault]}}
	}
	entry.weigh()
	s.topics.trim()
}
