package worker

import (
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxOutput bounds the bytes that one rule makes of one message, since for_each can repeat a large value.
const maxOutput = 64 << 20

// What the worker's own steps cost, in units of the budget.
const (
	// stepCost is for an element, an item, a leaf or an attribute.
	stepCost    = 16
	failureCost = 160
	timeCost    = 100
	originCost  = 100
	// spanCost is what a part of a span costs the store, beside its attributes.
	spanCost = 500
	// observationCost is for a staged reading that gives no point of its own. It bounds their memory.
	observationCost = 1000
)

// spend charges the worker's own steps to the rule's budget.
func (r *run) spend(key string, units int) *failure {
	if r.budget.Spend(units) == nil {
		return nil
	}
	return overBudget(key)
}

// reserve counts points, records or spans against the limits of a message. Each has the given weight.
func (r *run) reserve(count int, each weight) *failure {
	r.outputs += count
	switch {
	case r.outputs > r.limits.RecordsPerMessage:
		return overLimit("", fmt.Sprintf("the message gives more than limits.records_per_message (%d)", r.limits.RecordsPerMessage))
	case each.size > output.MaxSize:
		return overLimit("", "a point or record is larger than a batch of 4 MiB")
	case r.outputSize+count*each.size > maxOutput:
		return overLimit("", "the message gives more than 64 MiB of output")
	}
	r.creditOutput(count * each.size)
	return r.spend("", count*each.work)
}

// creditOutput notes bytes of output, which explain some of the message's work.
func (r *run) creditOutput(bytes int) {
	r.outputSize += bytes
	if r.overdrawn {
		r.budget.SetLimit(min(r.fairWork(r.outputSize), r.fullBudget))
	}
}

func (r *run) fairWork(outputSize int) int {
	return blocking.FairWork(len(r.env.Message.Payload) + outputSize)
}

// limitWork shrinks the budget for a topic whose messages have taken much work and given little.
func (r *run) limitWork() {
	r.overdrawn = r.state.Debts.Overdrawn(r.tally.topic.Hash, &r.env.Message.Received)
	if r.overdrawn {
		r.budget.SetLimit(min(r.fairWork(0), r.fullBudget))
	}
}

// ranOutOfAllowance reports whether the rule was stopped by limitWork.
func (r *run) ranOutOfAllowance() bool {
	return r.budget.Limit() < r.fullBudget && r.budget.Spent() > r.budget.Limit()
}

// chargeWork charges the topic for work that neither the size of its message nor its output explains.
func (r *run) chargeWork(gaveOutput bool) {
	fair := r.fairWork(0)
	if gaveOutput {
		fair = r.fairWork(r.outputSize)
	}
	if excess := r.budget.Spent() - fair; excess > 0 {
		r.state.Debts.Charge(r.tally.topic.Hash, r.env.Message.Received, excess)
	}
}

// weight is what a piece of output costs: bytes in OTLP, and units of the budget to build its pdata.
type weight struct {
	size, work int
}

func weighValue(v value.Value) weight {
	shape := v.Shape()
	return weight{size: shape.Size, work: shape.Work}
}

func weighSet(set attribute.Set) weight {
	// pdata compares each new key with all before it.
	total := weight{work: len(set) * len(set) / 4}
	for i := range set {
		w := weighValue(set[i].Value)
		total.size += attribute.Framing + len(set[i].Key) + w.size
		total.work += w.work
	}
	return total
}

func overLimit(key, summary string) *failure {
	return endingRule(fixedFailure(outcome.CauseLimit, key, summary))
}

func overBudget(key string) *failure { return overLimit(key, value.ErrBudget.Error()) }
