// Package diagnostics tells operators what the engine does: in log lines, the component status and self-metrics.
package diagnostics

import (
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

const (
	// maxPropertiesShown bounds the user properties in a line.
	maxPropertiesShown = 16
	// maxLeafLines bounds the deactivations of one item's leaves that pass the
	// rate limit by, because messages can name any number of leaves.
	maxLeafLines = 20
)

type observer struct {
	logger *zap.Logger
	limit  *safelog.Limiter
	status func(error)
	// deactivated holds what the status names.
	deactivated map[*blocking.Gauges]string
}

// NewObserver returns an observer that logs through limit. It calls status with
// an error while something is deactivated, and with nil once nothing is.
func NewObserver(logger *zap.Logger, limit *safelog.Limiter, status func(error)) engine.Observer {
	// The Collector adds a stack trace to errors, which says nothing about a bad message.
	logger = logger.WithOptions(zap.AddStacktrace(zapcore.DPanicLevel))
	return &observer{logger: logger, limit: limit, status: status, deactivated: map[*blocking.Gauges]string{}}
}

func (o *observer) Settled(place engine.Place, verdict engine.Verdict) {
	now := place.Message.Received
	who := "Item"
	if place.Item == "" {
		who = "Rule"
	}
	switch verdict.Change {
	case blocking.Unchanged:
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
		o.deactivated[verdict.Gauges] = describe(place)
		o.reportStatus()
	case blocking.Unblocked:
		if o.limit.Allow(now) {
			o.logger.Info(who+" works again on this topic", verdictFields(place, verdict)...)
		}
	case blocking.Reactivated:
		if place.Leaf == "" || o.limit.Allow(now) {
			o.logger.Info(who+" works again, and its blocks are lifted", verdictFields(place, verdict)...)
		}
	}
	// A full table also ends the deactivation of a leaf, with no verdict of its own.
	for gauges := range o.deactivated {
		if gauges.Deactivated.Load() == 0 {
			delete(o.deactivated, gauges)
			o.reportStatus()
		}
	}
}

func (o *observer) Noted(place engine.Place, level zapcore.Level, text string) {
	if o.logger.Core().Enabled(level) && o.limit.Allow(place.Message.Received) {
		fields := placeFields(place)
		if place.Policy.LogMessageDetails {
			fields = append(fields, zap.String("message", safelog.Text(text)))
		}
		o.logger.Log(level, "An override applied", fields...)
	}
}

func (o *observer) SeriesRefused(place engine.Place) {
	if o.limit.AllowAbout(subject(place, "series"), place.Message.Received) {
		o.logger.Warn("A new series was dropped; raise limits.series, or look for an attribute that takes too many values", placeFields(place)...)
	}
}

func (o *observer) BirthMissed(msg *message.Message) {
	if o.limit.Allow(msg.Received) {
		o.logger.Warn("A Sparkplug node sends data, but its birth came before the receiver listened, so the data is skipped; "+
			"restart the node, or set sparkplug.request_rebirth: true to have the receiver ask for births", zap.String("topic", safelog.Text(msg.Topic)))
	}
}

func (o *observer) reportStatus() {
	if len(o.deactivated) == 0 {
		o.status(nil)
		return
	}
	var names []string
	for _, name := range o.deactivated {
		names = append(names, name)
	}
	slices.Sort(names)
	o.status(fmt.Errorf("deactivated after failing on too many topics: %s; the log gives the cause", strings.Join(names, ", ")))
}

func subject(place engine.Place, what string) safelog.Subject {
	return safelog.Subject{Who: place.Rule + "/" + place.Item, What: what}
}

func describe(place engine.Place) string {
	if place.Item == "" {
		return fmt.Sprintf("rule %q", place.Rule)
	}
	return fmt.Sprintf("item %q of rule %q", place.Item, place.Rule)
}

func until(place engine.Place) string {
	if wait := place.Policy.RetryAfter; wait > 0 {
		return "and is tried again in " + wait.String()
	}
	return "until the Collector reloads"
}

func placeFields(place engine.Place) []zap.Field {
	fields := []zap.Field{zap.String("rule", place.Rule)}
	if place.Item != "" {
		fields = append(fields, zap.String("item", place.Item))
	}
	if place.Leaf != "" && place.Policy.LogMessageDetails {
		fields = append(fields, zap.String("leaf", safelog.Text(place.Leaf)))
	}
	return append(fields, zap.String("topic", safelog.Text(place.Message.Topic)))
}

func verdictFields(place engine.Place, verdict engine.Verdict) []zap.Field {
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
		return fields
	}
	if failure.Detail != "" {
		fields = append(fields, zap.String("detail", safelog.Text(failure.Detail)))
	}
	fields = append(fields, zap.String("payload", safelog.Text(place.Message.Payload)))
	var properties []string
	for _, p := range place.Message.UserProperties[:min(len(place.Message.UserProperties), maxPropertiesShown)] {
		properties = append(properties, safelog.Text(p.Key+"="+p.Value))
	}
	if properties != nil {
		fields = append(fields, zap.Strings("user_properties", properties))
	}
	return fields
}
