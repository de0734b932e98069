package diagnostics

import (
	"context"
	"slices"

	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
)

// Telemetry holds the receiver's self-metrics. Whatever their callbacks observe
// gets the attribute receiver, without which two receivers would write one series.
type Telemetry struct {
	*metadata.TelemetryBuilder
	settings receiver.Settings
	// ruleScopes each report a part of the rules and items.
	ruleScopes []*metadata.TelemetryBuilder
}

// NewTelemetry returns self-metrics that watch nothing yet.
func NewTelemetry(set receiver.Settings) (*Telemetry, error) {
	builder, err := newScope(set, 0)
	if err != nil {
		return nil, err
	}
	return &Telemetry{TelemetryBuilder: builder, settings: set}, nil
}

// Shutdown ends all callbacks.
func (t *Telemetry) Shutdown() {
	t.forgetRules()
	t.TelemetryBuilder.Shutdown()
}

func (t *Telemetry) forgetRules() {
	for _, scope := range t.ruleScopes {
		scope.Shutdown()
	}
	t.ruleScopes = nil
}

// newScope returns the metrics in one instrumentation scope. Each scope after the first has the attribute part.
func newScope(set receiver.Settings, part int) (*metadata.TelemetryBuilder, error) {
	set.MeterProvider = labeledProvider{
		MeterProvider: set.MeterProvider,
		label:         metric.WithAttributes(attribute.Stringer("receiver", set.ID)),
		part:          part,
	}
	return metadata.NewTelemetryBuilder(set.TelemetrySettings)
}

type labeledProvider struct {
	metric.MeterProvider
	label metric.ObserveOption
	part  int
}

func (p labeledProvider) Meter(name string, options ...metric.MeterOption) metric.Meter {
	if p.part > 0 {
		options = append(slices.Clip(options), metric.WithInstrumentationAttributes(attribute.Int("part", p.part)))
	}
	return labeledMeter{p.MeterProvider.Meter(name, options...), p.label}
}

type labeledMeter struct {
	metric.Meter
	label metric.ObserveOption
}

func (m labeledMeter) RegisterCallback(callback metric.Callback, instruments ...metric.Observable) (metric.Registration, error) {
	return m.Meter.RegisterCallback(func(ctx context.Context, observer metric.Observer) error {
		return callback(ctx, labeledObserver{observer, m.label})
	}, instruments...)
}

type labeledObserver struct {
	metric.Observer
	label metric.ObserveOption
}

func (o labeledObserver) ObserveInt64(instrument metric.Int64Observable, value int64, options ...metric.ObserveOption) {
	o.Observer.ObserveInt64(instrument, value, append(slices.Clip(options), o.label)...)
}
