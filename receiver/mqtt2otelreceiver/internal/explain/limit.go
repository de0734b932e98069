package explain

import (
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
)

// Limit bounds a Trial of rules that come from outside.
type Limit struct {
	Deadline time.Time
	// Steps bounds the points, records, spans, skips and failures, and Bytes the size of the output in OTLP.
	Steps, Bytes int
}

// usage is what a Trial has taken so far.
type usage struct {
	// limit is nil if there is none.
	limit *Limit
	// outputs also counts what no step gave, such as the repeats of held values.
	steps, outputs, bytes int
	isOver                bool
}

// check reports whether the limit has been passed.
func (u *usage) check() bool {
	if u.limit != nil && !u.isOver {
		u.isOver = max(u.steps, u.outputs) > u.limit.Steps || u.bytes > u.limit.Bytes || time.Now().After(u.limit.Deadline)
	}
	return u.isOver
}

// Limit has the Trial stop at a limit.
func (t *Trial) Limit(limit Limit) { t.usage.limit = &limit }

// Stopped reports whether the Trial has stopped at its limit. Its reports are incomplete from then on.
func (t *Trial) Stopped() bool { return t.usage.isOver }

// step hears of each step of a worker. Past the limit it leaves the workers no budget, which ends each rule at once.
func (t *Trial) step(step worker.Step) {
	isOnlyMatch := step.Gave == 0 && step.Failure == nil && step.Skip == outcome.NotSkipped
	if !isOnlyMatch {
		t.usage.steps++
	}
	if !t.usage.check() {
		t.recorder.step(step)
		return
	}
	for _, r := range t.receivers {
		r.worker.LimitWork(0)
	}
}
