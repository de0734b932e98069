package worker

import (
	"cmp"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func (d *draft) setValue(r *run, x *expr.Expression) *failure {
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

func (d *draft) setName(r *run, name program.Text) *failure {
	v, failed := r.readText(name, "name_from", &d.Metric.Name)
	if name.From != nil || name.Literal != nil {
		d.hasMessageName = name.From != nil
	}
	switch {
	case v.IsContainer():
		return r.charged(newFailure(outcome.CauseName, "name_from", nil))
	case v.Kind() == value.Null:
		// A point without a name is no reading.
		d.Value = v
	}
	return failed
}

// readText writes a text to dest, unless it is unset. It also returns the value of an expression.
func (r *run) readText(text program.Text, key string, dest *string) (value.Value, *failure) {
	if text.From == nil {
		*dest = config.Or(text.Literal, *dest)
		return value.Value{}, nil
	}
	v, failed := r.require(key, text.From)
	if failed == nil {
		failed = r.spend(key, stepCost+v.Len())
	}
	*dest = v.String()
	return v, failed
}

// applyAll applies what the item's template lacks, then its row, and then its overrides.
func (d *draft) applyAll(r *run, it *item, s *subject) *failure {
	r.setItem(d.Metric.Name, d.Value)
	failed := r.spend("overrides", len(it.Overrides)*stepCost)
	if failed == nil && !it.Shape.IsLiteral() {
		failed = d.applyShape(r, &it.Shape)
	}
	if failed == nil && it.MetricFrom != nil {
		failed = d.applyRow(r, it.Item)
	}
	for i := 0; failed == nil && !d.dropped && i < len(it.Overrides); i++ {
		failed = d.applyOverride(r, &it.Overrides[i], s)
	}
	return failed
}

// applyLiterals applies the keys that no message changes, except the name.
func (d *draft) applyLiterals(s *program.Shape) {
	d.Type = cmp.Or(s.Type, d.Type)
	d.Buckets = cmp.Or(s.Buckets, d.Buckets)
	d.AsInt = config.Or(s.AsInt, d.AsInt)
	d.Metric.Monotonic = config.Or(s.Monotonic, d.Metric.Monotonic)
	d.Metric.Unit = config.Or(s.Unit.Literal, d.Metric.Unit)
	d.Metric.Description = config.Or(s.Description.Literal, d.Metric.Description)
}

// applyShape applies all but the name and the value.
func (d *draft) applyShape(r *run, s *program.Shape) *failure {
	d.applyLiterals(s)
	if _, failed := r.readText(s.Unit, "unit_from", &d.Metric.Unit); failed != nil {
		return failed
	}
	if s.Unit.From != nil {
		d.Metric.Unit = r.units.Respell(d.Metric.Unit)
	}
	if _, failed := r.readText(s.Description, "description_from", &d.Metric.Description); failed != nil {
		return failed
	}
	if len(s.Attributes) == 0 {
		return nil
	}
	attributes, failed := r.addAttributes(r.newSet(d.Attributes, len(s.Attributes)), s.Attributes)
	d.Attributes = attributes
	d.hasOwnAttributes = true
	return failed
}

// applyOverride evaluates all of an override against the item as it was before.
func (d *draft) applyOverride(r *run, o *program.Override, s *subject) *failure {
	if o.Where != nil {
		holds, err := o.Where.Eval(&r.env)
		if err != nil {
			return r.failure("overrides.where", err)
		}
		if !holds {
			return nil
		}
	}
	if failed := r.writeNote(o, s); failed != nil {
		return failed
	}
	if o.Drop {
		d.dropped = true
		return nil
	}
	if o.ClearAttributes {
		d.Attributes = nil
		d.hasOwnAttributes = true
	}
	for _, key := range o.RemoveAttributes {
		d.Attributes = r.newSet(d.Attributes, 0).Remove(key)
		d.hasOwnAttributes = true
	}
	failed := d.applyShape(r, &o.Shape)
	if failed == nil && o.Shape.Value != nil {
		failed = d.setValue(r, o.Shape.Value)
	}
	if failed == nil {
		failed = d.setName(r, o.Shape.Name)
	}
	r.setItem(d.Metric.Name, d.Value)
	return failed
}

func (r *run) writeNote(o *program.Override, s *subject) *failure {
	observer := r.tally.settings.Observer
	if o.Note == nil || observer == nil {
		return nil
	}
	text, failed := r.require("overrides.log.message", o.Note)
	if failed == nil {
		observer.Noted(r.tally.place(s), o.NoteLevel, text.String())
	}
	return failed
}
