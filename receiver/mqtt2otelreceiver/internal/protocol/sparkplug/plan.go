package sparkplug

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// Format is the decode.format of Sparkplug rules.
const Format = "sparkplug_b"

// offlineHold is how long a value, or the 0 of sparkplug.online, is repeated for a node that is not online.
const offlineHold = 24 * time.Hour

// Protocol implements protocol.Protocol.
type Protocol struct{}

// Defaults holds each value, because nodes report only changes.
func (Protocol) Defaults() protocol.Defaults {
	return protocol.Defaults{
		Format:    Format,
		ForEach:   `data["metrics"]`,
		Value:     `element.value["value"]`,
		Timestamp: config.Timestamp{Value: `element.value["timestamp"]`, Unit: "ms"},
		Item: config.Item{
			Shape: config.Shape{NameFrom: `element.value["name"]`, UnitFrom: `element.value["unit"]`},
			Hold:  offlineHold,
		},
		Attributes:  []string{groupKey, nodeKey, deviceKey},
		Unshareable: "the broker would give a node's births to one replica and its data to another",
		ShardBy:     appendAttributes(nil, Entity{}),
	}
}

// Plan implements protocol.Protocol.
func (Protocol) Plan(set protocol.PlanSettings) (protocol.Plan, error) {
	limits := set.Config.Limits
	p := &plan{
		birthFilters: Filters(set.Wanted),
		tracking: Settings{
			Memory:     limits.SparkplugMemory,
			MaxSize:    limits.PayloadSize,
			MaxDepth:   limits.PayloadDepth,
			Rebirth:    set.Config.Sparkplug,
			Wanted:     set.Wanted,
			Subscribed: set.Subscriptions,
		},
	}
	if len(set.Subscriptions) == 0 {
		p.tracking.Subscribed = slices.Concat(set.RuleFilters, p.birthFilters)
		p.certificateFilters = certificateFilters(set.Wanted)
	}
	return p, errors.Join(checkKeys(set.Config), checkSubscriptions(set.Wanted, set.Subscriptions))
}

func checkKeys(cfg *config.Rules) error {
	errs := []error{config.CheckDuration("sparkplug.rebirth_interval", cfg.Sparkplug.RebirthInterval)}
	if cfg.Limits.SparkplugMemory <= 0 {
		errs = append(errs, errors.New("limits.sparkplug_memory: must be above 0"))
	}
	if cfg.Sparkplug.RequestRebirth && cfg.Sparkplug.RebirthInterval == 0 {
		errs = append(errs, errors.New("sparkplug.rebirth_interval: must be above 0"))
	}
	return errors.Join(errs...)
}

// checkSubscriptions makes sure that they bring the births and deaths of every wanted node whose data they bring.
func checkSubscriptions(wanted, subscriptions []string) error {
	var brought []string
	for _, filter := range wanted {
		for _, subscription := range subscriptions {
			if both, ok := topic.Intersect(filter, subscription); ok {
				brought = append(brought, both)
			}
		}
	}
	missing := Missing(brought, subscriptions)
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("subscriptions: a Sparkplug rule needs the births and deaths of its nodes; add %s", strings.Join(missing, ", "))
}

// plan implements protocol.Plan.
type plan struct {
	birthFilters, certificateFilters []string
	tracking                         Settings
}

func (p *plan) Subscriptions() []string { return p.birthFilters }

func (p *plan) OptionalSubscriptions() []string { return p.certificateFilters }

func (p *plan) TickInterval() time.Duration {
	if p.tracking.Rebirth.RequestRebirth {
		return requestCheckInterval
	}
	return 0
}

func (*plan) Observes(name string) bool {
	_, ok := ParseTopic(name)
	return ok
}

func (*plan) Announces(name string) bool {
	parsed, ok := ParseTopic(name)
	return ok && parsed.replacesTable()
}

// ShardKey keeps a node together with its devices, since they share its births and its sequence numbers.
func (*plan) ShardKey(name string) shard.Key {
	parsed, ok := ParseTopic(name)
	if !ok {
		return shard.Whole
	}
	return shardKey(parsed.Entity())
}

func shardKey(e Entity) shard.Key { return shard.Whole.With(e.Group).With(e.Node) }

func (p *plan) NewCatalog() protocol.Catalog { return newCatalog(p.tracking) }
