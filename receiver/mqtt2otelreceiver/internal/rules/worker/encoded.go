package worker

import (
	"fmt"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// encodedEmitter passes on a payload that is telemetry already.
type encodedEmitter struct {
	itemless
	*program.Encoded
	journal *output.Encoded

	staged []byte
	count  int
}

// encodedJournal returns the one that the rules of a signal share.
func (w *Worker) encodedJournal(signal pipeline.Signal) *output.Encoded {
	if w.encoded[signal] == nil {
		w.encoded[signal] = w.state.Output.NewEncoded(signal)
	}
	return w.encoded[signal]
}

func (e *encodedEmitter) stage(r *run) *failure {
	if e.Decode == nil {
		advice := fmt.Sprintf("cannot run the extension %s without a Collector, so the rule is passed over", e.Encoding)
		r.tally.explain(r.rule.whole(), Step{Advice: advice})
		return nil
	}
	resource, failed := r.addAttributes(r.newSet(r.known, len(r.rule.Resource)), r.rule.Resource)
	if failed != nil {
		return failed
	}
	var err error
	e.staged, e.count, err = e.Decode(&r.rule.payload.Payload, resource)
	if err != nil {
		return payloadFailure("encoding", err)
	}
	if len(e.staged) > output.MaxSize {
		return overLimit("encoding", "the payload's telemetry is larger than a batch of 4 MiB")
	}
	if e.count == 0 {
		r.tally.skip(r.rule.whole(), outcome.SkipNoReading, nil)
	}
	r.creditOutput(len(e.staged))
	return r.reserve(e.count, weight{})
}

func (e *encodedEmitter) commit(r *run) {
	if e.count > 0 {
		e.journal.Add(e.staged, e.count)
		r.tally.explain(r.rule.whole(), Step{Gave: e.count})
	}
}

func (e *encodedEmitter) discard() {
	e.staged = nil
	e.count = 0
}
