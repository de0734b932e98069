package program

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
)

// protocolOf returns nil for a rule that reads no protocol.
func (c *compiler) protocolOf(cfg *config.Rule) *Protocol {
	for _, p := range c.protocols {
		if p.isOn && p.Format == cfg.Name || !p.IsStandalone && p.Format == cfg.Decode.Format {
			return p
		}
	}
	return nil
}

// protocolDefaults fills in what a rule of a protocol leaves out, and returns the policy that the rule's own keys change.
func (s site) protocolDefaults(r *Rule, cfg *config.Rule) config.Policy {
	defaults := &r.Protocol.Defaults
	r.unshareable = defaults.Unshareable
	r.ReservedKeys = slices.Concat(r.ReservedKeys, defaults.Attributes)
	if r.Signal == pipeline.SignalMetrics {
		// The catalog may hold values of its own.
		r.tickInterval = time.Second
	}
	if !cfg.HasLoops() {
		cfg.ForEach = config.List[config.Expression]{defaults.ForEach}
		if cfg.Timestamp.Value == "" {
			cfg.Timestamp.Value = defaults.Timestamp.Value
			cfg.Timestamp.Unit = cmp.Or(cfg.Timestamp.Unit, defaults.Timestamp.Unit)
		}
	}
	withoutSpaces := strings.Join(strings.Fields(string(cfg.ForEach[0])), "")
	r.WalksReadings = withoutSpaces == string(defaults.ForEach)

	// One bad device has enough topics to deactivate the rule for all.
	policy := config.DefaultPolicy()
	policy.DeactivateRules = false
	policy.DeactivateItems = false
	return s.config.ErrorHandling.Over(policy)
}

// planProtocols sets up each protocol that a rule with a pipeline reads.
func (c *compiler) planProtocols() {
	p := c.program
	for i, used := range c.protocols {
		var wanted []string
		for at, route := range p.Routes {
			if p.Rules[route.Rule].Protocol != used {
				continue
			}
			if wanted == nil {
				used.Route = at
			}
			wanted = append(wanted, route.Pattern.Filter)
		}
		if wanted == nil {
			continue
		}
		plan, err := c.settings.Protocols[i].Plan(protocol.PlanSettings{
			Config:        c.config,
			Wanted:        wanted,
			RuleFilters:   p.ruleFilters(),
			Subscriptions: c.settings.Subscriptions,
		})
		used.Plan = plan
		p.TickInterval = sooner(p.TickInterval, plan.TickInterval())
		c.errs = append(c.errs, err)
		p.Protocols = append(p.Protocols, used)
	}
}
