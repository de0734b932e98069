package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

const defaultHoldInterval = 30 * time.Second

// defaultBuckets are those of the OpenTelemetry SDKs.
var defaultBuckets = []float64{0, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10000}

func (s site) item(r *rule, index int, cfg *config.Item) *item {
	label := cmp.Or(cfg.Shape.Name, fmt.Sprintf("items[%d]", index))
	s = s.within(fmt.Sprintf("item %q: ", label))
	it := &item{unit: r.newUnit(label, r.policy.DeactivateItems), optional: cfg.Optional}
	if cfg.Default != nil {
		it.fallback = value.NewDouble(*cfg.Default)
	}

	withItem := s
	withItem.scope.HasItem = true
	if cfg.Flatten == "" {
		s.singleItem(it, cfg)
	} else {
		it.where = withItem.condition(cfg.Where)
		s.flattenedItem(it, cfg)
	}
	// An item's own shape sets every key, for overrides to change.
	own := cfg.Shape
	own.Type, own.ValueType = cmp.Or(own.Type, "gauge"), cmp.Or(own.ValueType, "double")
	own.Monotonic = new(config.Or(own.Monotonic, true))
	withItem.shape(&it.shape, own)
	it.shape.buckets = cmp.Or(it.shape.buckets, &defaultBuckets)
	if it.flatten != nil {
		it.flatten.namesLeaves = it.shape.name.from != nil && it.shape.name.from.UsesItem()
	}
	for i := range cfg.Overrides {
		it.overrides = append(it.overrides, withItem.within(fmt.Sprintf("overrides[%d].", i)).override(&cfg.Overrides[i]))
	}
	s.seriesOptions(it, cfg)
	return it
}

func (s site) singleItem(it *item, cfg *config.Item) {
	if cfg.Shape.Name == "" && cfg.Shape.NameFrom == "" {
		s.fault("name", "an item needs name, name_from or flatten")
	}
	if cfg.Separator != nil || cfg.NameOnly {
		s.fault("separator and name_only", "apply only beside flatten")
	}
	it.where = s.condition(cfg.Where)
	var value config.Expression
	switch {
	case cfg.Shape.Value != "":
		value = cfg.Shape.Value
	case cfg.Shape.Type == "counter":
		value = "1"
	case s.scope.Loops > 0:
		value = "element.value"
	default:
		value = "data"
	}
	it.shape.value = s.expression("value", value)
}

func (s site) flattenedItem(it *item, cfg *config.Item) {
	if cfg.Shape.Value != "" {
		s.fault("value", "cannot stand beside flatten; change a leaf's value in overrides")
	}
	if cfg.Default != nil {
		s.fault("default", "cannot stand beside flatten")
	}
	it.flatten = &flattening{
		root:      s.expression("flatten", cfg.Flatten),
		separator: config.Or(cfg.Separator, "."),
		nameOnly:  cfg.NameOnly,
		known:     map[string]string{},
	}
}

// shape compiles all but the value, whose scope differs between an item and an override.
func (s site) shape(dest *shape, cfg config.Shape) {
	var name *string
	if cfg.Name != "" {
		name = &cfg.Name
	}
	if len(cfg.Name) > maxNameLength {
		s.fault("name", "is longer than %d bytes", maxNameLength)
	}
	dest.name = s.textSource("name", name, cfg.NameFrom)
	dest.unit = s.textSource("unit", (*string)(cfg.Unit), cfg.UnitFrom)
	dest.description = s.textSource("description", cfg.Description, cfg.DescriptionFrom)
	dest.attributes, dest.monotonic = s.attributes("attributes", cfg.Attributes), cfg.Monotonic
	if cfg.Type != "" {
		types := []string{output.Gauge: "gauge", output.Total: "total", output.Counter: "counter", output.Histogram: "histogram"}
		dest.typ = new(output.Type(slices.Index(types, s.choice("type", cfg.Type, types...))))
	}
	if cfg.ValueType != "" {
		dest.asInt = new(s.choice("value_type", cfg.ValueType, "double", "int") == "int")
	}
	if cfg.Buckets != nil {
		dest.buckets = &cfg.Buckets
	}
	for i, bound := range cfg.Buckets {
		if math.IsNaN(bound) || math.IsInf(bound, 0) || i > 0 && bound <= cfg.Buckets[i-1] {
			s.fault("buckets", "must be finite and rising")
			break
		}
	}
}

func (s site) textSource(key string, literal *string, from config.Expression) textSource {
	if literal != nil && from != "" {
		s.fault(key+"_from", "cannot stand beside %s", key)
	}
	return textSource{literal: literal, from: s.expression(key+"_from", from)}
}

func (s site) override(cfg *config.Override) override {
	o := override{where: s.condition(cfg.Where), drop: cfg.Drop, clearAttributes: cfg.ClearAttributes}
	s.shape(&o.shape, cfg.Shape)
	o.shape.value = s.expression("value", cfg.Shape.Value)
	for _, key := range cfg.RemoveAttributes {
		o.removeAttributes = append(o.removeAttributes, string(key))
	}
	if cfg.Log.Message == "" && cfg.Log.Level != "" {
		s.fault("log.message", "is required")
	}
	o.note = s.expression("log.message", cfg.Log.Message)
	o.noteLevel, _ = zapcore.ParseLevel(s.choice("log.level", cfg.Log.Level, "info", "debug", "warn", "error"))
	return o
}

func (s site) seriesOptions(it *item, cfg *config.Item) {
	it.options = series.Options{
		ResetTolerance: cfg.ResetTolerance, Hold: cfg.Hold, HoldInterval: cmp.Or(cfg.HoldInterval, defaultHoldInterval),
	}
	s.check(config.CheckDuration("hold", cfg.Hold))
	s.check(config.CheckDuration("hold_interval", cfg.HoldInterval))
	if cfg.HoldInterval != 0 && cfg.Hold == 0 {
		s.fault("hold_interval", "applies only beside hold")
	}
	if cfg.ResetTolerance < 0 {
		s.fault("reset_tolerance", "must not be negative")
	}
	onlyFor := func(key string, isSet bool, types ...output.Type) {
		if isSet && !it.mayBe(types...) {
			s.fault(key, "applies only to the types %v", types)
		}
	}
	onlyFor("hold", cfg.Hold != 0, output.Gauge, output.Total)
	onlyFor("reset_tolerance", cfg.ResetTolerance != 0, output.Total)
	onlyFor("monotonic", cfg.Shape.Monotonic != nil, output.Total, output.Counter)
	onlyFor("buckets", cfg.Shape.Buckets != nil, output.Histogram)
}

// mayBe reports whether the item or one of its overrides has one of the types.
func (it *item) mayBe(types ...output.Type) bool {
	return slices.Contains(types, *it.shape.typ) ||
		slices.ContainsFunc(it.overrides, func(o override) bool { return o.shape.typ != nil && slices.Contains(types, *o.shape.typ) })
}

func (it *item) keepsState() bool {
	return it.options.Hold > 0 || it.mayBe(output.Total, output.Counter, output.Histogram)
}
