package diagnostics

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

const (
	// maxSeries is how many series the SDK keeps of one metric in one scope. It merges all others into one, without their attributes.
	maxSeries = 2000 - 1
	// subjectsPerScope keeps every metric within maxSeries, even if each subject has every cause and each rule every reason.
	subjectsPerScope = maxSeries / max(int(outcome.CauseCount), int(outcome.ReasonCount))
)

// WatchState has the sizes of the state read whenever self-metrics are collected.
func (t *Telemetry) WatchState(known *state.State) error {
	return errors.Join(
		t.RegisterReceiverMqtt2otelSeriesCallback(Reading(known.Series.Len)),
		t.RegisterReceiverMqtt2otelOpenSpansCallback(Reading(known.Spans.Len)),
	)
}

// Reading is the callback of a metric that has one series.
func Reading(read func() int64) metric.Int64Callback {
	return func(_ context.Context, o metric.Int64Observer) error {
		o.Observe(read())
		return nil
	}
}

// WatchRules has the rules' counters read whenever self-metrics are collected, which keeps that work off the hot path.
// The rules take the place of those of an earlier call. A large config is spread over several scopes, so that no series is lost.
func (t *Telemetry) WatchRules(rules []*state.RuleStats) error {
	t.forgetRules()
	var subjects []subjectStats
	for _, rule := range rules {
		for _, item := range rule.Items {
			subjects = append(subjects, subjectStats{rule: rule, item: item})
		}
	}
	for part := range slices.Chunk(subjects, subjectsPerScope) {
		scope, err := newScope(t.settings, len(t.ruleScopes))
		if err != nil {
			return err
		}
		t.ruleScopes = append(t.ruleScopes, scope)
		err = watchSubjects(scope, part)
		if err != nil {
			return err
		}
	}
	return nil
}

// subjectStats are the counters of an item or, if its label is empty, of the rule itself.
type subjectStats struct {
	rule *state.RuleStats
	item *state.ItemStats
}

func watchSubjects(scope *metadata.TelemetryBuilder, subjects []subjectStats) error {
	each := func(observe func(subjectStats, metric.Int64Observer)) metric.Int64Callback {
		return func(_ context.Context, o metric.Int64Observer) error {
			for _, s := range subjects {
				observe(s, o)
			}
			return nil
		}
	}
	return errors.Join(
		scope.RegisterReceiverMqtt2otelFailuresCallback(each(subjectStats.observeFailures)),
		scope.RegisterReceiverMqtt2otelBlockedTopicsCallback(each(subjectStats.observeBlockedTopics)),
		scope.RegisterReceiverMqtt2otelDeactivatedCallback(each(subjectStats.observeDeactivated)),
		scope.RegisterReceiverMqtt2otelSkippedCallback(each(subjectStats.observeSkips)),
		scope.RegisterReceiverMqtt2otelLastMessageTimeCallback(each(subjectStats.observeLastMessage)),
	)
}

func (s subjectStats) ruleAttribute() attribute.KeyValue {
	return attribute.String("rule", s.rule.Rule)
}

func (s subjectStats) itemAttribute() attribute.KeyValue {
	return attribute.String("item", s.item.Label)
}

func (s subjectStats) observeBlockedTopics(o metric.Int64Observer) {
	o.Observe(s.item.Gauges.BlockedTopics.Load(), metric.WithAttributes(s.ruleAttribute(), s.itemAttribute()))
}

func (s subjectStats) observeDeactivated(o metric.Int64Observer) {
	o.Observe(s.item.Gauges.Deactivated.Load(), metric.WithAttributes(s.ruleAttribute(), s.itemAttribute()))
}

func (s subjectStats) observeFailures(o metric.Int64Observer) {
	for cause := range s.item.Failures {
		count := s.item.Failures[cause].Load()
		if count > 0 {
			o.Observe(count, metric.WithAttributes(s.ruleAttribute(), s.itemAttribute(), attribute.Stringer("cause", outcome.Cause(cause))))
		}
	}
}

func (s subjectStats) observeSkips(o metric.Int64Observer) {
	if s.item.Label != "" {
		return
	}
	for reason := range s.rule.Skipped {
		count := s.rule.Skipped[reason].Load()
		if count > 0 {
			o.Observe(count, metric.WithAttributes(s.ruleAttribute(), attribute.Stringer("reason", outcome.Reason(reason))))
		}
	}
}

func (s subjectStats) observeLastMessage(o metric.Int64Observer) {
	nanos := s.rule.LastMessage.Load()
	if s.item.Label == "" && nanos != 0 {
		o.Observe(time.Unix(0, nanos).Unix(), metric.WithAttributes(s.ruleAttribute()))
	}
}
