package diagnostics

import (
	"context"
	"slices"

	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
)

// NewTelemetry returns the receiver's self-metrics. Whatever their callbacks observe
// gets the attribute receiver, without which two receivers would write one series.
func NewTelemetry(set receiver.Settings) (*metadata.TelemetryBuilder, error) {
	set.MeterProvider = labeledProvider{set.MeterProvider, metric.WithAttributes(attribute.Stringer("receiver", set.ID))}
	return metadata.NewTelemetryBuilder(set.TelemetrySettings)
}

type labeledProvider struct {
	metric.MeterProvider
	label metric.ObserveOption
}

func (p labeledProvider) Meter(name string, options ...metric.MeterOption) metric.Meter {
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
