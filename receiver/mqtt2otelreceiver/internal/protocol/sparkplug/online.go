package sparkplug

import (
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// onlineGauge makes the readings of sparkplug.online.
type onlineGauge struct {
	metric  telemetry.Metric
	options series.Options
}

func newOnlineGauge() onlineGauge {
	return onlineGauge{
		metric: telemetry.Metric{
			Origin:      unique.Make(telemetry.Source{ScopeName: metadata.ScopeName}),
			Name:        "sparkplug.online",
			Description: "1 from the birth of a Sparkplug node or device, and 0 from its death",
		},
		options: series.Options{ID: series.ItemID{Item: "sparkplug.online"}, Hold: offlineHold, HoldInterval: config.DefaultHoldInterval},
	}
}

func (g *onlineGauge) owns(h series.Held) bool { return h.Options == &g.options }

func (g *onlineGauge) reading(e Entity, online float64) *series.Reading {
	var attributes attribute.Set
	for _, a := range appendAttributes(nil, e) {
		attributes = attributes.Put(a.Key, value.NewValidText(a.Value))
	}
	return &series.Reading{
		Metric:     g.metric,
		Type:       series.Gauge,
		Options:    &g.options,
		Attributes: attributes,
		Value:      value.NewDouble(online),
	}
}
