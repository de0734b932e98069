package explain

import (
	"fmt"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// Receiver is the compiled rules of one receiver in a config.
type Receiver struct {
	ID      string
	Program *program.Program
}

// Trial sends each message to all receivers. It has a state of its own, in which blocks and totals carry over between messages.
type Trial struct {
	receivers []*running
	recorder  *recorder
	filters   []program.RuleFilter
	// last is the arrival of the last message.
	last  time.Time
	usage usage
}

type running struct {
	Receiver
	worker   *worker.Worker
	lastTick time.Time
}

// NewTrial returns a Trial that has seen no message.
func NewTrial(receivers ...Receiver) *Trial {
	t := &Trial{recorder: &recorder{types: map[string]*series.Type{}}}
	set := worker.Settings{Observer: t.recorder, Explain: t.step}
	for _, r := range receivers {
		w := worker.New(r.Program, state.New(r.Program.Limits, r.Program.Delta), set)
		t.receivers = append(t.receivers, &running{Receiver: r, worker: w})
		t.filters = append(t.filters, r.Program.Filters()...)
	}
	return t
}

// Send runs the rules on a message, which must have its arrival time.
func (t *Trial) Send(msg *message.Message) *Report {
	t.last = msg.Received
	t.recorder.begin(msg, msg.Received)
	for _, r := range t.receivers {
		t.recorder.receiver = r.ID
		if limit := r.Program.Limits.PayloadSize; len(msg.Payload) > limit {
			t.recorder.oversized(fmt.Sprintf("%d bytes are more than limits.payload_size (%d)", len(msg.Payload), limit))
			r.worker.Lost(msg.Topic, msg.Received)
		} else {
			r.tick(msg.Received)
			r.worker.Process(msg)
		}
		t.flush(r)
	}
	return t.recorder.end(t.filters)
}

// waitFor lets the time pass until a message arrives, and reports what the receivers send by themselves meanwhile.
func (t *Trial) waitFor(msg *message.Message) *Report {
	t.recorder.begin(msg, msg.Received)
	for _, r := range t.receivers {
		t.recorder.receiver = r.ID
		r.tick(msg.Received)
		t.flush(r)
	}
	return t.recorder.report
}

// Finish shuts the receivers down at the last message's time.
func (t *Trial) Finish() *Report {
	t.recorder.begin(nil, t.last)
	for _, r := range t.receivers {
		t.recorder.receiver = r.ID
		r.worker.Drain(t.last)
		t.flush(r)
	}
	return t.recorder.report
}

func (t *Trial) flush(r *running) {
	batches := r.worker.Flush()
	for _, batch := range batches {
		t.usage.outputs += batch.Len()
		t.usage.bytes += batch.Size()
	}
	if !t.usage.check() {
		t.recorder.exported(output.Build(batches))
	}
}

// tick advances the worker's clock, at most as often as the receiver would.
func (r *running) tick(now time.Time) {
	if now.Sub(r.lastTick).Abs() >= r.worker.TickInterval() {
		r.lastTick = now
		r.worker.Tick(now, true)
		for r.worker.HasMoreDue() {
			r.worker.Tick(now, true)
		}
	}
}
