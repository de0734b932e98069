package worker

import "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"

// This file has what only a trial on the side needs of a Worker.

// CollectReads has the Worker add to reads each part of a payload that its rules read.
func (w *Worker) CollectReads(reads *expr.Reads) { w.run.env.Reads = reads }

// LimitWork sets the units of work that a rule may spend on a message. Explain may call it, to end the rule at work with 0.
func (w *Worker) LimitWork(units int) {
	w.run.fullBudget = units
	w.run.budget.SetLimit(units)
}
