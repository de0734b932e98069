package engine

import (
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/batch"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/tree"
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
	origin     batch.Origin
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
		source.Reset(r.env.Message.Payload)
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
	r.env.Renew()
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
	parts := payload.Decoder.Split(r.env.Message.Payload)
	if len(parts) == 0 {
		r.skip(r.rule.unit, SkipMismatch, nil)
	}
	for _, part := range parts {
		payload.ResetToPart(part)
		if failure := r.evaluateDocument(); failure != nil {
			return failure
		}
	}
	return nil
}

func (r *run) evaluateDocument() *Failure {
	if r.rule.forEach == nil {
		return r.evaluateElement()
	}
	collection, err := r.rule.forEach.Eval(&r.env)
	if err != nil {
		return evalFailure("for_each", err)
	}
	before := r.elements
	if failure := r.evaluateCollection(collection); failure != nil || r.elements > before {
		return failure
	}
	var excused *Failure
	if collection.Kind() == tree.Absent && r.tracing() {
		excused = r.absent("for_each", r.env.Miss())
	}
	r.endHoldsIfNoReading()
	r.rule.unit.succeeded = true
	r.skip(r.rule.unit, SkipNoElements, excused)
	return nil
}

func (r *run) evaluateCollection(collection tree.Value) *Failure {
	isMarkup := r.env.Payload.Decoder.Dialect() == tree.Markup
	switch {
	case collection.IsNil() || collection == tree.NewText(""):
		return nil
	case !collection.IsContainer() || isMarkup && collection.Kind() == tree.Map:
		return r.evaluateMember(tree.NewInt(0), collection)
	}
	var index int64
	for name, member := range collection.Members() {
		key := tree.NewText(name)
		if collection.Kind() == tree.List {
			key = tree.NewInt(index)
		}
		if failure := r.evaluateMember(key, member); failure != nil {
			return failure
		}
		index++
	}
	return nil
}

func (r *run) evaluateMember(key, value tree.Value) *Failure {
	r.env.ElementKey, r.env.ElementValue = key, value
	if r.tracing() {
		r.at.element = key.String()
	}
	return r.evaluateElement()
}

func (r *run) evaluateElement() *Failure {
	r.elements++
	failure := r.evaluateRule()
	if failure == nil {
		r.rule.unit.succeeded = true
	}
	return r.charge(r.rule.unit, failure)
}

func (r *run) evaluateRule() *Failure {
	if holds, failure := r.holds(r.rule.where, r.rule.unit); !holds {
		return failure
	}
	var f frame
	var failure *Failure
	if f.attributes, failure = r.ruleAttributes(); failure != nil {
		return failure
	}
	if f.origin, failure = r.origin(); failure != nil {
		return failure
	}
	if f.time, failure = r.eventTime(); failure != nil {
		return failure
	}
	if r.rule.log != nil {
		return r.evaluateLog(&f)
	}
	for _, item := range r.rule.items {
		if item.unit.admitted {
			if failure := r.charge(item.unit, r.evaluateItem(item, &f)); failure != nil {
				return failure
			}
		}
	}
	return nil
}

// holds evaluates a where, which may be unset.
func (r *run) holds(where *expr.Condition, u *unit) (bool, *Failure) {
	if where == nil {
		return true, nil
	}
	holds, err := where.Eval(&r.env)
	if err != nil {
		return false, evalFailure("where", err)
	}
	if !holds {
		r.skip(u, SkipWhere, nil)
	}
	return holds, nil
}

// require evaluates an expression that may give null, but for which absent is a failure.
func (r *run) require(key string, x *expr.Expression) (tree.Value, *Failure) {
	v, err := x.Eval(&r.env)
	switch {
	case err != nil:
		return tree.Value{}, evalFailure(key, err)
	case v.Kind() == tree.Absent:
		return v, r.absent(key, r.env.Miss())
	}
	return v, nil
}

// part is an expression that counts as an item, and has a default to fall to.
type part struct {
	value *expr.Expression
	unit  *unit
}

// evaluatePart hands a part's value, unless it is null, to use. It returns only a failure that ends the rule.
func (r *run) evaluatePart(p part, use func(tree.Value) *Failure) *Failure {
	if p.value == nil || !p.unit.admitted {
		return nil
	}
	v, failure := r.require(p.unit.stats.Label, p.value)
	if failure == nil && v.Kind() != tree.Null {
		failure = use(v)
	}
	p.unit.succeeded = p.unit.succeeded || failure == nil
	return r.charge(p.unit, failure)
}

func (r *run) eventTime() (pcommon.Timestamp, *Failure) {
	at := r.arrival.Time
	failure := r.evaluatePart(r.rule.timestamp, func(v tree.Value) *Failure {
		if v.IsNoReading() {
			return nil
		}
		switch t, err := r.rule.timeParser.Parse(v, r.env.Message.Received); {
		case err == nil:
			at = pcommon.NewTimestampFromTime(t)
		case errors.Is(err, timestamp.ErrImplausible):
			r.skip(r.rule.timestamp.unit, SkipImplausibleTime, nil)
		default:
			return newFailure(CauseTimestamp, "timestamp", err)
		}
		return nil
	})
	return at, failure
}

// reserve counts one point or record against the limits of a message.
func (r *run) reserve(size int) *Failure {
	r.outputs++
	r.outputSize += size
	switch limit := r.engine.limits.RecordsPerMessage; {
	case r.outputs > limit:
		return fixedFailure(CauseLimit, "", fmt.Sprintf("the message gives more than limits.records_per_message (%d)", limit)).endingRule()
	case size > batch.MaxSize:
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
