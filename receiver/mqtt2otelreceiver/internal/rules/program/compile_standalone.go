package program

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
)

// standaloneRule returns the rule that a protocol acts as, or false if it is not on.
func standaloneRule(p protocol.Protocol, cfg *config.Rules) (config.MetricRule, bool) {
	standalone, isStandalone := p.(protocol.Standalone)
	if !isStandalone {
		return config.MetricRule{}, false
	}
	keys := standalone.Keys(cfg)
	if keys == nil {
		return config.MetricRule{}, false
	}
	defaults := p.Defaults()
	item := defaults.Item
	item.Overrides = keys.Overrides
	return config.MetricRule{
		Rule: config.Rule{
			Name: defaults.Format,
			// An announcement may name any topic.
			Topics:         config.List[config.Topic]{{Filter: "#"}},
			Where:          keys.Where,
			Attributes:     keys.Attributes,
			AttributesFrom: keys.AttributesFrom,
			ErrorHandling:  keys.ErrorHandling,
		},
		Items: []config.Item{item},
	}, true
}

// addProtocols notes those that rules may read, and adds the rules that some act as to the config.
func (c *compiler) addProtocols() {
	for _, p := range c.settings.Protocols {
		_, isStandalone := p.(protocol.Standalone)
		used := &Protocol{Defaults: p.Defaults(), IsStandalone: isStandalone}
		c.protocols = append(c.protocols, used)
		if rule, isOn := standaloneRule(p, c.config); isOn {
			used.isOn = true
			c.config.Metrics = append(slices.Clip(c.config.Metrics), rule)
		}
	}
}
