// Package diagnostics tells operators how the rules fare: in log lines, the component status and self-metrics.
package diagnostics

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

const (
	// maxPropertiesShown bounds the user properties in a line.
	maxPropertiesShown = 16
	// maxLeafLines bounds the deactivations of one item's leaves that bypass the rate limit,
	// because messages can name any number of leaves.
	maxLeafLines = 20
	// maxNamed bounds the deactivated rules and items that the component status names.
	maxNamed = 20
	// howToSeeMore stands in for the payload.
	howToSeeMore = "run the message through mqtt2otel try, or set error_handling.log_message_details: true"
)

var dropTexts = map[outcome.Reason]string{
	outcome.SkipSeriesLimit: "A new series was dropped; raise limits.series, or look for an attribute that takes too many values",
	outcome.SkipTooCostly:   "A message was skipped, because its topic keeps sending small messages that take much work and give little",
}

// Observer implements worker.Observer.
type Observer struct {
	logger *zap.Logger
	limit  *safelog.Limiter
	flaps  flaps
	status func(error)
	// deactivated holds what the status names.
	deactivated map[*blocking.Gauges]string
	// withLeaves holds those among them of which a leaf was deactivated.
	withLeaves map[*blocking.Gauges]bool
}

// NewObserver returns an observer that logs through limit. It calls status with
// an error while something is deactivated, and with nil once nothing is.
func NewObserver(logger *zap.Logger, limit *safelog.Limiter, status func(error)) *Observer {
	// The Collector adds a stack trace to errors, which says nothing about a bad message.
	logger = logger.WithOptions(zap.AddStacktrace(zapcore.DPanicLevel))
	return &Observer{
		logger: logger, limit: limit, flaps: flaps{}, status: status,
		deactivated: map[*blocking.Gauges]string{}, withLeaves: map[*blocking.Gauges]bool{},
	}
}

// Settled implements worker.Observer.
func (o *Observer) Settled(place worker.Place, verdict worker.Verdict) {
	if o.flaps.allow(place, verdict.Change) {
		o.log(place, verdict)
	}
	if verdict.Change == blocking.Deactivated {
		o.deactivated[verdict.Gauges] = describe(place)
		if place.Leaf != "" {
			o.withLeaves[verdict.Gauges] = true
		}
		o.reportStatus()
	}
	o.forgetIfActive(verdict.Gauges)
	// A full table also ends the deactivation of a leaf, with no verdict of its own.
	for gauges := range o.withLeaves {
		o.forgetIfActive(gauges)
	}
}

// Review brings the status up to date after blocks were lifted with no message.
func (o *Observer) Review() {
	for gauges := range o.deactivated {
		o.forgetIfActive(gauges)
	}
}

func (o *Observer) forgetIfActive(gauges *blocking.Gauges) {
	if gauges.Deactivated.Load() == 0 && o.deactivated[gauges] != "" {
		delete(o.deactivated, gauges)
		delete(o.withLeaves, gauges)
		o.reportStatus()
	}
}

func (o *Observer) log(place worker.Place, verdict worker.Verdict) {
	now := place.Message.Received
	who := "Item"
	if place.Item == "" {
		who = "Rule"
	}
	switch verdict.Change {
	case blocking.Unchanged, blocking.RetryFailed:
		if o.limit.AllowAbout(subject(place, verdict.Failure.Cause.String()), now) {
			o.logger.Warn(who+" failed", verdictFields(place, verdict)...)
		}
	case blocking.Blocked:
		if o.limit.AllowBlock(now) {
			o.logger.Warn(who+" is blocked for this topic "+until(place), verdictFields(place, verdict)...)
		}
	case blocking.Deactivated:
		if verdict.Gauges.Deactivated.Load() <= maxLeafLines || o.limit.Allow(now) {
			o.logger.Error(who+" is deactivated for all topics "+until(place), verdictFields(place, verdict)...)
		}
	case blocking.Unblocked:
		if o.limit.Allow(now) {
			o.logger.Info(who+" works again on this topic", verdictFields(place, verdict)...)
		}
	case blocking.Reactivated:
		if place.Leaf == "" || o.limit.Allow(now) {
			o.logger.Info(who+" works again, and is no longer deactivated", verdictFields(place, verdict)...)
		}
	}
}

// Noted implements worker.Observer.
func (o *Observer) Noted(place worker.Place, level zapcore.Level, text string) {
	if o.logger.Core().Enabled(level) && o.limit.Allow(place.Message.Received) {
		fields := placeFields(place)
		if place.Policy.LogMessageDetails {
			fields = append(fields, zap.String("message", safelog.Text(text)))
		}
		o.logger.Log(level, "An override applied", fields...)
	}
}

// Dropped implements worker.Observer.
func (o *Observer) Dropped(place worker.Place, reason outcome.Reason) {
	if o.limit.AllowAbout(subject(place, reason.String()), place.Message.Received) {
		o.logger.Warn(dropTexts[reason], placeFields(place)...)
	}
}

// Warned implements worker.Observer.
func (o *Observer) Warned(msg *message.Message, text string) {
	if o.limit.Allow(msg.Received) {
		o.logger.Warn(text, zap.String("topic", safelog.Text(msg.Topic)))
	}
}

func (o *Observer) reportStatus() {
	if len(o.deactivated) == 0 {
		o.status(nil)
		return
	}
	which := fmt.Sprintf("more than %d rules and items", maxNamed)
	if len(o.deactivated) <= maxNamed {
		which = strings.Join(slices.Sorted(maps.Values(o.deactivated)), ", ")
	}
	o.status(fmt.Errorf("deactivated after failing on too many topics: %s; the log gives the cause", which))
}

func subject(place worker.Place, what string) safelog.Subject {
	return safelog.Subject{Who: place.Rule + "/" + place.Item, What: what}
}

func describe(place worker.Place) string {
	if place.Item == "" {
		return fmt.Sprintf("rule %q", place.Rule)
	}
	return fmt.Sprintf("item %q of rule %q", place.Item, place.Rule)
}

func until(place worker.Place) string {
	switch policy := place.Policy; {
	case policy.Heals:
		return "until a retry succeeds"
	case policy.RetryAfter > 0:
		return "and is tried again in " + policy.RetryAfter.String()
	}
	return "until the Collector reloads"
}

func placeFields(place worker.Place) []zap.Field {
	fields := []zap.Field{zap.String("rule", place.Rule)}
	if place.Item != "" {
		fields = append(fields, zap.String("item", place.Item))
	}
	if place.Leaf != "" && place.Policy.LogMessageDetails {
		fields = append(fields, zap.String("leaf", safelog.Text(place.Leaf)))
	}
	return append(fields, zap.String("topic", safelog.Text(place.Message.Topic)))
}

func verdictFields(place worker.Place, verdict worker.Verdict) []zap.Field {
	fields := append(placeFields(place),
		zap.Int("blocked_topics", verdict.BlockedTopics), zap.Int("blocked_topic_limit", place.Policy.BlockedTopicLimit))
	failure := verdict.Failure
	if failure == nil {
		return fields
	}
	fields = append(fields, zap.Stringer("cause", failure.Cause), zap.String("reason", failure.Summary))
	if failure.Key != "" {
		fields = append(fields, zap.String("key", failure.Key))
	}
	if !place.Policy.LogMessageDetails {
		return append(fields, zap.String("to_see_more", howToSeeMore))
	}
	return append(fields, detailFields(place.Message, failure)...)
}

func detailFields(msg *message.Message, failure *outcome.Failure) (fields []zap.Field) {
	if failure.Detail != "" {
		fields = append(fields, zap.String("detail", safelog.Text(failure.Detail)))
	}
	fields = append(fields, zap.String("payload", safelog.Text(msg.Payload)))
	var properties []string
	for _, p := range msg.UserProperties[:min(len(msg.UserProperties), maxPropertiesShown)] {
		properties = append(properties, safelog.Text(p.Key+"="+p.Value))
	}
	if properties != nil {
		fields = append(fields, zap.Strings("user_properties", properties))
	}
	return fields
}
