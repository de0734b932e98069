package engine

import (
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/series"
)

// maxOutput bounds the bytes that one rule makes of one message, since for_each can repeat a large value.
const maxOutput = 64 << 20

// run is one rule at work on one message. Output is staged until the rule has
// finished, so that a rule that fails gives nothing. Its memory is used again.
type run struct {
	engine  *Engine
	rule    *rule
	env     expr.Env
	arrival series.Arrival
	at      position

	elements  int
	leaves    map[leafKey]*unit
	leafOrder []*unit

	points  []stagedPoint
	records []stagedRecord
	// outputs and outputSize count towards the limits of one message.
	outputs, outputSize int
	hints               int

	attributes []attribute.Pair
	walk       walk
}

// position says what a run is working on.
type position struct {
	leaf string
	// element and order are for tracing.
	element string
	order   int
}

// frame is what a rule gives each of its items, for one element.
type frame struct {
	origin     output.Origin
	time       pcommon.Timestamp
	attributes attribute.Set
}

func (r *run) apply(route *route, msg *message.Message) {
	rule := route.rule
	r.rule, r.env.Message, r.at = rule, msg, position{}
	r.arrival = series.Arrival{Topic: msg.Topic, Time: pcommon.NewTimestampFromTime(msg.Received)}
	if r.tracing() {
		r.trace(rule.unit, Step{})
	}
	switch {
	case decode.IsEmpty(msg.Payload):
		r.engine.store.EndHolds(r.arrival)
		r.skip(rule.unit, SkipNoReading, nil)
	case msg.Retained && !rule.acceptsRetained:
		r.skip(rule.unit, SkipRetained, nil)
	case r.admit(rule.unit) && r.admitItems():
		r.bind(route)
		r.finish(r.evaluateSafely())
	}
}

// admitItems reports whether anything is left that could give output.
func (r *run) admitItems() bool {
	anyAdmitted := r.rule.log != nil
	for _, item := range r.rule.items {
		anyAdmitted = r.admit(item.unit) || anyAdmitted
	}
	if anyAdmitted {
		for _, part := range r.rule.parts {
			r.admit(part)
		}
	}
	return anyAdmitted
}

func (r *run) bind(route *route) {
	source := r.rule.source
	if source.sequence != r.engine.sequence {
		source.sequence = r.engine.sequence
		source.Reset(r.env.Message)
	}
	r.env.Payload, r.env.Separators = &source.Payload, r.rule.separators
	r.env.Captures, r.env.Vars = route.pattern.Captures, route.vars
}

func (r *run) finish(failure *Failure) {
	rule := r.rule
	switch {
	case failure == nil:
		r.commitPoints()
		r.commitRecords()
		r.at.leaf = ""
		r.settle(rule.unit)
		for _, item := range rule.items {
			r.settle(item.unit)
		}
		for _, u := range rule.parts {
			r.settle(u)
		}
		for _, u := range r.leafOrder {
			r.settle(u)
		}
	case failure.Cause == CauseDecode && rule.decodeIsOptional:
		r.at.leaf, r.at.element = "", ""
		r.skip(rule.unit, SkipMismatch, failure)
	default:
		r.at.leaf, r.at.element = "", ""
		r.elements, rule.unit.succeeded, rule.unit.first = 0, false, nil
		r.count(rule.unit, failure)
		r.settle(rule.unit)
	}
	r.release()
}

func (r *run) release() {
	r.elements, r.outputs, r.outputSize, r.hints = 0, 0, 0, 0
	r.points, r.records, r.attributes = emptied(r.points), emptied(r.records), emptied(r.attributes)
	if len(r.leafOrder) > 0 {
		r.leaves, r.leafOrder = map[leafKey]*unit{}, nil
	}
	r.engine.budget.Renew()
}

// emptied keeps a buffer for the next message, unless a large one has blown it up.
func emptied[T any](buffer []T) []T {
	const maxKept = 1024
	if cap(buffer) > maxKept {
		return nil
	}
	return buffer[:0]
}

// evaluateSafely returns a failure only if it ends the rule.
func (r *run) evaluateSafely() (failure *Failure) {
	defer func() {
		if cause := recover(); cause != nil {
			// The panic may have left the shared payload half decoded.
			r.rule.source.sequence = 0
			failure = newFailure(CausePanic, "", fmt.Errorf("%v", cause))
		}
	}()
	payload := r.env.Payload
	if !payload.Decoder.Splits() {
		return r.evaluateDocument()
	}
	documents := 0
	for err := range payload.Documents() {
		if err != nil {
			return newFailure(CauseDecode, "decode", err).endingRule()
		}
		documents++
		if failure := r.evaluateDocument(); failure != nil {
			return failure
		}
	}
	if documents == 0 {
		r.skip(r.rule.unit, SkipMismatch, nil)
	}
	return nil
}

// reserve counts one point or record against the limits of a message.
func (r *run) reserve(size int) *Failure {
	r.outputs++
	r.outputSize += size
	switch limit := r.engine.limits.RecordsPerMessage; {
	case r.outputs > limit:
		return fixedFailure(CauseLimit, "", fmt.Sprintf("the message gives more than limits.records_per_message (%d)", limit)).endingRule()
	case size > output.MaxSize:
		return fixedFailure(CauseLimit, "", "a point or record is larger than a batch of 4 MiB").endingRule()
	case r.outputSize > maxOutput:
		return fixedFailure(CauseLimit, "", "the message gives more than 64 MiB of output").endingRule()
	}
	return nil
}

func (r *run) endHoldsIfNoReading() {
	if r.env.Payload.IsNoReading() {
		r.engine.store.EndHolds(r.arrival)
	}
}
