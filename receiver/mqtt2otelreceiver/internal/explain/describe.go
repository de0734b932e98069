package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// payloadPreview is the number of characters that tell one message from the next.
	payloadPreview  = 80
	maxFiltersShown = 8
)

// DescribeMessage gives the topic and the start of the payload.
func DescribeMessage(msg *message.Message) string {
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
		return fmt.Sprintf("(%s) % x …", Count(len(raw), "byte"), raw[:shown])
	}
	return fmt.Sprintf("(%s) % x", Count(len(raw), "byte"), raw)
}

func label(place worker.Place) string {
	if name := cmp.Or(place.Leaf, place.Item); name != "" {
		return name + ": "
	}
	return ""
}

func describeSkip(reason outcome.Reason, excused *outcome.Failure) string {
	if excused != nil && reason == outcome.SkipImplausibleTime {
		return excused.Summary + ", so the arrival time is used"
	}
	if excused == nil || reason == outcome.SkipMismatch {
		return reason.Summary()
	}
	return reason.Summary() + "; " + excused.Summary
}

func describeFailure(failure *outcome.Failure, item string) string {
	if slices.Contains([]string{"", "value", "decode", item}, failure.Key) {
		return failure.Summary
	}
	return failure.Key + ": " + failure.Summary
}

// describeOutput puts a step that gave something into words. msg is nil for a span that a shutdown sends.
func describeOutput(step *worker.Step, msg *message.Message) (text, detail string) {
	switch {
	case step.Reading != nil:
		return describeReading(step.Reading, step.Outcome, msg.Received), ""
	case step.Record != nil:
		return describeRecord(step.Record), describeAttributes(step.Record.Attributes)
	case step.Part != nil:
		return describePart(step.Part), ""
	case step.Row != nil:
		return fmt.Sprintf("the row %q is %s", step.Row.Key, cmp.Or(step.Row.Row, "removed")), ""
	case step.Span != nil:
		return describeSpan(step.Span)
	}
	for _, signal := range output.Signals {
		if signal.Signal == step.Signal {
			text = Count(step.Gave, signal.Noun) + ", passed on unchanged"
		}
	}
	return text, ""
}

// Count writes a number with its noun, as in "2 points".
func Count(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, noun, ""))
}

// totalEvents has a place for the reading in each text.
var totalEvents = map[series.Event]string{
	series.Repeated:   "%s is a repeat, so the total keeps its value",
	series.Dipped:     "%s is a dip, so the total keeps its value",
	series.Fell:       "%s waits: it is a reset only if the total rises from there",
	series.Leapt:      "%s waits: it is a leap, which counts only if the total rises from there",
	series.Reset:      "%s shows a reset, so the total starts again",
	series.Corrected:  "%s shows a correction: the dip has been rising for an hour, so each step now counts",
	series.OutOfOrder: "%s is older than the reading before, so the total keeps its value",
}

func describeReading(r *series.Reading, outcome series.Outcome, arrival time.Time) string {
	shown := r.Value
	note := ""
	switch {
	case outcome.Value.IsNone():
	case r.Type.Accumulates:
		note = "(now " + outcome.Value.Value().String() + ")"
	case outcome.Value != telemetry.NumberOf(r.Value):
		shown = outcome.Value.Value()
	}
	if text, isUnusual := totalEvents[outcome.Event]; isUnusual {
		note = "(" + fmt.Sprintf(text, r.Value.String()) + ")"
	}
	return joinParts([]string{
		fmt.Sprintf(r.Type.Notation, r.Metric.Name, strings.TrimSpace(shown.String()+" "+r.Metric.Unit)),
		describeAttributes(r.Attributes),
		describeResource(r.Metric.Origin),
		describeTime(r.Time, pcommon.NewTimestampFromTime(arrival)),
		note,
	})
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

func describeResource(origin telemetry.Origin) string {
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
func unmatchedHint(missed string, routes []program.RuleFilter) string {
	if strings.HasPrefix(missed, "$sparkplug/certificates/") {
		return "a Sparkplug rule for this node takes only names and units from a certificate"
	}
	loosely := func(text string) string { return strings.ToLower(strings.Trim(text, "/ ")) }
	var filters []string
	for _, route := range routes {
		if route.Filter == "#" && !strings.HasPrefix(missed, "$") {
			// Only a protocol's own rule can pass over a topic that fits its filter.
			return "no announcement so far names it; if one comes within five minutes, this message is still read"
		}
		var trie topic.Trie
		trie.Add(loosely(route.Filter), 0)
		if len(trie.Match(loosely(missed), nil)) > 0 {
			return fmt.Sprintf("%s of rule %s comes close: letter case, and slashes and spaces at the ends, all count", route.Filter, route.Rule)
		}
		if !slices.Contains(filters, route.Filter) {
			filters = append(filters, route.Filter)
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
