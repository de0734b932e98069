package translate

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
)

const (
	// asynchronousHold is how long an asynchronous instrument repeats its last value.
	asynchronousHold = 24 * time.Hour
	// defaultExportInterval, in milliseconds, is that of the OpenTelemetry SDKs.
	defaultExportInterval = 60_000
)

func (b *builder) buildMetric(metric manifest.Metric) {
	if b.legacy && !metric.SignalDataType.IsSet() {
		metric.SignalDataType.Value = "Float"
	} else {
		metric.SignalDataType.Value = metric.SignalDataType.Or(defaultDataType)
	}
	b.rule.Scope = b.metricScope()
	it := config.Item{Shape: b.shape(metric, metric.Shape, metric.Description)}
	if it.Shape.Type == "gauge" {
		it.Shape.Type = ""
	}
	if strings.HasPrefix(metric.Instrument.Value, "Asynchronous") {
		interval := b.manifest.OtelConnections[b.route.connection].PeriodicExportIntervalInMs.Value
		it.Hold = asynchronousHold
		it.HoldInterval = milliseconds(cmp.Or(interval, defaultExportInterval))
	}

	b.addUserProperties()
	for _, a := range b.capture(b.configuredAttributes(metric.Rule)) {
		if a.own {
			it.Shape.Attributes = append(it.Shape.Attributes, a.attribute())
		} else {
			b.rule.Attributes = append(b.rule.Attributes, a.attribute())
		}
	}
	overrides, value := b.overrides(metric, b.readValue(metric, &it))
	it.Overrides = overrides
	if it.Flatten == "" {
		it.Overrides = append(it.Overrides, b.dropText(metric, value)...)
	}
	b.rule.Items = []config.Item{it}
}

// readValue sets where an item's name and value come from, and returns what `item.value` then is.
func (b *builder) readValue(metric manifest.Metric, it *config.Item) rewrite.Value {
	var value rewrite.Value
	format := metric.ParseAs.Type.Value
	switch {
	case format == "Json" && isPlainFlatten(metric):
		it.Flatten = config.Expression(b.scope.Fields().Plain().Expression())
		it.Separator = ifSet(metric.ParseAs.Separator)
		it.NameOnly = metric.ParseAs.NameOnly.Value
		return rewrite.Path("item.value")
	case format == "Json", format == "Xml":
		value = b.eachLeaf(metric)
		it.Shape.NameFrom = `element.value["name"]`
	default:
		source := metric.Value
		if isBlank(source.Value) {
			source.Value = "Payload()"
		}
		value = b.scope.Expression(source)
		if isBlank(metric.Name.Value) && !metric.NameFormatter.IsSet() && len(metric.Actions) == 0 {
			b.report.Errorf(metric.Place, "a metric needs a Name or ParseAs")
		}
		name := b.scope.Template(metric.Name)
		it.Shape.Name, _ = name.Constant().(string)
		if it.Shape.Name == "" {
			it.Shape.NameFrom = config.Expression(name.Expression())
		}
	}
	dataType := metric.SignalDataType.Value
	converted := convert(value, dataType)
	it.Shape.Value = config.Expression(converted.Expression())
	// The item makes a number of its value by itself, which will do if nothing reads the value before.
	unread := len(metric.Actions) == 0 && !metric.ValueConverter.IsSet() && !metric.NameFormatter.IsSet()
	if unread && dataType != defaultDataType && dataType != "Bool" {
		it.Shape.Value = config.Expression(rewrite.Reading(value).Expression())
	}
	return converted.As("item.value")
}

// isPlainFlatten reports whether `flatten` keeps the meaning, though it passes over text.
func isPlainFlatten(metric manifest.Metric) bool {
	readsText := func(s manifest.Shape) bool {
		return s.ValueConverter.IsSet() || s.SignalDataType.Value != "" && s.SignalDataType.Value != defaultDataType
	}
	return !readsText(metric.Shape) && !slices.ContainsFunc(metric.Actions, func(a manifest.Action) bool { return readsText(a.Then.Shape) })
}

// eachLeaf runs the rule for each leaf of the payload, and returns the leaf.
func (b *builder) eachLeaf(metric manifest.Metric) rewrite.Value {
	arguments := []rewrite.Value{rewrite.Path("data"), rewrite.Literal(metric.ParseAs.Separator.Or("."))}
	if metric.ParseAs.NameOnly.Value {
		arguments = append(arguments, rewrite.Path("name_only = true"))
	}
	leaf := rewrite.Path(`element.value["value"]`)
	b.rule.Decode.Format = "json5"
	if metric.ParseAs.Type.Value == "Xml" {
		b.rule.Decode.Format = "xml"
		leaf = rewrite.Sniffed(leaf)
	}
	b.rule.ForEach = append(b.rule.ForEach, config.Expression(rewrite.Call("Leaves", arguments...).Expression()))
	return leaf
}

// shape translates the keys that a metric and its actions share, as far as they are set.
func (b *builder) shape(metric manifest.Metric, source manifest.Shape, description manifest.Text) config.Shape {
	var s config.Shape
	if source.Unit.IsSet() {
		s.Unit, s.UnitFrom = textOrExpression[config.Text](b.scope.Template(source.Unit))
	}
	if description.IsSet() {
		s.Description, s.DescriptionFrom = textOrExpression[string](b.scope.Template(description))
	}
	switch source.Instrument.Value {
	case "Gauge", "AsynchronousGauge":
		s.Type = "gauge"
	case "Counter", "UpDownCounter":
		s.Type = "counter"
	case "AsynchronousCounter", "AsynchronousUpDownCounter":
		s.Type = "total"
	case "Histogram":
		s.Type = "histogram"
		for _, bound := range metric.HistogramBucketBoundaries {
			if !b.report.Spend(bound.Place, valueWeight) {
				break
			}
			s.Buckets = append(s.Buckets, bound.Value)
		}
	}
	if strings.HasSuffix(source.Instrument.Value, "UpDownCounter") {
		s.Monotonic = new(false)
	}
	if isInteger(source.SignalDataType.Value) {
		s.ValueType = "int"
	}
	return s
}

func (b *builder) metricScope() config.Scope {
	name := b.inherited.OtelScope.Value
	candidates := slices.DeleteFunc(slices.Clone(b.manifest.OtelScopes), func(s manifest.Scope) bool {
		return find(b.report, b.manifest.OtelConnections, s.OtelConnection) != b.route.connection || name != "" && s.Label() != name
	})
	if len(candidates) == 0 {
		return config.Scope{Name: cmp.Or(name, "mqtt2otel"), Version: defaultVersion}
	}
	declared := candidates[0]
	if declared.ApplyDefaultAttributes.Value {
		b.report.Warnf(declared.ApplyDefaultAttributes.Place, "has no effect: the attributes would give the version of another program")
	}
	result := config.Scope{Name: declared.Label(), Version: declared.Version.Or(defaultVersion)}
	for _, pair := range declared.Attributes {
		result.Attributes = append(result.Attributes, literalAttribute(pair.Key.Value, pair.Value.Value))
	}
	result.Attributes = lastOfEach(result.Attributes, attributeKey)
	return result
}

// textOrExpression returns one of the two forms that a unit or a description has.
func textOrExpression[T ~string](v rewrite.Value) (*T, config.Expression) {
	if text, ok := v.Constant().(string); ok {
		return new(T(text)), ""
	}
	return nil, config.Expression(v.Expression())
}
