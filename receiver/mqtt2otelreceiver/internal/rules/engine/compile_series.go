package engine

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

const (
	defaultHoldInterval = 30 * time.Second
	// maxStates bounds the gauges that one reading of a state gives.
	maxStates = 256
)

func typeNames(chosen func(*series.Type) bool) (names []string) {
	for _, t := range series.Types {
		if chosen(t) {
			names = append(names, t.Name)
		}
	}
	return names
}

func (s itemSite) seriesType(name string) *series.Type {
	names := typeNames(func(*series.Type) bool { return true })
	return series.Types[slices.Index(names, s.choice("type", name, names...))]
}

// seriesOptions reads the keys that only some series types take.
func (s itemSite) seriesOptions(r *rule, it *item, cfg *config.Item) {
	o := &it.options
	*o = series.Options{
		ResetTolerance: cfg.ResetTolerance, WrapsAt: cfg.WrapsAt, Timeout: cfg.Timeout,
		Hold: cfg.Hold, HoldInterval: cmp.Or(cfg.HoldInterval, defaultHoldInterval),
	}
	for _, t := range it.types() {
		o.Hold = cmp.Or(o.Hold, t.Hold)
	}
	s.typeKeys(it, cfg)
	s.states(r, it, cfg)
	s.check(config.CheckDuration("hold", cfg.Hold))
	s.check(config.CheckDuration("hold_interval", cfg.HoldInterval))
	s.check(config.CheckDuration("timeout", cfg.Timeout))
	if cfg.HoldInterval != 0 && o.Hold == 0 {
		s.fault("hold_interval", "applies only beside hold")
	}
	if o.Timeout > 0 && o.Timeout >= o.Hold && o.Hold > 0 {
		s.fault("timeout", "must be shorter than hold (%s), or the series would end before it turns 0", o.Hold)
	}
	// An item that may also be a gauge or a total could always have hold.
	if s.isDelta && cfg.Hold != 0 && !it.mayBe(func(t *series.Type) bool { return !t.Accumulates }) {
		s.fault("hold", "cannot repeat a %s with temporality: delta", it.template.Type.Name)
	}
	if cfg.ResetTolerance < 0 {
		s.fault("reset_tolerance", "must not be negative")
	}
	switch {
	case cfg.WrapsAt < 0 || math.IsNaN(cfg.WrapsAt) || math.IsInf(cfg.WrapsAt, 0):
		s.fault("wraps_at", "must be a number above 0")
	case cfg.WrapsAt > 0 && !it.template.Metric.Monotonic:
		s.fault("wraps_at", "cannot stand beside monotonic: false")
	}
}

// typeKeys checks that each key is taken by a type that the item may have, and that none of those misses a key.
func (s itemSite) typeKeys(it *item, cfg *config.Item) {
	for _, key := range []struct {
		name  string
		isSet bool
	}{
		{"value", cfg.Shape.Value != ""},
		{"reset_tolerance", cfg.ResetTolerance != 0},
		{"monotonic", cfg.Shape.Monotonic != nil},
		{"buckets", cfg.Shape.Buckets != nil},
		{"wraps_at", cfg.WrapsAt != 0},
		{"states", len(cfg.States) > 0},
		{"timeout", cfg.Timeout != 0},
	} {
		takes := func(t *series.Type) bool { return slices.Contains(t.Keys, key.name) }
		requires := func(t *series.Type) bool { return slices.Contains(t.Required, key.name) }
		if key.isSet && !it.mayBe(takes) {
			s.fault(key.name, "applies only to the types %v", typeNames(takes))
		} else if !key.isSet && it.mayBe(requires) {
			s.fault(key.name, "is required for the type %s", strings.Join(typeNames(requires), " and "))
		}
	}
}

func (s itemSite) states(r *rule, it *item, cfg *config.Item) {
	if len(cfg.States) == 0 {
		return
	}
	if len(cfg.States) > maxStates {
		s.fault("states", "may list at most %d", maxStates)
		return
	}
	for _, state := range cfg.States {
		text := strings.TrimSpace(string(state))
		if text == "" || slices.ContainsFunc(it.options.States, func(other string) bool { return strings.EqualFold(text, other) }) {
			s.fault("states", "%q is empty, or listed twice; letter case does not count", state)
		}
		it.options.States = append(it.options.States, text)
	}
	sources := slices.Concat(r.attributes, it.shape.attributes)
	for _, o := range it.overrides {
		sources = append(sources, o.shape.attributes...)
	}
	if slices.Contains(s.scope.Captures, series.StateKey) || slices.ContainsFunc(sources, func(a attributeSource) bool { return a.key == series.StateKey }) {
		s.fault("states", "the type sets the attribute %s, so no capture or other attribute may have that name", series.StateKey)
	}
}

// types lists the item's own type, and those of its overrides.
func (it *item) types() []*series.Type {
	types := []*series.Type{it.template.Type}
	for _, o := range it.overrides {
		if o.shape.typ != nil {
			types = append(types, o.shape.typ)
		}
	}
	return types
}

func (it *item) mayBe(chosen func(*series.Type) bool) bool {
	return slices.ContainsFunc(it.types(), chosen)
}

// tickInterval returns how often the item's series need a tick, or 0 if they keep no state.
func (it *item) tickInterval(idle time.Duration) time.Duration {
	o := &it.options
	switch {
	case o.Hold > 0:
		return sooner(min(time.Second, idle, o.Hold, o.HoldInterval), o.Timeout)
	case it.mayBe(func(t *series.Type) bool { return !t.Stateless }):
		return min(time.Second, idle)
	}
	return 0
}
