package program

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// defaultBuckets are those of the OpenTelemetry SDKs.
var defaultBuckets = []float64{0, 5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10000}

func (s site) items(r *Rule, cfg *config.MetricRule) {
	configs := cfg.Items
	switch {
	case len(configs) > 0:
	case r.Protocol != nil && !cfg.Rule.HasLoops():
		configs = []config.Item{r.Protocol.Item}
	default:
		s.fault("items", "a metric rule needs at least one")
	}
	names := map[string]int{}
	for i := range configs {
		it := s.item(r, i, &configs[i])
		it.Options.ID = itemID(r.Name, &configs[i], names)
		it.Options.Shape = shapeDigest(it, &configs[i])
		it.Options.Naming = s.namingDigest(it, &cfg.Rule, &configs[i])
		r.Items = append(r.Items, it)
		r.tickInterval = sooner(r.tickInterval, it.tickInterval(s.config.Limits.SeriesIdle))
		if r.unshareable == "" {
			r.unshareable = it.unshareable(r.Labels[it.Subject], s.program.Delta)
		}
	}
}

func (s site) item(r *Rule, index int, cfg *config.Item) *Item {
	label := cmp.Or(cfg.Shape.Name, fmt.Sprintf("items[%d]", index))
	s = s.entry(fmt.Sprintf("item %q", label), "items", strconv.Itoa(index))
	it := &Item{Subject: r.newSubject(label), Optional: cfg.Optional}
	if cfg.Default != nil {
		it.Default = value.NewDouble(*cfg.Default)
	}
	withItem := s
	withItem.scope.HasItem = true
	it.Shape = withItem.shape(cfg.Shape)
	it.Shape.Type = cmp.Or(it.Shape.Type, series.Gauge)
	it.Shape.Buckets = cmp.Or(it.Shape.Buckets, &defaultBuckets)
	it.Shape.Monotonic = cmp.Or(it.Shape.Monotonic, new(true))
	it.MetricFrom = withItem.expression("metric_from", cfg.MetricFrom)
	if it.MetricFrom != nil && !slices.Contains(RowTypes, it.Shape.Type) {
		s.fault("metric_from", "applies only to the types gauge and total")
	}
	for i := range cfg.Overrides {
		at := withItem.within(fmt.Sprintf("overrides[%d].", i))
		it.Overrides = append(it.Overrides, at.override(&cfg.Overrides[i]))
	}
	if cfg.Flatten == "" {
		s.singleItem(r, it, cfg)
	} else {
		it.Where = withItem.condition("where", cfg.Where)
		s.flattenedItem(it, cfg)
	}
	s.seriesOptions(r, it, cfg)
	it.NeedsNoPayload = !r.readsPayload() && !it.readsPayload()
	return it
}

func (s site) singleItem(r *Rule, it *Item, cfg *config.Item) {
	if cfg.Shape.Name == "" && cfg.Shape.NameFrom == "" {
		s.fault("name", "an item needs name, name_from or flatten")
	}
	if cfg.Separator != nil || cfg.NameOnly {
		s.fault("separator and name_only", "apply only beside flatten")
	}
	if cfg.NumericText {
		s.fault("numeric_text", "applies only beside flatten; a single value is always read from text")
	}
	it.Where = s.condition("where", cfg.Where)
	it.Shape.Value = s.expression("value", cmp.Or(cfg.Shape.Value, config.Expression(it.Shape.Type.Default), r.defaultValue()))
}

// defaultValue is the value of an item that sets none, and whose type has none of its own.
func (r *Rule) defaultValue() config.Expression {
	switch {
	case r.WalksReadings && len(r.Loops) == 1:
		return r.Protocol.Value
	case len(r.Loops) > 0:
		return "element.value"
	}
	return "data"
}

func (s site) flattenedItem(it *Item, cfg *config.Item) {
	if cfg.Shape.Value != "" {
		s.fault("value", "cannot stand beside flatten; change a leaf's value in overrides")
	}
	if cfg.Default != nil {
		s.fault("default", "cannot stand beside flatten")
	}
	it.Flatten = &Flatten{
		Root:        s.expression("flatten", cfg.Flatten),
		Separator:   config.Or(cfg.Separator, "."),
		NameOnly:    cfg.NameOnly,
		NumericText: cfg.NumericText,
		KeepsText:   it.MayBe(func(t *series.Type) bool { return t.ReadsText }),
		NamesLeaves: it.Shape.Name.From != nil && it.Shape.Name.From.UsesItem(),
	}
}

// shape compiles all but the value, whose scope differs between an item and an override.
func (s site) shape(cfg config.Shape) Shape {
	var name *string
	if cfg.Name != "" {
		name = new(cfg.Name)
	}
	if len(cfg.Name) > MaxNameLength {
		s.fault("name", "is longer than %d bytes", MaxNameLength)
	}
	shape := Shape{
		Name:        s.text("name", name, cfg.NameFrom),
		Unit:        s.text("unit", (*string)(cfg.Unit), cfg.UnitFrom),
		Description: s.text("description", cfg.Description, cfg.DescriptionFrom),
		Attributes:  s.attributes("attributes", cfg.Attributes),
		Monotonic:   cfg.Monotonic,
	}
	if cfg.Type != "" {
		shape.Type = s.seriesType(cfg.Type)
	}
	if cfg.ValueType != "" {
		shape.AsInt = new(s.choice("value_type", cfg.ValueType, "double", "int") == "int")
	}
	if cfg.Buckets != nil {
		shape.Buckets = new(cfg.Buckets)
	}
	for i, bound := range cfg.Buckets {
		if math.IsNaN(bound) || math.IsInf(bound, 0) || i > 0 && bound <= cfg.Buckets[i-1] {
			s.fault("buckets", "must be finite and rising")
			break
		}
	}
	return shape
}

func (s site) text(key string, literal *string, from config.Expression) Text {
	if literal != nil && from != "" {
		s.fault(key+"_from", "cannot stand beside %s", key)
	}
	return Text{Literal: literal, From: s.expression(key+"_from", from)}
}

func (s site) override(cfg *config.Override) Override {
	o := Override{
		Where:           s.condition("where", cfg.Where),
		Shape:           s.shape(cfg.Shape),
		Drop:            cfg.Drop,
		ClearAttributes: cfg.ClearAttributes,
	}
	o.Shape.Value = s.expression("value", cfg.Shape.Value)
	for _, key := range cfg.RemoveAttributes {
		o.RemoveAttributes = append(o.RemoveAttributes, string(key))
	}
	if cfg.Log.Message == "" && cfg.Log.Level != "" {
		s.fault("log.message", "is required")
	}
	o.Note = s.expression("log.message", cfg.Log.Message)
	o.NoteLevel, _ = zapcore.ParseLevel(s.choice("log.level", cfg.Log.Level, "info", "debug", "warn", "error"))
	return o
}

// readsPayload reports whether the payload has a say in which series the rule gives. Its timestamp has none.
func (r *Rule) readsPayload() bool {
	attributes := slices.Concat(r.AttributesFrom, r.Attributes, r.Resource, r.ScopeAttributes)
	return len(r.Loops) > 0 || r.DecodeIsOptional || r.Where.UsesPayload() || slices.ContainsFunc(attributes, Attribute.readsPayload)
}

func (it *Item) readsPayload() bool {
	return it.Flatten != nil || it.Where.UsesPayload() || it.MetricFrom.UsesPayload() || it.Shape.readsPayload() ||
		slices.ContainsFunc(it.Overrides, Override.readsPayload)
}

func (o Override) readsPayload() bool {
	return o.Where.UsesPayload() || o.Note.UsesPayload() || o.Shape.readsPayload()
}

func (s *Shape) readsPayload() bool {
	return s.Value.UsesPayload() || s.Name.From.UsesPayload() || s.Unit.From.UsesPayload() || s.Description.From.UsesPayload() ||
		slices.ContainsFunc(s.Attributes, Attribute.readsPayload)
}

func (a Attribute) readsPayload() bool { return a.Value.UsesPayload() }
