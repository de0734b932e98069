package diagnostics

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
)

// RegisterMetrics has the engine's counters read whenever self-metrics are collected, which keeps that work off the hot path.
func RegisterMetrics(telemetry *metadata.TelemetryBuilder, e *engine.Engine) error {
	rules := e.Stats()
	eachItem := func(observe func(metric.Int64Observer, *engine.ItemStats, ...attribute.KeyValue)) metric.Int64Callback {
		return func(_ context.Context, o metric.Int64Observer) error {
			for _, rule := range rules {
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
			func(o metric.Int64Observer, item *engine.ItemStats, place ...attribute.KeyValue) {
				o.Observe(item.Gauges.BlockedTopics.Load(), metric.WithAttributes(place...))
			})),
		telemetry.RegisterReceiverMqtt2otelDeactivatedCallback(eachItem(
			func(o metric.Int64Observer, item *engine.ItemStats, place ...attribute.KeyValue) {
				o.Observe(item.Gauges.Deactivated.Load(), metric.WithAttributes(place...))
			})),
		telemetry.RegisterReceiverMqtt2otelSkippedCallback(func(_ context.Context, o metric.Int64Observer) error {
			for _, rule := range rules {
				observeSkips(o, rule)
			}
			return nil
		}),
		telemetry.RegisterReceiverMqtt2otelLastMessageTimeCallback(func(_ context.Context, o metric.Int64Observer) error {
			for _, rule := range rules {
				if nanos := rule.LastMessage.Load(); nanos != 0 {
					o.Observe(time.Unix(0, nanos).Unix(), metric.WithAttributes(attribute.String("rule", rule.Rule)))
				}
			}
			return nil
		}),
		telemetry.RegisterReceiverMqtt2otelSeriesCallback(Reading(e.Series)),
		telemetry.RegisterReceiverMqtt2otelOpenSpansCallback(Reading(e.OpenSpans)),
		telemetry.RegisterReceiverMqtt2otelSparkplugSequenceGapsCallback(Reading(e.SequenceGaps)),
	)
}

// Reading is the callback of a metric that has one series.
func Reading(read func() int64) metric.Int64Callback {
	return func(_ context.Context, o metric.Int64Observer) error {
		o.Observe(read())
		return nil
	}
}

func observeFailures(o metric.Int64Observer, item *engine.ItemStats, place ...attribute.KeyValue) {
	for cause := range item.Failures {
		if count := item.Failures[cause].Load(); count > 0 {
			o.Observe(count, metric.WithAttributes(append(place, attribute.Stringer("cause", engine.Cause(cause)))...))
		}
	}
}

func observeSkips(o metric.Int64Observer, rule *engine.RuleStats) {
	for reason := range rule.Skipped {
		if count := rule.Skipped[reason].Load(); count > 0 {
			o.Observe(count, metric.WithAttributes(attribute.String("rule", rule.Rule), attribute.Stringer("reason", engine.Reason(reason))))
		}
	}
}
