package engine

import (
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxOutput bounds the bytes that one rule makes of one message, since for_each can repeat a large value.
const maxOutput = 64 << 20

// run is one rule at work on one message. Its memory is used again.
type run struct {
	tally   tally
	rule    *rule
	env     expr.Env
	budget  *value.Budget
	limits  *config.Limits
	arrival series.Arrival

	// selected is set once the rule's where has let the message through.
	selected bool
	// backfill is set while the element at hand is from the past.
	backfill bool
	// metricKey stands for the Sparkplug metric at hand, and is 0 for any other element.
	metricKey uint64
	// outputs and outputSize count towards the limits of one message.
	outputs, outputSize int
	hints               int

	// known holds the attributes that say where the message came from.
	known attribute.Set
	pairs []attribute.Pair
}

// next moves on to a further message.
func (r *run) next(msg *message.Message) {
	r.env.Message, r.tally.message, r.tally.topic = msg, msg, blocking.NameOf(msg.Topic)
	r.arrival = series.Arrival{Message: r.arrival.Message + 1, Time: pcommon.NewTimestampFromTime(msg.Received), Duplicate: msg.Duplicate}
}

func (r *run) apply(route *route) {
	rule, t, msg := route.rule, &r.tally, r.env.Message
	r.rule, r.arrival.Source, r.arrival.Owner, r.arrival.Ageless = rule, t.topic.Hash, 0, false
	t.begin(rule)
	switch {
	case rule.network != nil && !rule.network.selects(r):
	case msg.Payload == "" || !rule.isBinary && decode.IsEmpty(msg.Payload):
		rule.emitter.silence(r, []*subject{rule.subject}, ofTopic)
		t.skip(rule.subject, SkipNoReading, nil)
	case msg.Retained && !rule.acceptsRetained:
		t.skip(rule.subject, SkipRetained, nil)
	case t.admit(rule.subject) && rule.emitter.admit(t):
		for _, part := range rule.parts {
			t.admit(part)
		}
		r.bind(route)
		r.finish(r.evaluateSafely())
	}
}

func (r *run) bind(route *route) {
	source := r.rule.source
	if source.message != r.arrival.Message {
		source.message = r.arrival.Message
		source.Reset(r.env.Message)
	}
	r.env.Payload, r.env.Separators = &source.Payload, r.rule.separators
	r.env.Captures, r.env.Vars, r.env.Elements = route.pattern.Captures, route.vars, r.env.Elements[:0]
	r.known = r.knownAttributes()
}

func (r *run) finish(failure *Failure) {
	t, emitter := &r.tally, r.rule.emitter
	if failure == nil {
		emitter.commit(r)
		t.finish()
	} else {
		t.abort(failure)
	}
	if t.blocked != nil {
		emitter.silence(r, t.blocked, ofTopic)
	}
	if t.deactivated != nil {
		emitter.silence(r, t.deactivated, ofAllTopics)
	}
	emitter.discard()
	r.selected, r.outputs, r.outputSize, r.hints, r.pairs = false, 0, 0, 0, emptied(r.pairs)
	r.backfill, r.metricKey = false, 0
	r.budget.Renew()
}

// evaluateSafely returns a failure only if it ends the rule.
func (r *run) evaluateSafely() (failure *Failure) {
	defer func() {
		if cause := recover(); cause != nil {
			// The panic may have left the shared payload half decoded.
			r.rule.source.message = 0
			failure = newFailure(CausePanic, "", fmt.Errorf("%v", cause))
		}
	}()
	payload := r.env.Payload
	if !payload.Splits() {
		return r.evaluateDocument()
	}
	documents := 0
	for err := range payload.Documents() {
		if err != nil {
			return payloadFailure("decode", err)
		}
		documents++
		if failure := r.evaluateDocument(); failure != nil {
			return failure
		}
	}
	if documents == 0 {
		r.tally.skip(r.rule.subject, SkipMismatch, nil)
	}
	return nil
}

// spend charges the engine's own work to the rule's budget.
func (r *run) spend(key string, units int) *Failure {
	if r.budget.Spend(units) == nil {
		return nil
	}
	return overBudget(key)
}

// reserve counts points, records or spans against the limits of a message. Each has the given weight.
func (r *run) reserve(count int, each weight) *Failure {
	r.outputs += count
	r.outputSize += count * each.size
	switch {
	case r.outputs > r.limits.RecordsPerMessage:
		return fixedFailure(CauseLimit, "", fmt.Sprintf("the message gives more than limits.records_per_message (%d)", r.limits.RecordsPerMessage)).endingRule()
	case each.size > output.MaxSize:
		return fixedFailure(CauseLimit, "", "a point or record is larger than a batch of 4 MiB").endingRule()
	case r.outputSize > maxOutput:
		return fixedFailure(CauseLimit, "", "the message gives more than 64 MiB of output").endingRule()
	}
	return r.spend("", count*each.work)
}
