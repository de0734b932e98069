package engine

import (
	"time"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// sparkplugHold is how long a value, or the 0 of sparkplug.online, is repeated for a node that is not online.
const sparkplugHold = 24 * time.Hour

// onlineGauge makes sparkplug.online. A nil one makes nothing.
type onlineGauge struct {
	store   *series.Store
	explain func(Step)
	// stats are those of the rule that counts what the store has no room for.
	stats   *RuleStats
	metric  output.Metric
	options series.Options
	arrival *series.Arrival
}

func newOnlineGauge(e *Engine, r *rule) *onlineGauge {
	return &onlineGauge{
		store: e.store, explain: e.settings.Explain, stats: r.stats, arrival: &e.run.arrival,
		metric: output.Metric{
			Origin: unique.Make(output.Source{ScopeName: metadata.ScopeName}), Name: "sparkplug.online",
			Description: "1 from the birth of a Sparkplug node or device, and 0 from its death",
		},
		options: series.Options{
			Hold: sparkplugHold, HoldInterval: defaultHoldInterval,
			Share: e.store.NewShare(func() { r.stats.Skipped[SkipSeriesLimit].Add(1) }),
		},
	}
}

func (g *onlineGauge) owns(h series.Held) bool { return g != nil && h.Options == &g.options }

// set records a value for the source that the store is working on.
func (g *onlineGauge) set(e sparkplug.Entity, online float64, deferred bool) {
	if g == nil {
		return
	}
	reading := series.Reading{
		Metric: g.metric, Type: series.Gauge, Options: &g.options, Deferred: deferred,
		Attributes: putEntity(nil, e, func(int) bool { return false }), Value: value.NewDouble(online), Time: g.arrival.Time,
	}
	err := g.store.Record(&reading)
	g.store.Finish()
	if err != nil {
		g.stats.Skipped[SkipSeriesLimit].Add(1)
	} else if g.explain != nil && !deferred {
		g.explain(Step{Gave: 1, Signal: g.stats.Signal, Reading: &reading})
	}
}
