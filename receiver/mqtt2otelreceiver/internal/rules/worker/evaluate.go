package worker

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// frame is what the keys that all rules have give for one element.
type frame struct {
	origin     telemetry.Origin
	attributes attribute.Set
	time       pcommon.Timestamp
	// ownTime is true if time is the device's and not the arrival.
	ownTime bool
}

func (r *run) fill(f *frame) *failure {
	if failed := r.fillIdentity(f); failed != nil {
		return failed
	}
	return r.fillTime(f)
}

// fillIdentity fills in all but the time.
func (r *run) fillIdentity(f *frame) (failed *failure) {
	f.attributes, failed = r.ruleAttributes()
	if failed != nil {
		return failed
	}
	f.origin, failed = r.origin()
	return failed
}

// holds evaluates a where, which may be unset.
func (r *run) holds(where *expr.Condition, s *subject) (bool, *failure) {
	if where == nil {
		return true, nil
	}
	holds, err := where.Eval(&r.env)
	if err != nil {
		return false, r.failure("where", err)
	}
	if !holds {
		r.tally.skip(s, outcome.SkipWhere, nil)
	}
	return holds, nil
}

// require evaluates an expression that may give null, but for which absent is a failure.
func (r *run) require(key string, x *expr.Expression) (value.Value, *failure) {
	v, err := x.Eval(&r.env)
	switch {
	case err != nil:
		return value.Value{}, r.failure(key, err)
	case v.Kind() == value.Absent:
		return v, r.absent(key, r.env.Miss())
	}
	return v, nil
}

// evaluatePart hands a part's value to use, unless it is unset, blocked or null. It returns only a failure that ends the rule.
func (r *run) evaluatePart(p program.Part, use func(value.Value) *failure) *failure {
	s := &r.rule.subjects[p.Subject]
	if p.Value == nil || !s.admitted {
		return nil
	}
	v, failed := r.require(s.Stats.Label, p.Value)
	if failed != nil && failed.Cause == outcome.CauseAbsent && p.MayBeAbsent {
		failed = nil
	}
	if failed == nil {
		failed = r.spend(s.Stats.Label, stepCost+v.Len())
	}
	if failed == nil && !v.IsNil() {
		failed = use(v)
		if failed != nil {
			failed = r.charged(failed)
		}
	}
	return r.tally.result(s, failed)
}
