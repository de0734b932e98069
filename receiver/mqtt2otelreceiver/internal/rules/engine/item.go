package engine

import (
	"errors"
	"math"

	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// maxNameLength is OpenTelemetry's limit for the name of an instrument.
const maxNameLength = 255

type item struct {
	unit      *unit
	where     *expr.Condition
	shape     shape
	overrides []override
	// flatten is nil for an item of one point.
	flatten  *flattening
	optional bool
	// fallback is the default, or absent.
	fallback value.Value
	options  series.Options
}

// shape says what a point is like. In an override, whatever is unset stays as it was.
type shape struct {
	name, unit, description textSource
	value                   *expr.Expression
	typ                     *output.Type
	monotonic, asInt        *bool
	buckets                 *[]float64
	attributes              []attributeSource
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

// draft is a point while its item and overrides shape it.
type draft struct {
	series.Reading
	// miss says why Value is absent, if it is.
	miss           expr.Miss
	asInt, dropped bool
}

func (r *run) evaluateItem(it *item, f *frame) *Failure {
	if it.flatten != nil {
		return r.flattenItem(it, f)
	}
	if holds, failure := r.holds(it.where, it.unit); !holds {
		return failure
	}
	d := draft{Reading: it.newReading(f)}
	failure := r.setValue(&d, it.shape.value)
	if d.Value.Kind() == value.Absent {
		d.Value = it.fallback
	}
	if failure != nil {
		return r.excuse(it, it.unit, failure)
	}
	r.env.ItemName, r.env.ItemValue = "", d.Value
	if failure := r.setName(&d, it.shape.name); failure != nil {
		return r.unlessValueIsMissing(it, it.unit, &d, failure)
	}
	return r.shapePoint(it, it.unit, &d)
}

func (it *item) newReading(f *frame) series.Reading {
	return series.Reading{Metric: output.Metric{Origin: f.origin}, Attributes: f.attributes, Time: f.time, Options: &it.options}
}

// shapePoint takes a draft that has its name and value to the stage.
func (r *run) shapePoint(it *item, u *unit, d *draft) *Failure {
	r.env.ItemName, r.env.ItemValue = d.Metric.Name, d.Value
	failure := r.applyShape(d, &it.shape)
	for i := 0; failure == nil && !d.dropped && i < len(it.overrides); i++ {
		failure = r.applyOverride(d, &it.overrides[i], u)
	}
	switch {
	case failure != nil:
		return r.unlessValueIsMissing(it, u, d, failure)
	case d.dropped:
		return r.pass(u, SkipDropped, nil)
	case d.Metric.Type.Accumulates() && r.env.Message.Retained:
		r.skip(u, SkipRetained, nil)
		return nil
	case d.Value.Kind() == value.Absent:
		return r.missingValue(it, u, d)
	}
	number, err := r.number(d)
	switch {
	case err != nil:
		return r.excuse(it, u, newFailure(CauseNotNumeric, "value", err))
	case number.IsNil() && it.options.Hold == 0:
		return r.pass(u, SkipNoReading, nil)
	case number.IsNil():
		r.endHoldsIfNoReading()
	case d.Metric.Name == "" || len(d.Metric.Name) > maxNameLength:
		return newFailure(CauseName, "name", nil)
	}
	d.Value = number
	return r.stagePoint(it, u, &d.Reading)
}

func (r *run) number(d *draft) (value.Value, error) {
	v, err := r.env.Separators.Number(d.Value)
	if err != nil || !d.asInt || v.Kind() != value.Double {
		return v, err
	}
	if whole := math.RoundToEven(v.Float()); math.Abs(whole) < math.MaxInt64 {
		return value.NewInt(int64(whole)), nil
	}
	return v, errors.New("the number does not fit value_type: int")
}

// pass ends a point with no output and no failure.
func (r *run) pass(u *unit, reason Reason, excused *Failure) *Failure {
	u.succeeded = true
	r.skip(u, reason, excused)
	return nil
}

// excuse lets an optional item off a failure of its value.
func (r *run) excuse(it *item, u *unit, failure *Failure) *Failure {
	if it.optional && !failure.endsRule {
		return r.pass(u, SkipOptional, failure)
	}
	return failure
}

func (r *run) missingValue(it *item, u *unit, d *draft) *Failure {
	if it.optional && !r.tracing() {
		// Sparse payloads make this common, and nobody would read the explanation.
		return r.pass(u, SkipOptional, nil)
	}
	return r.excuse(it, u, r.absent("value", d.miss))
}

// unlessValueIsMissing blames a missing value before a name or an attribute, which is often missing with it.
func (r *run) unlessValueIsMissing(it *item, u *unit, d *draft, failure *Failure) *Failure {
	switch {
	case failure.endsRule:
		return failure
	case d.Value.Kind() == value.Absent:
		return r.missingValue(it, u, d)
	case d.Value.IsNoReading():
		r.endHoldsIfNoReading()
		return r.pass(u, SkipNoReading, nil)
	}
	return failure
}

func (r *run) setValue(d *draft, x *expr.Expression) *Failure {
	v, err := x.Eval(&r.env)
	if err != nil {
		return evalFailure("value", err)
	}
	// An override that builds on an absent item.value keeps the first explanation.
	if v.Kind() == value.Absent && (d.Value.Kind() != value.Absent || d.miss == expr.Miss{}) {
		d.miss = r.env.Miss()
	}
	d.Value = v
	return nil
}

func (r *run) setName(d *draft, name textSource) *Failure {
	v, failure := r.text("name_from", name, &d.Metric.Name)
	switch {
	case v.IsContainer():
		return newFailure(CauseName, "name_from", nil)
	case v.Kind() == value.Null:
		// A point without a name is no reading.
		d.Value = v
	}
	return failure
}

// text writes a source's text to dest, unless it is unset. It returns the value of an expression.
func (r *run) text(key string, source textSource, dest *string) (value.Value, *Failure) {
	if source.from == nil {
		if source.literal != nil {
			*dest = *source.literal
		}
		return value.Value{}, nil
	}
	v, failure := r.require(key, source.from)
	*dest = v.String()
	return v, failure
}

// applyShape applies all but the name and the value.
func (r *run) applyShape(d *draft, s *shape) *Failure {
	if s.typ != nil {
		d.Metric.Type = *s.typ
	}
	if s.monotonic != nil {
		d.Metric.Monotonic = *s.monotonic
	}
	if s.asInt != nil {
		d.asInt = *s.asInt
	}
	if s.buckets != nil {
		d.Buckets = s.buckets
	}
	if _, failure := r.text("unit_from", s.unit, &d.Metric.Unit); failure != nil {
		return failure
	}
	_, failure := r.text("description_from", s.description, &d.Metric.Description)
	if failure == nil && len(s.attributes) > 0 {
		d.Attributes, failure = r.addAttributes(r.newSet(d.Attributes, len(s.attributes)), s.attributes)
	}
	return failure
}

// applyOverride evaluates all of an override against the item as it was before.
func (r *run) applyOverride(d *draft, o *override, u *unit) *Failure {
	if o.where != nil {
		if holds, err := o.where.Eval(&r.env); err != nil {
			return evalFailure("overrides.where", err)
		} else if !holds {
			return nil
		}
	}
	if failure := r.writeNote(o, u); failure != nil || o.drop {
		d.dropped = o.drop
		return failure
	}
	if o.clearAttributes {
		d.Attributes = nil
	}
	for _, key := range o.removeAttributes {
		d.Attributes = r.newSet(d.Attributes, 0).Remove(key)
	}
	failure := r.applyShape(d, &o.shape)
	if failure == nil && o.shape.value != nil {
		failure = r.setValue(d, o.shape.value)
	}
	if failure == nil {
		failure = r.setName(d, o.shape.name)
	}
	r.env.ItemName, r.env.ItemValue = d.Metric.Name, d.Value
	return failure
}

func (r *run) writeNote(o *override, u *unit) *Failure {
	observer := r.engine.settings.Observer
	if o.note == nil || observer == nil {
		return nil
	}
	text, failure := r.require("overrides.log.message", o.note)
	if failure == nil {
		observer.Noted(r.place(u), o.noteLevel, text.String())
	}
	return failure
}
