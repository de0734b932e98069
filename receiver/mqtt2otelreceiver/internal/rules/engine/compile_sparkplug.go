package engine

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	sparkplugFormat = "sparkplug_b"
	// What a Sparkplug rule walks and reads unless it says otherwise.
	sparkplugMetrics config.Expression = `data["metrics"]`
	sparkplugValue   config.Expression = `element.value["value"]`
)

// sparkplugItem is held because nodes report only changes.
var sparkplugItem = config.Item{
	Shape: config.Shape{NameFrom: `element.value["name"]`, UnitFrom: `element.value["unit"]`}, Hold: sparkplugHold,
}

// sparkplugDefaults fills in what a Sparkplug rule leaves out, and returns the policy that its own keys change.
func (s site) sparkplugDefaults(r *rule, cfg *config.Rule) config.Policy {
	r.network, r.unshareable = s.network, "the broker would give a node's births to one replica and its data to another"
	r.reservedKeys = slices.Clone(r.reservedKeys)
	for _, at := range entityLevels {
		r.reservedKeys = append(r.reservedKeys, at.key)
	}
	if cfg.ForEach == "" {
		cfg.ForEach, r.hasDefaultLoop = sparkplugMetrics, true
		if cfg.Timestamp.Value == "" {
			cfg.Timestamp.Value, cfg.Timestamp.Unit = `element.value["timestamp"]`, cmp.Or(cfg.Timestamp.Unit, "ms")
		}
	}
	r.walksMetrics = config.Expression(strings.Join(strings.Fields(string(cfg.ForEach)), "")) == sparkplugMetrics
	// One bad node has enough topics to deactivate a rule for all.
	policy := config.DefaultPolicy()
	policy.DeactivateRules, policy.DeactivateItems = false, false
	return s.config.ErrorHandling.Over(policy)
}

func (n *network) document(_ *message.Message, budget *value.Budget) (value.Value, error) {
	return n.tracker.Document(budget)
}

// connectNetwork starts to track nodes if any Sparkplug rule has a pipeline.
func (s site) connectNetwork() {
	e, n, cfg := s.engine, s.network, s.config
	var wanted []string
	for i, route := range slices.Backward(e.routes) {
		if route.rule.network != nil {
			wanted, n.consumer, n.first = append(wanted, route.pattern.Filter), i, route.rule
		}
	}
	if wanted == nil {
		return
	}
	if cfg.Limits.SparkplugMemory <= 0 {
		s.fault("limits.sparkplug_memory", "must be above 0")
	}
	s.check(config.CheckDuration("sparkplug.rebirth_interval", cfg.Sparkplug.RebirthInterval))
	if cfg.Sparkplug.RequestRebirth && cfg.Sparkplug.RebirthInterval == 0 {
		s.fault("sparkplug.rebirth_interval", "must be above 0")
	}
	slices.Reverse(wanted)
	e.network, e.birthFilters = n, sparkplug.Filters(wanted)
	n.run, n.store, n.seed = &e.run, e.store, maphash.MakeSeed()
	n.tracker = sparkplug.NewTracker(sparkplug.Settings{
		Memory: cfg.Limits.SparkplugMemory, MaxSize: cfg.Limits.PayloadSize, MaxDepth: cfg.Limits.PayloadDepth,
		Rebirth: cfg.Sparkplug, Wanted: wanted, Subscribed: s.subscribedTo(wanted), Effects: n,
	})
	if i := slices.IndexFunc(e.rules, func(r *rule) bool { return r.network != nil && r.stats.Signal == pipeline.SignalMetrics }); i >= 0 {
		n.online, e.tickInterval = newOnlineGauge(e, e.rules[i]), sooner(e.tickInterval, time.Second)
	}
}

// subscribedTo returns the filters of the receiver, and checks that they bring the births of all that they bring of wanted.
func (s site) subscribedTo(wanted []string) []string {
	subscribed := s.engine.settings.Subscriptions
	if len(subscribed) == 0 {
		return s.engine.Subscriptions()
	}
	var brought []string
	for _, filter := range wanted {
		for _, subscription := range subscribed {
			if both, ok := topic.Intersect(filter, subscription); ok {
				brought = append(brought, both)
			}
		}
	}
	if missing := sparkplug.Missing(brought, subscribed); len(missing) > 0 {
		s.fault("subscriptions", "a Sparkplug rule needs the births and deaths of its nodes; add %s", strings.Join(missing, ", "))
	}
	return subscribed
}
