package mqtt2otelreceiver

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol"
)

// discovered returns the catalogs of the protocols under the key discovery.
func (r *runningRules) discovered() []protocol.PointCatalog {
	var catalogs []protocol.PointCatalog
	for _, used := range r.program.Protocols {
		if used.IsStandalone {
			catalogs = append(catalogs, r.catalogs[used.Format].(protocol.PointCatalog))
		}
	}
	return catalogs
}

func (c *currentRules) unusableAnnouncements() []protocol.Problem {
	var problems []protocol.Problem
	for _, catalog := range c.Load().discovered() {
		problems = append(problems, catalog.Problems()...)
	}
	return problems
}

// narrower returns a function that gives the filters to use if the broker refuses #.
func (c *currentRules) narrower() func() []string {
	var lastRules *runningRules
	var lastAnnounced, planned []string
	return func() []string {
		running := c.Load()
		var announced []string
		for _, catalog := range running.discovered() {
			announced = append(announced, catalog.Filters()...)
		}
		if running != lastRules || !slices.Equal(announced, lastAnnounced) {
			lastRules = running
			lastAnnounced = announced
			planned = running.program.PlanNarrower(announced)
		}
		return planned
	}
}

// subscribesForDiscovery reports whether discovery is why the receiver asks for #.
func (c *Config) subscribesForDiscovery() bool {
	return len(c.Subscriptions) == 0 && (c.Rules.Discovery.HomeAssistant != nil || c.Rules.Discovery.Homie != nil)
}
