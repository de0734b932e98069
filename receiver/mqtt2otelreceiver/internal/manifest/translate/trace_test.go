package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// withTraces returns a manifest with a processor for each topic and trace rule, which are given in turn.
func withTraces(topicsAndRules ...string) string {
	text := preamble + "Processors:\n"
	for pair := range slices.Chunk(topicsAndRules, 2) {
		text += fmt.Sprintf("- {Mqtt: {Subscriptions: [{Topic: %q}]}, Otel: {Traces: [{%s}]}}\n", pair[0], pair[1])
	}
	return text
}

// sendAt sends a message some seconds after arrival.
func (r running) sendAt(seconds int, topic, payload string, properties ...message.UserProperty) output {
	r.engine.Process(&message.Message{Topic: topic, Payload: payload, UserProperties: properties, Received: after(seconds)})
	return r.flush()
}

func (r running) tickAt(seconds int) output {
	r.engine.Tick(after(seconds), true)
	return r.flush()
}

func after(seconds int) time.Time { return arrival.Add(time.Duration(seconds) * time.Second) }

// spanLines gives each span as its name and its times from arrival, and whatever is not the default.
func (o output) spanLines() (lines []string) {
	offset := func(at pcommon.Timestamp) time.Duration { return at.AsTime().Sub(arrival) }
	for _, span := range o.spans {
		words := []string{
			fmt.Sprint(span.Name(), " ", offset(span.StartTimestamp()), "..", offset(span.EndTimestamp())),
			strings.TrimPrefix(span.Kind().String(), "Internal"), strings.TrimPrefix(span.Status().Code().String(), "Unset"),
			pairs(span.Attributes()),
		}
		for _, event := range span.Events().All() {
			words = append(words,
				"("+strings.TrimSpace(fmt.Sprint(event.Name(), "@", offset(event.Timestamp()), " ", pairs(event.Attributes())))+")")
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(words, isBlank), " "))
	}
	return lines
}

func pairs(attributes pcommon.Map) string {
	var words []string
	raw := attributes.AsRaw()
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		words = append(words, fmt.Sprint(key, ":", raw[key]))
	}
	return strings.Join(words, " ")
}

func TestSpanAcrossProcessors(t *testing.T) {
	const id = `"$(TopicPath('[1]'))"`
	r := start(t, withTraces(
		"m/+/start", "TopicAttributes: _/machine/_, Attributes: [{Key: site, Value: a}], CreateSpans: [{Id: "+id+
			", Name: wash $(Payload()), Kind: consumer}]",
		"m/+/step",
		`CreateEvents: [{SpanId: `+id+`, Name: "$(JsonPath('$.step'))", Attributes: [{Key: rpm, Value: "$(JsonPath('$.rpm'))"}]}]`,
		"m/+/done", "EndSpans: [{Id: "+id+", Status: Ok, Attributes: [{Key: site, Value: b}]}]"))
	r.sendAt(0, "m/one/start", "not JSON", message.UserProperty{Key: "user", Value: "ann"})
	r.sendAt(1, "m/two/start", "wool")
	r.sendAt(2, "m/one/step", "{step: 'spin', rpm: 900}")
	assert.Empty(t, r.sendAt(10, "m/one/done", "x").spans)
	r.sendAt(12, "m/one/step", "{step: 'late', rpm: 0}")
	assert.Empty(t, r.tickAt(14).spans, "the end waits 5 s for late events")
	assert.Equal(t, []string{"wash not JSON 0s..12s Consumer Ok machine:one site:b user:ann (spin@2s rpm:900) (late@12s rpm:0)"},
		r.tickAt(15).spanLines())
	assert.Zero(t, r.failures())
}

func TestSpanTimes(t *testing.T) {
	const payload = `{from: "2027-01-02T03:04:01.25Z", to: "2027-01-02 03:04:03"}`
	const from, to = `"$(JsonPath('$.from'))"`, `"$(JsonPath('$.to'))"`
	for rule, want := range map[string]string{
		"CreateSpans: [{Id: a, Name: s, Started: " + from + ", Completed: " + to + "}]":                             "s -3.75s..-2s",
		"EndSpans: [{Id: a, Name: s, Kind: Client, Started: " + from + "}]":                                         "s -3.75s..0s Client",
		`EndSpans: [{Id: a, Name: s, Started: "$(AddSeconds(JsonPath('$.from'), 1))"}]`:                             "s -2.75s..0s",
		"EndSpans: [{Id: a, Name: s, Started: never}]":                                                              "s 0s..0s",
		"EndSpans: [{Id: a, Name: s, Started: " + from + ", Events: [{Name: e, Timestamp: " + to + "}]}]":           "s -3.75s..0s (e@-2s)",
		"EndSpans: [{Id: a}], CreateEvents: [{SpanId: a, Name: e}], CreateSpans: [{Id: a, Name: s, Status: Error}]": "s 0s..0s Error (e@0s)",
	} {
		r := start(t, withTraces("t", "WaitForLateSpanEventsInS: 0, "+rule))
		assert.Equal(t, []string{want}, r.send("t", payload).spanLines(), rule)
		assert.Zero(t, r.failures(), rule)
	}
}

func TestUserPropertyGivesTheTime(t *testing.T) {
	for _, key := range []string{"timestamp", "TS", "Time"} {
		r := start(t,
			withTraces("start", "CreateSpans: [{Id: a, Name: s, CreateAttributesFromUserProperties: false}]", "end", "EndSpans: [{Id: a}]"))
		r.send("start", "x", message.UserProperty{Key: key, Value: "2027-01-02T03:04:00Z"})
		r.send("end", "x")
		assert.Equal(t, []string{"s -5s..0s"}, r.tickAt(5).spanLines(), key)
	}
}

func TestActionsAddAndClear(t *testing.T) {
	whole := func(name string) string { return "[{Id: " + name + ", Name: " + name + ", Completed: now}]" }
	text := withTraces("t", `WaitForLateSpanEventsInS: 0, CreateSpans: `+whole("own")+`, Actions: [
    {When: ["Payload() >= 1"], Then: {CreateSpans: `+whole("added")+`}},
    {When: ["Payload() >= 2", "Payload() < 3"], Then: {ClearCreatedSpans: true, CreateSpans: `+whole("instead")+`}},
    {When: ["Payload() == 3"], Then: {ClearEvents: true, ClearEndedSpans: true}}]`)
	for payload, want := range map[string][]string{
		"0": {"own 0s..0s k:v"},
		"1": {"own 0s..0s k:v", "added 0s..0s"},
		"2": {"instead 0s..0s"},
		"3": {"own 0s..0s k:v", "added 0s..0s"},
	} {
		assert.ElementsMatch(t, want, start(t, text).send("t", payload, message.UserProperty{Key: "k", Value: "v"}).spanLines(), payload)
	}
}

func TestParentLinkAndLogShareIDs(t *testing.T) {
	r := start(t, withTraces(
		"first", "CreateSpans: [{Id: parent, Name: parent}, {Id: other, Name: other}]",
		"second", "CreateSpans: [{Id: child, Name: child, Parent: parent, LinkTo: [{Target: other}]}]")+
		"- {Mqtt: {Subscriptions: [{Topic: second}]}, Otel: {Logs: [{SpanId: $(Payload())}]}}")
	r.send("first", "x")
	logged := r.send("second", "child").recordSpans
	r.engine.Drain(arrival)
	spans := map[string]ptrace.Span{}
	for _, span := range r.flush().spans {
		spans[span.Name()] = span
	}
	require.Len(t, spans, 3)
	child := spans["child"]
	assert.Equal(t, spans["parent"].TraceID(), child.TraceID())
	assert.Equal(t, spans["parent"].SpanID(), child.ParentSpanID())
	require.Equal(t, 1, child.Links().Len())
	assert.Equal(t, spans["other"].SpanID(), child.Links().At(0).SpanID())
	assert.Equal(t, []pcommon.SpanID{child.SpanID()}, logged)
}

func TestEndOnCount(t *testing.T) {
	for _, count := range []string{"2", "$(Payload())"} {
		r := start(t, withTraces("start", "CreateSpans: [{Id: a, Name: s, EndOnCount: "+count+"}]", "end",
			"WaitForLateSpanEventsInS: 0, EndSpans: [{Id: a}]"))
		r.send("start", "2")
		assert.Empty(t, r.sendAt(1, "end", "x").spans)
		assert.Equal(t, []string{"s 0s..2s"}, r.sendAt(2, "end", "x").spanLines())
	}
}

func TestRetentionIsInherited(t *testing.T) {
	const failed, kept = "s 0s..30s Error error.type:timeout mqtt2otel.incomplete:timeout", "s 0s..30s mqtt2otel.incomplete:timeout"
	for strategy, want := range map[string][]string{
		"": {failed}, "ThrowError": {failed}, "completeError": {failed}, "CompleteOk": {kept}, "CompleteWithCurrentStatusAndEvent": {kept},
		"Ignore": nil,
	} {
		r := start(t, withTraces("t", "CreateSpans: [{Id: a, Name: s}]")+"RetentionInSeconds: 30\nRetentionStrategy: "+strategy)
		r.send("t", "x")
		assert.Empty(t, r.tickAt(29).spans)
		assert.Equal(t, want, r.tickAt(30).spanLines(), strategy)
	}
}

func TestTraceRulesSeeTheSubscriptionsTransform(t *testing.T) {
	r := start(t, preamble+`Processors:
- Mqtt: {Subscriptions: [{Topic: t, Transform: "DISSECT('%{job} %{result}')"}]}
  Otel: {Traces: [{IsActive: false, CreateSpans: [{}]}, {CreateSpans: [{Id: a, Name: "$(JsonPath('$.job'))", Completed: now}]}]}`)
	r.send("t", "backup ok")
	assert.Equal(t, []string{"backup 0s..0s"}, r.tickAt(5).spanLines())
}

func TestTraceErrors(t *testing.T) {
	const create = "CreateSpans: [{Id: a}]"
	for text, want := range map[string]string{
		withTraces("$share/g/t", create):                           "CreateSpans: traces cannot use a shared subscription",
		withTraces("$queue/t", create):                             "CreateSpans: traces cannot use a shared subscription",
		withTraces("t", "EndSpans: [{Name: a}]"):                   "EndSpans: a span needs an Id",
		withTraces("t", "CreateEvents: [{Name: a}]"):               "CreateEvents: an event needs a SpanId",
		withTraces("t", "CreateSpans: [{Id: a, Kind: Big}]"):       `Kind: "Big" is not one of`,
		withTraces("t", "CreateSpans: [{Id: a, EndOnCount: x}]"):   "EndOnCount: expected a whole number",
		withTraces("t", "RetentionInSeconds: -1, "+create):         "RetentionInSeconds: expected seconds",
		withTraces("t", "CreateSpans: [{Id: a, Name: $(Nope())}]"): "Name: ",
	} {
		_, err := Document(load(t, text))
		assert.ErrorContains(t, err, "Manifest.yaml:5: "+want)
	}
}

func TestTraceWarnings(t *testing.T) {
	for text, want := range map[string]string{
		withTraces("t", "CreateSpans: [{Id: a}]"): "^$",
		withTraces("t",
			"RetentionExceededEvent: {Name: late}"): ":5: RetentionExceededEvent: has no effect",
		withTraces("t", "CreateSpans: [{Id: a, LinkTo: [{Target: b, Attributes: [{}]}]}]"): ":5: Attributes: has no effect",
		withTraces("t", "CreateSpans: [{Id: a, LinkTo: [{}]}]"):                            ":5: LinkTo: the link is left out",
		withTraces("t",
			"EndSpans: [{Id: a, Name: n, Kind: Client, Parent: p, LinkTo: [{Target: b}]}]"): "(?s):5: Name: has no effect on an end.*Kind.*Parent.*LinkTo",
		withOtel("t", "Logs: [{SpanId: a}]"): ":7: Logs: SpanId has no effect",
		strings.Replace(withTraces("t", "CreateSpans: [{Id: a}], EndSpans: [{Id: a, OtelConnection: b}]"), connections,
			"OtelConnections: [{Name: a}, {Name: b}]\n", 1): ":5: EndSpans: trace rules run in several receivers",
	} {
		assert.Regexp(t, want, warningsOf(t, text))
	}
}
