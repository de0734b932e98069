package engine

import (
	"cmp"
	"fmt"
	"math"

	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// defaultBuckets are those of the OpenTelemetry SDKs.
var defaultBuckets = []float64{0, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10000}

// itemSite is a site that compiles items.
type itemSite struct {
	site
	// defaultValue is that of an item whose type has none of its own.
	defaultValue config.Expression
}

func (s site) metricEmitter(r *rule, cfg *config.MetricRule) emitter {
	configs := cfg.Items
	if len(configs) == 0 && r.hasDefaultLoop {
		configs = []config.Item{sparkplugItem}
	} else if len(configs) == 0 {
		s.fault("items", "a metric rule needs at least one")
	}
	e := s.engine
	m := &metricEmitter{store: e.store, maker: s.maker}
	share := e.store.NewShare(func() { e.evictedSeriesOf(r) })
	items := itemSite{site: s, defaultValue: "data"}
	if r.walksMetrics && s.scope.Loops == 1 {
		items.defaultValue = sparkplugValue
	} else if s.scope.Loops > 0 {
		items.defaultValue = "element.value"
	}
	for i := range configs {
		it := items.item(r, i, &configs[i])
		it.options.Share, it.options.FollowsUnit = share, r.network != nil
		// An explanation needs each reading whole.
		it.mayBeSample = it.takesSamples(r) && e.settings.Explain == nil
		m.add(it)
		r.tickInterval = sooner(r.tickInterval, it.tickInterval(e.limits.SeriesIdle))
	}
	return m
}

func (m *metricEmitter) add(it *item) {
	m.items = append(m.items, it)
	if it.options.Hold == 0 {
		return
	}
	if m.held == nil {
		m.held = map[*series.Options]*item{}
	}
	m.held[&it.options] = it
	m.isExclusive = m.isExclusive || it.mayBe(func(t *series.Type) bool { return t.Exclusive })
}

func (s itemSite) item(r *rule, index int, cfg *config.Item) *item {
	label := cmp.Or(cfg.Shape.Name, fmt.Sprintf("items[%d]", index))
	s.site = s.within(fmt.Sprintf("item %q: ", label))
	it := &item{subject: r.newItem(label), optional: cfg.Optional}
	if cfg.Default != nil {
		it.fallback = value.NewDouble(*cfg.Default)
	}
	withItem := s
	withItem.scope.HasItem = true
	withItem.shape(&it.shape, cfg.Shape)
	it.template.Reading = series.Reading{
		Metric: output.Metric{Name: cfg.Shape.Name, Monotonic: true}, Type: series.Gauge, Buckets: &defaultBuckets, Options: &it.options,
	}
	it.template.applyLiterals(&it.shape)
	for i := range cfg.Overrides {
		at := withItem
		at.site = at.within(fmt.Sprintf("overrides[%d].", i))
		it.overrides = append(it.overrides, at.override(&cfg.Overrides[i]))
	}
	it.isLiteral = len(it.overrides) == 0 && it.shape.isLiteral()
	if cfg.Flatten == "" {
		s.singleItem(it, cfg)
	} else {
		it.where = withItem.condition("where", cfg.Where)
		s.flattenedItem(it, cfg)
	}
	s.seriesOptions(r, it, cfg)
	return it
}

func (s itemSite) singleItem(it *item, cfg *config.Item) {
	if cfg.Shape.Name == "" && cfg.Shape.NameFrom == "" {
		s.fault("name", "an item needs name, name_from or flatten")
	}
	if cfg.Separator != nil || cfg.NameOnly {
		s.fault("separator and name_only", "apply only beside flatten")
	}
	if cfg.NumericText {
		s.fault("numeric_text", "applies only beside flatten; a single value is always read from text")
	}
	it.where = s.condition("where", cfg.Where)
	it.shape.value = s.expression("value", cmp.Or(cfg.Shape.Value, config.Expression(it.template.Type.Default), s.defaultValue))
}

func (s itemSite) flattenedItem(it *item, cfg *config.Item) {
	if cfg.Shape.Value != "" {
		s.fault("value", "cannot stand beside flatten; change a leaf's value in overrides")
	}
	if cfg.Default != nil {
		s.fault("default", "cannot stand beside flatten")
	}
	it.flatten = &flattening{
		root:        s.expression("flatten", cfg.Flatten),
		separator:   config.Or(cfg.Separator, "."),
		nameOnly:    cfg.NameOnly,
		known:       map[string]*leaf{},
		numericText: cfg.NumericText,
		keepsText:   it.mayBe(func(t *series.Type) bool { return t.ReadsText }),
		namesLeaves: it.shape.name.from != nil && it.shape.name.from.UsesItem(),
	}
}

// shape compiles all but the value, whose scope differs between an item and an override.
func (s itemSite) shape(dest *shape, cfg config.Shape) {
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
		dest.typ = s.seriesType(cfg.Type)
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

func (s itemSite) textSource(key string, literal *string, from config.Expression) textSource {
	if literal != nil && from != "" {
		s.fault(key+"_from", "cannot stand beside %s", key)
	}
	return textSource{literal: literal, from: s.expression(key+"_from", from)}
}

func (s itemSite) override(cfg *config.Override) override {
	o := override{where: s.condition("where", cfg.Where), drop: cfg.Drop, clearAttributes: cfg.ClearAttributes}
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
