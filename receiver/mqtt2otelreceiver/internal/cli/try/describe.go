package try

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// payloadPreview is the number of characters that tell one message from the next.
	payloadPreview  = 80
	maxFiltersShown = 8
)

var skipTexts = map[engine.Reason]string{
	engine.SkipBlocked:         "blocked for this topic by an earlier failure",
	engine.SkipDeactivated:     "deactivated by earlier failures",
	engine.SkipRetained:        "a retained message is not taken",
	engine.SkipNoReading:       "no reading",
	engine.SkipWhere:           "where is false",
	engine.SkipNoElements:      "for_each has no elements",
	engine.SkipMismatch:        "the payload is of another kind, and is skipped",
	engine.SkipOptional:        "optional",
	engine.SkipNotNumeric:      "text, which flatten passes over",
	engine.SkipDropped:         "dropped by an override",
	engine.SkipSeverity:        "below min_severity",
	engine.SkipImplausibleTime: "before 2000 or over a day ahead, so the arrival time is used",
	engine.SkipSeriesLimit:     "a new series past limits.series is dropped",
	engine.SkipUnknownState:    "the value is none of states, so all of them are 0",
	engine.SkipNoBirth:         "no birth of this node or device has come, so its metrics are not known",
	engine.SkipUnknownMetric:   "a metric that the birth did not declare",
	engine.SkipNoSpan:          "no such span is in memory",
	engine.SkipReplaced:        "this point replaces an unsent one of its series",
	engine.SkipNoPart:          "none of start, event and end holds",
}

func describeMessage(msg *message.Message) string {
	text := msg.Topic
	if msg.Retained {
		text += " (retained)"
	}
	if msg.Payload == "" {
		return text + "  (empty)"
	}
	if isBinary(msg.Payload) {
		return text + "  " + describeBytes(msg.Payload)
	}
	preview := fmt.Sprintf("%.*s", payloadPreview, msg.Payload)
	if len(preview) < len(msg.Payload) {
		preview += "…"
	}
	return text + "  " + preview
}

// isBinary tells bytes from text, which may be in another charset or hold a few control characters.
func isBinary(payload string) bool {
	start := strings.TrimRight(payload[:min(len(payload), payloadPreview)], "\x00")
	unprintable := 0
	for _, r := range start {
		if r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) && r != '\x1b' {
			unprintable++
		}
	}
	return start == "" || unprintable*8 >= len(start)
}

func describeBytes(raw string) string {
	const shown = payloadPreview / 3
	if len(raw) > shown {
		return fmt.Sprintf("(%s) % x …", count(len(raw), "byte"), raw[:shown])
	}
	return fmt.Sprintf("(%s) % x", count(len(raw), "byte"), raw)
}

func label(place engine.Place) string {
	if name := cmp.Or(place.Leaf, place.Item); name != "" {
		return name + ": "
	}
	return ""
}

func describeSkip(reason engine.Reason, excused *engine.Failure) string {
	if excused != nil && reason == engine.SkipImplausibleTime {
		return excused.Summary + ", so the arrival time is used"
	}
	if excused == nil || reason == engine.SkipMismatch {
		return skipTexts[reason]
	}
	return skipTexts[reason] + "; " + excused.Summary
}

func describeFailure(failure *engine.Failure, item string) string {
	if slices.Contains([]string{"", "value", "decode", item}, failure.Key) {
		return failure.Summary
	}
	return failure.Key + ": " + failure.Summary
}

func describeReading(r *series.Reading, arrival time.Time) string {
	parts := []string{fmt.Sprintf(r.Type.Notation, r.Metric.Name, strings.TrimSpace(r.Value.String()+" "+r.Metric.Unit))}
	parts = append(parts, describeAttributes(r.Attributes), describeResource(r.Metric.Origin))
	return joinParts(append(parts, describeTime(r.Time, pcommon.NewTimestampFromTime(arrival))))
}

func describeRecord(r *output.Record) string {
	text := "log " + describeValue(r.Body)
	if r.Severity != 0 {
		text = strings.ToUpper(r.Severity.String()) + " " + text
	}
	if !r.Span.SpanID.IsEmpty() {
		text += "  in span " + r.Span.SpanID.String()
	}
	return joinParts([]string{text, describeResource(r.Origin), describeTime(r.Time, r.Observed)})
}

func joinParts(parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ")
}

// describeTime leaves out the arrival time, which says nothing about the rule.
func describeTime(t, arrival pcommon.Timestamp) string {
	if t == arrival {
		return ""
	}
	return "at " + t.AsTime().Format(time.RFC3339Nano)
}

func describeResource(origin output.Origin) string {
	if resource := origin.Value().Resource; resource != "" {
		return "resource " + describeAttributes(resource.Set(nil))
	}
	return ""
}

func describeAttributes(set attribute.Set) string {
	if len(set) == 0 {
		return ""
	}
	pairs := make([]string, len(set))
	for i, pair := range set {
		pairs[i] = pair.Key + "=" + describeValue(pair.Value)
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func describeValue(v value.Value) string {
	if v.Kind() == value.Text {
		return strconv.Quote(v.String())
	}
	return v.String()
}

// unmatchedHint names a filter that misses by letter case or an outer slash, or else lists the filters.
func unmatchedHint(missed string, consumers []engine.RuleFilter) string {
	loosely := func(text string) string { return strings.ToLower(strings.Trim(text, "/ ")) }
	var filters []string
	for _, consumer := range consumers {
		var trie topic.Trie
		trie.Add(loosely(consumer.Filter), 0)
		if len(trie.Match(loosely(missed), nil)) > 0 {
			return fmt.Sprintf("%s of rule %s comes close: letter case, and slashes and spaces at the ends, all count", consumer.Filter, consumer.Rule)
		}
		if !slices.Contains(filters, consumer.Filter) {
			filters = append(filters, consumer.Filter)
		}
	}
	switch {
	case len(filters) == 0:
		return "there are no rules"
	case len(filters) > maxFiltersShown:
		filters = append(filters[:maxFiltersShown], "…")
	}
	return "the rules take " + strings.Join(filters, ", ")
}

// endedSeries names the metric of each point that has no recorded value.
func endedSeries(batches []pmetric.Metrics) []string {
	var names []string
	for metric := range output.EachMetric(batches...) {
		for _, point := range output.NumberPoints(metric).All() {
			if point.Flags().NoRecordedValue() {
				names = append(names, metric.Name())
			}
		}
	}
	return names
}
