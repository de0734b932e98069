package engine

import (
	"errors"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// What the engine's own work costs, in units of the budget.
const (
	// stepCost is for an element, an item, a leaf or an attribute.
	stepCost    = 16
	failureCost = 160
	timeCost    = 100
	originCost  = 100
	// maxHints bounds the hints of one run, since each scans a part of the payload.
	maxHints = 32
)

// frame is what the keys that all rules have give for one element.
type frame struct {
	origin     output.Origin
	attributes attribute.Set
	time       pcommon.Timestamp
	// ownTime is set if time is the device's and not the arrival.
	ownTime bool
}

func (r *run) fill(f *frame) (failure *Failure) {
	if f.attributes, failure = r.ruleAttributes(); failure != nil {
		return failure
	}
	if f.origin, failure = r.origin(); failure != nil {
		return failure
	}
	return r.eventTime(f)
}

// holds evaluates a where, which may be unset.
func (r *run) holds(where *expr.Condition, s *subject) (bool, *Failure) {
	if where == nil {
		return true, nil
	}
	holds, err := where.Eval(&r.env)
	if err != nil {
		return false, r.failure("where", err)
	}
	if !holds {
		r.tally.skip(s, SkipWhere, nil)
	}
	return holds, nil
}

// require evaluates an expression that may give null, but for which absent is a failure.
func (r *run) require(key string, x *expr.Expression) (value.Value, *Failure) {
	v, err := x.Eval(&r.env)
	switch {
	case err != nil:
		return value.Value{}, r.failure(key, err)
	case v.Kind() == value.Absent:
		return v, r.absent(key, r.env.Miss())
	}
	return v, nil
}

// failure reads an error from an expression.
func (r *run) failure(key string, err error) *Failure { return r.paid(evalFailure(key, err)) }

func (r *run) absent(key string, miss expr.Miss) *Failure {
	failure := fixedFailure(CauseAbsent, key, miss.String())
	if r.hints++; r.hints <= maxHints {
		failure.Detail = miss.Hint(&r.env)
	}
	return r.paid(failure)
}

// paid charges for the making of a failure, since a loop can make any number.
func (r *run) paid(failure *Failure) *Failure {
	if err := r.budget.Spend(failureCost + len(failure.Detail)); err != nil && !failure.endsRule {
		return payloadFailure(failure.Key, err)
	}
	return failure
}

// part is an expression that counts as an item, and has a default to fall to.
type part struct {
	value   *expr.Expression
	subject *subject
	// mayBeAbsent is set if an absent value is no failure.
	mayBeAbsent bool
}

// evaluate hands the part's value, unless it is null, to use. It returns only a failure that ends the rule.
func (p part) evaluate(r *run, use func(value.Value) *Failure) *Failure {
	if p.value == nil || !p.subject.admitted {
		return nil
	}
	v, failure := r.require(p.subject.stats.Label, p.value)
	if failure != nil && failure.Cause == CauseAbsent && p.mayBeAbsent {
		failure = nil
	}
	if failure == nil {
		failure = r.spend(p.subject.stats.Label, stepCost+v.Len())
	}
	if failure == nil && !v.IsNil() {
		if failure = use(v); failure != nil {
			failure = r.paid(failure)
		}
	}
	return r.tally.result(p.subject, failure)
}

func (r *run) eventTime(f *frame) *Failure {
	f.time = r.arrival.Time
	return r.rule.timestamp.evaluate(r, func(v value.Value) *Failure {
		if v.IsNoReading() {
			return nil
		}
		switch t, err := r.rule.timeParser.Parse(v, r.env.Message.Received); {
		case err == nil:
			f.time, f.ownTime = pcommon.NewTimestampFromTime(t), true
		case errors.Is(err, timestamp.ErrImplausible):
			r.tally.skip(r.rule.timestamp.subject, SkipImplausibleTime, r.rule.pastTimeLimit)
		default:
			return newFailure(CauseTimestamp, "timestamp", err)
		}
		return r.spend("timestamp", timeCost)
	})
}
