package engine

import (
	"errors"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

func (r *run) evaluateDocument() *Failure {
	if holds, failure := r.holds(r.rule.where, r.rule.unit); !holds {
		return r.tallyElement(failure)
	}
	// An optional format selects payloads even for a rule that reads nothing from them.
	if r.rule.decodeIsOptional {
		if err := r.env.Decode(); err != nil {
			return evalFailure("decode", err)
		}
	}
	if r.rule.forEach == nil {
		return r.tallyElement(r.evaluateElement())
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
	if collection.Kind() == value.Absent && r.tracing() {
		excused = r.absent("for_each", r.env.Miss())
	}
	r.endHoldsIfNoReading()
	r.rule.unit.succeeded = true
	r.skip(r.rule.unit, SkipNoElements, excused)
	return nil
}

func (r *run) evaluateCollection(collection value.Value) *Failure {
	isMarkup := r.env.Payload.Decoder.Dialect() == value.Markup
	switch {
	case collection.IsNil() || collection == value.NewText(""):
		return nil
	case !collection.IsContainer() || isMarkup && collection.Kind() == value.Map:
		return r.evaluateMember(value.NewInt(0), collection)
	}
	var index int64
	for name, member := range collection.Members() {
		key := value.NewText(name)
		if collection.Kind() == value.List {
			key = value.NewInt(index)
		}
		if failure := r.evaluateMember(key, member); failure != nil {
			return failure
		}
		index++
	}
	return nil
}

func (r *run) evaluateMember(key, member value.Value) *Failure {
	r.env.Elements = append(r.env.Elements[:0], expr.Element{Key: key, Value: member})
	if r.tracing() {
		r.at.element = key.String()
	}
	return r.tallyElement(r.evaluateElement())
}

// tallyElement notes how one element went for the rule. Without for_each, the payload is the one element.
func (r *run) tallyElement(failure *Failure) *Failure {
	r.elements++
	if failure == nil {
		r.rule.unit.succeeded = true
	}
	return r.charge(r.rule.unit, failure)
}

func (r *run) evaluateElement() *Failure {
	if holds, failure := r.holds(r.rule.elementWhere, r.rule.unit); !holds {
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
func (r *run) require(key string, x *expr.Expression) (value.Value, *Failure) {
	v, err := x.Eval(&r.env)
	switch {
	case err != nil:
		return value.Value{}, evalFailure(key, err)
	case v.Kind() == value.Absent:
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
func (r *run) evaluatePart(p part, use func(value.Value) *Failure) *Failure {
	if p.value == nil || !p.unit.admitted {
		return nil
	}
	v, failure := r.require(p.unit.stats.Label, p.value)
	if failure == nil && v.Kind() != value.Null {
		failure = use(v)
	}
	p.unit.succeeded = p.unit.succeeded || failure == nil
	return r.charge(p.unit, failure)
}

func (r *run) eventTime() (pcommon.Timestamp, *Failure) {
	at := r.arrival.Time
	failure := r.evaluatePart(r.rule.timestamp, func(v value.Value) *Failure {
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
