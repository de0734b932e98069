package delivery

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// export is the output of one flush on its way to the pipelines.
// It belongs to the exporter's goroutine from start until its result has been read.
type export struct {
	// unsent is the output that the pipeline has yet to take.
	unsent []output.Batch
	// lost says which messages lost data, by their index among those that the engine has read, and why.
	lost       map[int]intake.Reason
	start, end time.Time
	// wasRefused is true once a request has had to wait for a retry.
	wasRefused bool
	// onOutage, if set, is called with unsent before the first such wait.
	onOutage func(unsent []output.Batch)
}

// exporter sends one export at a time, on a goroutine of its own.
type exporter struct {
	sender    *sender
	splitters map[pipeline.Signal]*splitter
	current   *export
	exports   chan *export
	// results gives one value for each export. The only error is errInterrupted.
	results chan error
}

func newExporter(sender *sender) *exporter {
	e := &exporter{sender: sender, splitters: map[pipeline.Signal]*splitter{}, exports: make(chan *export), results: make(chan error, 1)}
	sender.beforeRetry = e.noteRefusal
	return e
}

// run ends when exports is closed.
func (e *exporter) run(ctx context.Context) {
	for next := range e.exports {
		e.current = next
		next.start = time.Now()
		err := e.send(ctx)
		next.end = time.Now()
		e.results <- err
	}
}

func (e *exporter) send(ctx context.Context) error {
	for len(e.current.unsent) > 0 {
		batch := e.current.unsent[0]
		signal := batch.Signal()
		if e.splitters[signal] == nil {
			e.splitters[signal] = newSplitter(e.sender, e.lose)
		}
		if err := e.splitters[signal].deliver(ctx, batch); err != nil {
			return err
		}
		e.current.unsent = e.current.unsent[1:]
	}
	return nil
}

func (e *exporter) noteRefusal() {
	if !e.current.wasRefused && e.current.onOutage != nil {
		e.current.onOutage(e.current.unsent)
	}
	e.current.wasRefused = true
}

func (e *exporter) lose(part output.Batch, reason intake.Reason) {
	if e.current.lost == nil {
		e.current.lost = map[int]intake.Reason{}
	}
	for index := range part.Messages() {
		e.current.lost[index] = reason
	}
}
