package translate

import (
	"maps"
	"reflect"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
)

const defaultDataType = "Default"

var outputLevels = map[string]string{
	"Trace": "debug", "Debug": "debug", "Information": "info", "Warning": "warn", "Error": "error", "Critical": "error",
}

// step is an action with its condition. The first of a metric's steps is the metric itself, which always applies.
type step struct {
	manifest.Shape
	name manifest.Text
	when rewrite.Value
	// retypes is set for an action with a SignalDataType. The metric's own is applied as the value is read.
	retypes bool
}

// overrides translates a metric's actions, converter and formatter. It also returns the value after them.
//
// An override sees the result of those before it, but an action sees the item
// as it was read, and only the last converter and formatter apply. So name and
// value change together, in one override after all the others.
func (b *builder) overrides(metric manifest.Metric, value rewrite.Value) ([]config.Override, rewrite.Value) {
	name := rewrite.TextPath("item.name")
	b.scope = b.withItem(metric, name, value)
	var result []config.Override
	steps := []step{{Shape: metric.Shape, when: rewrite.Literal(true)}}
	for _, action := range metric.Actions {
		when := b.all(action.When)
		then := action.Then
		steps = append(steps, step{Shape: then.Shape, name: then.Name, when: when, retypes: then.SignalDataType.IsSet()})
		result = appendOverride(result, when, b.override(metric, action))
	}
	nothing := b.exportsNothing(steps)
	if nothing.Constant() == true {
		b.report.Warnf(metric.Place, "the metric is never exported, since its SignalDataType is no number")
	}
	result = appendOverride(result, nothing, config.Override{Drop: true})

	change, value := b.nameAndValue(metric, steps, name, value)
	return appendOverride(result, b.changesNameOrValue(steps), change), value
}

// all holds where every condition of an action does.
func (b *builder) all(conditions []manifest.Text) rewrite.Value {
	when := rewrite.Literal(true)
	for _, condition := range conditions {
		when = b.charged(rewrite.And(when, b.scope.Expression(condition)))
	}
	return when
}

// dropText drops text values of a metric without a type. The C# tool skips those, and does not count a failure.
func (b *builder) dropText(metric manifest.Metric, value rewrite.Value) []config.Override {
	if metric.SignalDataType.Value != defaultDataType || value.IsNumeric() {
		return nil
	}
	if value.IsText() {
		b.report.Warnf(metric.Place, "the value is text, so the metric is never exported; set SignalDataType")
		return []config.Override{{Drop: true}}
	}
	return appendOverride(nil, rewrite.Test("IsString", rewrite.Path("item.value")), config.Override{Drop: true})
}

func appendOverride(overrides []config.Override, when rewrite.Value, o config.Override) []config.Override {
	if when.Constant() == false || reflect.ValueOf(o).IsZero() {
		return overrides
	}
	o.Where = where(when)
	return append(overrides, o)
}

func (b *builder) withItem(metric manifest.Metric, name, value rewrite.Value) rewrite.Scope {
	scope := b.scope
	scope.Parameters = map[string]rewrite.Value{"name": name, "value": value, "type": rewrite.Literal(metric.SignalDataType.Value)}
	return scope
}

// override translates all of an action but what it does to name and value.
func (b *builder) override(metric manifest.Metric, action manifest.Action) config.Override {
	then := action.Then
	if then.Ignore.Value {
		return config.Override{Drop: true, Log: b.logLine(then.Output)}
	}
	o := config.Override{
		Shape:           b.shape(metric, then.Shape, then.Description),
		ClearAttributes: then.ClearAttributes.Value,
		Log:             b.logLine(then.Output),
	}
	if o.Shape.Monotonic == nil && (o.Shape.Type == "counter" || o.Shape.Type == "total") {
		o.Shape.Monotonic = new(true)
	}
	if then.SignalDataType.IsSet() && !isInteger(then.SignalDataType.Value) {
		o.Shape.ValueType = "double"
	}
	for _, key := range then.RemoveAttributes {
		o.RemoveAttributes = append(o.RemoveAttributes, config.Text(key.Value))
	}
	for _, pair := range then.AddAttributes {
		o.Shape.Attributes = append(o.Shape.Attributes, keyedValue{key: pair.Key.Value, value: b.scope.Template(pair.Value)}.attribute())
	}
	o.Shape.Attributes = lastOfEach(o.Shape.Attributes, attributeKey)
	return o
}

func (b *builder) logLine(output manifest.Output) config.Note {
	if !output.IsSet() || output.Level.Value == noLevel {
		return config.Note{}
	}
	parts := []rewrite.Value{b.scope.Template(output.Message)}
	for _, key := range slices.Sorted(maps.Keys(output.Attributes)) {
		parts = append(parts, rewrite.Literal(" "+key+"="+output.Attributes[key].Value))
	}
	return config.Note{Message: config.Expression(rewrite.Join(parts...).Expression()), Level: outputLevels[output.Level.Or(defaultLevel)]}
}

// nameAndValue returns the override that sets both, and the value after it.
func (b *builder) nameAndValue(metric manifest.Metric, steps []step, name, value rewrite.Value) (config.Override, rewrite.Value) {
	// The condition of an only step that changes anything is the override's `where`, and need not be repeated.
	changing := slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return !s.changesNameOrValue() })
	lone := len(changing) == 1
	choose := func(s step, then, otherwise rewrite.Value) rewrite.Value {
		if lone {
			return then
		}
		return b.charged(rewrite.If(s.when, then, otherwise))
	}
	newName := name
	newValue := value
	for _, s := range changing {
		if s.name.IsSet() {
			newName = choose(s, b.scope.Template(s.name), newName)
		}
		if s.retypes {
			newValue = choose(s, convert(value, s.SignalDataType.Value), newValue)
		}
	}
	scope := b.withItem(metric, newName, newValue)
	for _, s := range changing {
		if !isBlank(s.ValueConverter.Value) {
			newValue = choose(s, scope.Expression(s.ValueConverter), newValue)
		}
		if !isBlank(s.NameFormatter.Value) {
			newName = choose(s, rewrite.Text(scope.Expression(s.NameFormatter)), newName)
		}
	}
	var o config.Override
	if newName.Expression() != name.Expression() {
		o.Shape.NameFrom = config.Expression(newName.Expression())
	}
	if newValue.Expression() != value.Expression() {
		o.Shape.Value = config.Expression(newValue.Expression())
	}
	return o, rewrite.If(b.changesNameOrValue(steps), newValue, value)
}

func (s step) changesNameOrValue() bool {
	return s.name.IsSet() || s.retypes || !isBlank(s.ValueConverter.Value) || !isBlank(s.NameFormatter.Value)
}

func (b *builder) changesNameOrValue(steps []step) rewrite.Value {
	changes := rewrite.Literal(false)
	for _, s := range steps {
		if s.changesNameOrValue() {
			changes = b.charged(rewrite.Or(changes, s.when))
		}
	}
	return changes
}

// exportsNothing holds where the last data type that applies is not one of numbers.
func (b *builder) exportsNothing(steps []step) rewrite.Value {
	nothing := rewrite.Literal(false)
	for _, s := range steps {
		switch s.SignalDataType.Value {
		case "":
		case "String", "DateTime":
			nothing = b.charged(rewrite.Or(nothing, s.when))
		default:
			nothing = b.charged(rewrite.And(nothing, rewrite.Not(s.when)))
		}
	}
	return nothing
}

// convert applies a SignalDataType.
func convert(value rewrite.Value, dataType string) rewrite.Value {
	switch dataType {
	case "Int", "Long":
		return rewrite.Integer(value)
	case "Float", "Double", "Decimal":
		return rewrite.Number(value)
	case "Bool":
		return rewrite.Boolean(value)
	case "String":
		return rewrite.Text(value)
	}
	return value
}

func isInteger(dataType string) bool {
	return dataType == "Int" || dataType == "Long" || dataType == "Bool"
}
