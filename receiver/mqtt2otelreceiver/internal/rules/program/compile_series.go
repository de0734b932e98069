package program

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// maxStates bounds the gauges that one reading of a state gives.
const maxStates = 256

func typeNames(chosen func(*series.Type) bool) (names []string) {
	for _, t := range series.Types {
		if chosen(t) {
			names = append(names, t.Name)
		}
	}
	return names
}

func (s site) seriesType(name string) *series.Type {
	names := typeNames(func(*series.Type) bool { return true })
	return series.Types[slices.Index(names, s.choice("type", name, names...))]
}

// seriesOptions reads the keys that only some series types take.
func (s site) seriesOptions(r *Rule, it *Item, cfg *config.Item) {
	it.Options = series.Options{
		ResetTolerance: cfg.ResetTolerance,
		WrapsAt:        cfg.WrapsAt,
		Timeout:        cfg.Timeout,
		Hold:           cfg.Hold,
		HoldInterval:   cmp.Or(cfg.HoldInterval, config.DefaultHoldInterval),
		FollowsUnit:    r.Protocol != nil || it.MetricFrom != nil,
		Scope:          r.File,
	}
	if r.IsStandalone() {
		// Its devices say for themselves when they are away.
		it.Options.Scope = "\x00" + r.Name
	}
	for _, t := range it.types() {
		it.Options.Hold = cmp.Or(it.Options.Hold, t.Hold)
	}
	s.checkTypeKeys(it, cfg)
	s.states(r, it, cfg)
	s.checkHold(it, cfg)
	if tolerance := config.Or(cfg.ResetTolerance, 0); tolerance < 0 || math.IsNaN(tolerance) {
		s.fault("reset_tolerance", "must not be negative")
	}
	switch {
	case cfg.WrapsAt < 0 || math.IsNaN(cfg.WrapsAt) || math.IsInf(cfg.WrapsAt, 0):
		s.fault("wraps_at", "must be a number above 0")
	case cfg.WrapsAt > 0 && !*it.Shape.Monotonic:
		s.fault("wraps_at", "cannot stand beside monotonic: false")
	}
}

func (s site) checkHold(it *Item, cfg *config.Item) {
	s.check(config.CheckDuration("hold", cfg.Hold))
	s.check(config.CheckDuration("hold_interval", cfg.HoldInterval))
	s.check(config.CheckDuration("timeout", cfg.Timeout))
	hold := it.Options.Hold
	if cfg.HoldInterval != 0 && hold == 0 {
		s.fault("hold_interval", "applies only beside hold")
	}
	if hold > 0 && cfg.Timeout >= hold {
		s.fault("timeout", "must be shorter than hold (%s), or the series would end before it turns 0", hold)
	}
	alwaysAccumulates := !it.MayBe(func(t *series.Type) bool { return !t.Accumulates })
	if s.program.Delta && cfg.Hold != 0 && alwaysAccumulates && !s.IsProfile {
		s.fault("hold", "cannot repeat a %s with temporality: delta", it.Shape.Type.Name)
	}
}

// checkTypeKeys checks that each key is taken by a type that the item may have, and that none of those misses a key.
func (s site) checkTypeKeys(it *Item, cfg *config.Item) {
	for _, key := range []struct {
		name  string
		isSet bool
	}{
		{"value", cfg.Shape.Value != ""},
		{"reset_tolerance", cfg.ResetTolerance != nil},
		{"monotonic", cfg.Shape.Monotonic != nil},
		{"buckets", cfg.Shape.Buckets != nil},
		{"wraps_at", cfg.WrapsAt != 0},
		{"states", len(cfg.States) > 0},
		{"timeout", cfg.Timeout != 0},
	} {
		takes := func(t *series.Type) bool { return slices.Contains(t.Keys, key.name) }
		requires := func(t *series.Type) bool { return slices.Contains(t.Required, key.name) }
		if key.isSet && !it.MayBe(takes) {
			s.fault(key.name, "applies only to the types %v", typeNames(takes))
		} else if !key.isSet && it.MayBe(requires) {
			s.fault(key.name, "is required for the type %s", strings.Join(typeNames(requires), " and "))
		}
	}
}

func (s site) states(r *Rule, it *Item, cfg *config.Item) {
	if len(cfg.States) == 0 {
		return
	}
	if len(cfg.States) > maxStates {
		s.fault("states", "may list at most %d", maxStates)
		return
	}
	for _, state := range cfg.States {
		text := strings.TrimSpace(string(state))
		if text == "" || slices.ContainsFunc(it.Options.States, func(other string) bool { return strings.EqualFold(text, other) }) {
			s.fault("states", "%q is empty, or listed twice; letter case does not count", state)
		}
		it.Options.States = append(it.Options.States, text)
	}
	attributes := slices.Concat(r.Attributes, it.Shape.Attributes)
	for _, o := range it.Overrides {
		attributes = append(attributes, o.Shape.Attributes...)
	}
	isStateKey := func(a Attribute) bool { return a.Key == series.StateKey }
	if slices.Contains(s.scope.Captures, series.StateKey) || slices.ContainsFunc(attributes, isStateKey) {
		s.fault("states", "the type sets the attribute %s, so no capture or other attribute may have that name", series.StateKey)
	}
}

// tickInterval returns how often the item's series need a tick, or 0 if they keep no state.
func (it *Item) tickInterval(idle time.Duration) time.Duration {
	o := &it.Options
	switch {
	case o.Hold > 0:
		return sooner(min(time.Second, idle, o.Hold, o.HoldInterval), o.Timeout)
	case it.MayBe(func(t *series.Type) bool { return !t.Stateless }):
		return min(time.Second, idle)
	}
	return 0
}

// unshareable says why replicas that each see a part of the messages would write wrong values for the item, if they would.
func (it *Item) unshareable(label string, delta bool) string {
	for _, t := range it.types() {
		switch {
		case t.Accumulates && !delta:
			return fmt.Sprintf("each replica would write its own sum to the %s %q, unless you set temporality: delta", t.Name, label)
		case !t.Accumulates && !t.Stateless:
			return fmt.Sprintf("the %s %q needs every message of its device, and each replica would see only some", t.Name, label)
		}
	}
	if it.Options.Hold > 0 {
		return fmt.Sprintf("each replica would repeat its own last value of %q, unless you remove hold", label)
	}
	return ""
}
