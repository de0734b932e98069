package diagnostics

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

// RegisterMetrics has the rules' counters read whenever self-metrics are collected, which keeps that work off the hot path.
func RegisterMetrics(telemetry *metadata.TelemetryBuilder, rules func() []*state.RuleStats, known *state.State) error {
	gaps := func() int64 { return 0 }
	if plant, ok := known.Catalogs[sparkplug.Format].(*sparkplug.Catalog); ok {
		gaps = plant.SequenceGaps
	}
	eachItem := func(observe func(metric.Int64Observer, *state.ItemStats, ...attribute.KeyValue)) metric.Int64Callback {
		return func(_ context.Context, o metric.Int64Observer) error {
			for _, rule := range rules() {
				for _, item := range rule.Items {
					observe(o, item, attribute.String("rule", rule.Rule), attribute.String("item", item.Label))
				}
			}
			return nil
		}
	}
	return errors.Join(
		telemetry.RegisterReceiverMqtt2otelFailuresCallback(eachItem(observeFailures)),
		telemetry.RegisterReceiverMqtt2otelBlockedTopicsCallback(eachItem(
			func(o metric.Int64Observer, item *state.ItemStats, place ...attribute.KeyValue) {
				o.Observe(item.Gauges.BlockedTopics.Load(), metric.WithAttributes(place...))
			})),
		telemetry.RegisterReceiverMqtt2otelDeactivatedCallback(eachItem(
			func(o metric.Int64Observer, item *state.ItemStats, place ...attribute.KeyValue) {
				o.Observe(item.Gauges.Deactivated.Load(), metric.WithAttributes(place...))
			})),
		telemetry.RegisterReceiverMqtt2otelSkippedCallback(func(_ context.Context, o metric.Int64Observer) error {
			for _, rule := range rules() {
				observeSkips(o, rule)
			}
			return nil
		}),
		telemetry.RegisterReceiverMqtt2otelLastMessageTimeCallback(func(_ context.Context, o metric.Int64Observer) error {
			for _, rule := range rules() {
				if nanos := rule.LastMessage.Load(); nanos != 0 {
					o.Observe(time.Unix(0, nanos).Unix(), metric.WithAttributes(attribute.String("rule", rule.Rule)))
				}
			}
			return nil
		}),
		telemetry.RegisterReceiverMqtt2otelSeriesCallback(Reading(known.Series.Len)),
		telemetry.RegisterReceiverMqtt2otelOpenSpansCallback(Reading(known.Spans.Len)),
		telemetry.RegisterReceiverMqtt2otelSparkplugSequenceGapsCallback(Reading(gaps)),
	)
}

// Reading is the callback of a metric that has one series.
func Reading(read func() int64) metric.Int64Callback {
	return func(_ context.Context, o metric.Int64Observer) error {
		o.Observe(read())
		return nil
	}
}

func observeFailures(o metric.Int64Observer, item *state.ItemStats, place ...attribute.KeyValue) {
	for cause := range item.Failures {
		if count := item.Failures[cause].Load(); count > 0 {
			o.Observe(count, metric.WithAttributes(append(place, attribute.Stringer("cause", outcome.Cause(cause)))...))
		}
	}
}

func observeSkips(o metric.Int64Observer, rule *state.RuleStats) {
	for reason := range rule.Skipped {
		if count := rule.Skipped[reason].Load(); count > 0 {
			o.Observe(count, metric.WithAttributes(attribute.String("rule", rule.Rule), attribute.Stringer("reason", outcome.Reason(reason))))
		}
	}
}
