package engine

import (
	"cmp"

	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// shape says what a point is like. In an override, whatever is unset stays as it was.
type shape struct {
	name, unit, description textSource
	value                   *expr.Expression
	typ                     *series.Type
	monotonic, asInt        *bool
	buckets                 *[]float64
	attributes              []attributeSource
}

// isLiteral reports whether no message changes any of the keys that applyShape applies.
func (s *shape) isLiteral() bool {
	return len(s.attributes) == 0 && s.unit.from == nil && s.description.from == nil
}

// textSource is a literal, an expression, or unset.
type textSource struct {
	literal *string
	from    *expr.Expression
}

type override struct {
	where            *expr.Condition
	drop             bool
	shape            shape
	clearAttributes  bool
	removeAttributes []string
	note             *expr.Expression
	noteLevel        zapcore.Level
}

func (d *draft) setValue(r *run, x *expr.Expression) *Failure {
	v, err := x.Eval(&r.env)
	if err != nil {
		return r.failure("value", err)
	}
	// An override that builds on an absent item.value keeps the first explanation.
	if v.Kind() == value.Absent && (d.Value.Kind() != value.Absent || d.miss == expr.Miss{}) {
		d.miss = r.env.Miss()
	}
	d.Value = v
	return nil
}

func (d *draft) setName(r *run, name textSource) *Failure {
	v, failure := name.read(r, "name_from", &d.Metric.Name)
	switch {
	case v.IsContainer():
		return r.paid(newFailure(CauseName, "name_from", nil))
	case v.Kind() == value.Null:
		// A point without a name is no reading.
		d.Value = v
	}
	return failure
}

// read writes a source's text to dest, unless it is unset. It returns the value of an expression.
func (source textSource) read(r *run, key string, dest *string) (value.Value, *Failure) {
	if source.from == nil {
		if source.literal != nil {
			*dest = *source.literal
		}
		return value.Value{}, nil
	}
	v, failure := r.require(key, source.from)
	if failure == nil {
		failure = r.spend(key, stepCost+v.Len())
	}
	*dest = v.String()
	return v, failure
}

// applyAll applies what the item's template lacks, and then its overrides.
func (d *draft) applyAll(r *run, it *item, s *subject) *Failure {
	r.env.ItemName, r.env.ItemValue = d.Metric.Name, d.Value
	failure := r.spend("overrides", len(it.overrides)*stepCost)
	if failure == nil && !it.shape.isLiteral() {
		failure = d.applyShape(r, &it.shape)
	}
	for i := 0; failure == nil && !d.dropped && i < len(it.overrides); i++ {
		failure = d.applyOverride(r, &it.overrides[i], s)
	}
	return failure
}

// applyLiterals applies the keys that no message changes, but for the name.
func (d *draft) applyLiterals(s *shape) {
	d.Type, d.Buckets = cmp.Or(s.typ, d.Type), cmp.Or(s.buckets, d.Buckets)
	d.Metric.Monotonic, d.AsInt = config.Or(s.monotonic, d.Metric.Monotonic), config.Or(s.asInt, d.AsInt)
	d.Metric.Unit, d.Metric.Description = config.Or(s.unit.literal, d.Metric.Unit), config.Or(s.description.literal, d.Metric.Description)
}

// applyShape applies all but the name and the value.
func (d *draft) applyShape(r *run, s *shape) *Failure {
	d.applyLiterals(s)
	if _, failure := s.unit.read(r, "unit_from", &d.Metric.Unit); failure != nil {
		return failure
	}
	_, failure := s.description.read(r, "description_from", &d.Metric.Description)
	if failure == nil && len(s.attributes) > 0 {
		d.hasOwnAttributes = true
		d.Attributes, failure = r.addAttributes(r.newSet(d.Attributes, len(s.attributes)), s.attributes)
	}
	return failure
}

// applyOverride evaluates all of an override against the item as it was before.
func (d *draft) applyOverride(r *run, o *override, s *subject) *Failure {
	if o.where != nil {
		if holds, err := o.where.Eval(&r.env); err != nil {
			return r.failure("overrides.where", err)
		} else if !holds {
			return nil
		}
	}
	if failure := o.writeNote(r, s); failure != nil || o.drop {
		d.dropped = o.drop
		return failure
	}
	d.hasOwnAttributes = d.hasOwnAttributes || o.clearAttributes || len(o.removeAttributes) > 0
	if o.clearAttributes {
		d.Attributes = nil
	}
	for _, key := range o.removeAttributes {
		d.Attributes = r.newSet(d.Attributes, 0).Remove(key)
	}
	failure := d.applyShape(r, &o.shape)
	if failure == nil && o.shape.value != nil {
		failure = d.setValue(r, o.shape.value)
	}
	if failure == nil {
		failure = d.setName(r, o.shape.name)
	}
	r.env.ItemName, r.env.ItemValue = d.Metric.Name, d.Value
	return failure
}

func (o *override) writeNote(r *run, s *subject) *Failure {
	observer := r.tally.settings.Observer
	if o.note == nil || observer == nil {
		return nil
	}
	text, failure := r.require("overrides.log.message", o.note)
	if failure == nil {
		observer.Noted(r.tally.place(s), o.noteLevel, text.String())
	}
	return failure
}
