package worker

import (
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// run is one rule at work on one message. Its memory is used again.
type run struct {
	tally  tally
	state  *state.State
	limits *config.Limits
	budget *value.Budget
	// fullBudget is the limit of the budget for a topic that is not overdrawn.
	fullBudget int

	rule    *rule
	env     expr.Env
	arrival series.Arrival

	// known holds the attributes that say where the message came from.
	known attribute.Set
	// pairs is the memory of all attribute sets.
	pairs []attribute.Pair
	progress
	// units saves the respelling of the units that messages give.
	units unit.Cache
}

// progress is the part of a run that starts at zero each time.
type progress struct {
	// selected is true once the rule's where has let the message through.
	selected bool
	// overdrawn is true if the topic has used up its allowance of work, and so gets only what the message's size explains.
	overdrawn bool
	// backfill is true while the element at hand is from the past.
	backfill bool
	// reading is the protocol's reading at hand, and readingLeaf its name among the leaves. Any other element has neither.
	reading     protocol.Reading
	readingLeaf string
	// point is the one at hand of a protocol that acts as a rule.
	point *protocol.Point
	// outputs and outputSize count towards the limits of one message.
	outputs, outputSize int
	hints               int
	zone                zoneVerdict
}

// next moves on to a further message.
func (r *run) next(msg *message.Message) {
	r.env.Message = msg
	r.tally.message = msg
	r.tally.topic = blocking.NameOf(msg.Topic)
	r.arrival = series.Arrival{
		Message:   r.arrival.Message + 1,
		Time:      pcommon.NewTimestampFromTime(msg.Received),
		Duplicate: msg.Duplicate,
		Retained:  msg.Retained,
	}
}

func (r *run) apply(rule *rule, route *program.Route) {
	t, msg := &r.tally, r.env.Message
	if msg.Replayed && !rule.expectsReplay && rule.catalog == nil {
		return
	}
	r.rule = rule
	r.arrival.Source = msg.Topic
	r.arrival.Owner = ""
	r.arrival.Ageless = false
	if rule.IsStandalone() {
		r.applyStandalone(route)
		return
	}
	t.begin(rule)
	if rule.catalog != nil && !rule.catalog.selects(r) {
		return
	}
	switch {
	case msg.Payload == "" || !rule.ReadsBytes && decode.IsEmpty(msg.Payload):
		r.takeEmptyPayload()
	case msg.Retained && !rule.AcceptsRetained:
		t.skip(rule.whole(), outcome.SkipRetained, nil)
	case !t.admit(rule.whole()):
		r.recordPresence(route)
	case rule.emitter.admit(t):
		if !r.evaluate(route) {
			r.recordPresence(route)
		}
	}
}

// takeEmptyPayload is for the message by which a publisher says that a device or a row is gone.
func (r *run) takeEmptyPayload() {
	if feed, isFeed := r.rule.emitter.(*feedEmitter); isFeed {
		_ = feed.put(r, "") // Removing a row cannot fail.
		return
	}
	r.endHolds(alsoPresence)
	r.tally.skip(r.rule.whole(), outcome.SkipNoReading, nil)
}

// evaluate runs an admitted rule, and reports whether its items had their turn.
func (r *run) evaluate(route *program.Route) bool {
	t, rule := &r.tally, r.rule
	for _, part := range rule.Parts {
		t.admit(&rule.subjects[part])
	}
	r.bind(route)
	r.limitWork()
	failed := r.evaluateSafely()
	switch {
	case failed == nil:
		if r.selected {
			rule.emitter.commit(r)
		}
		t.finish()
	case r.ranOutOfAllowance():
		t.at = position{order: t.at.order}
		t.drop(rule.whole(), outcome.SkipTooCostly)
	default:
		t.abort(failed)
	}
	r.chargeWork(failed == nil)
	r.release()
	return failed == nil && (rule.whole().succeeded || rule.whole().failures == 0)
}

// bind has expressions read the message at hand through a route.
func (r *run) bind(route *program.Route) {
	payload := r.rule.payload
	if payload.message != r.arrival.Message {
		payload.message = r.arrival.Message
		payload.Reset(r.env.Message)
	}
	r.env.Payload = &payload.Payload
	r.env.Budget = r.budget
	r.env.Separators = r.rule.Separators
	r.env.Captures = route.Pattern.Captures
	r.env.Vars = route.Vars
	r.env.Elements = r.env.Elements[:0]
	r.known = r.knownAttributes()
}

// release undoes bind, so that nothing keeps the payload in memory.
func (r *run) release() {
	r.rule.emitter.discard()
	r.pairs = emptied(r.pairs)
	r.progress = progress{}
	r.budget.Renew()
	r.budget.SetLimit(r.fullBudget)
}

// evaluateSafely returns a failure only if it ends the rule.
func (r *run) evaluateSafely() (failed *failure) {
	defer r.recoverAs(&failed)
	payload := r.rule.payload
	if !payload.Splits() {
		return r.evaluateDocument()
	}
	documents := 0
	for err := range payload.Documents() {
		if err != nil {
			return payloadFailure("decode", err)
		}
		documents++
		if failed := r.evaluateDocument(); failed != nil {
			return failed
		}
	}
	if documents == 0 {
		r.tally.skip(r.rule.whole(), outcome.SkipMismatch, nil)
	}
	return nil
}

// recoverAs is deferred, to turn a panic into the failure of the rule at work.
func (r *run) recoverAs(failed **failure) {
	if cause := recover(); cause != nil {
		// The panic may have left the shared payload half decoded.
		r.rule.payload.message = 0
		*failed = newFailure(outcome.CausePanic, "", fmt.Errorf("%v", cause))
	}
}
