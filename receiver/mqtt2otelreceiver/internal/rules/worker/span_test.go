package worker

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

const ownTime = `timestamp: {value: 'data["t"] + 1773480400'}`

func TestWholeSpan(t *testing.T) {
	h := startTracer(t, traceRule(`duration: 'data["d"]', kind: producer, span_name: 'data["n"]'`))
	assert.Equal(t, lines{"weld -500ms..1s"}, h.from("d/a", `{"n":"weld","d":1.5}`), "it runs up to the arrival")
	assert.Equal(t, lines{"r 1.75s..2s"}, h.from("d/a", `{"n":null,"d":"250ms"}`))
	assert.Equal(t, ptrace.SpanKindProducer, h.spans[0].Kind())
	assert.Zero(t, h.state.Spans.Len())
	assert.Zero(t, h.TickInterval())

	h = startTracer(t, traceRule(ownTime+`, duration: 'Duration("2s")'`))
	assert.Equal(t, lines{"r -5s..-3s"}, h.from("d/a", `{"t":-5}`), "it runs from its timestamp")

	h = startTracer(t, traceRule(`duration: 1m30s`))
	assert.Equal(t, lines{"r -1m29s..1s"}, h.from("d/a", "1"), "a fixed one is written as timeout is")
}

func TestPartsMakeOneSpan(t *testing.T) {
	h := startTracer(t, traceRule(runKeys+", "+ownTime+`, event_name: 'data["step"]', span_name: 'data["name"]',
		error: 'data["bad"] == true', ok: 'data["good"] == true', attributes: [{key: k, value: 'data["k"]', optional: true}],
		resource_attributes: [{key: service.name, value: 'data["service"]'}]`))
	h.do("start", 1, `"t":0,"name":"wash","service":"s","k":1,"bad":true,"good":true`)
	h.do("event", 1, `"t":-2,"step":"early","k":2`)
	h.do("start", 1, `"t":1,"name":"other","k":3`)
	h.do("event", 1, `"t":9,"step":"late"`)
	h.do("other", 1)
	assert.EqualValues(t, 1, h.state.Spans.Len())
	assert.Equal(t, lines{"wash{k=3} -2s..9s Error early{k=2}@-2s late@9s"}, h.do("end", 1, `"t":4`))
	assert.Equal(t, counts{"skipped r/no_part": 1}, h.counts(), "only the first start reads the name and the resource")

	h.do("start", 1, `"t":5,"name":"n","service":"s","bad":true`)
	assert.Equal(t, lines{"n 5s..5s Ok"}, h.do("end", 1, `"t":1,"good":true`), "it never ends before it starts, and the later status wins")
}

func TestElementsOfOneMessageMakeOneSpan(t *testing.T) {
	h := startTracer(t, traceRule(`for_each: data, span: '"k"', span_name: 'element.value["name"]',
		start: 'element.value["on"] == true', end: 'element.value["on"] == false'`))
	assert.Equal(t, lines{"a 1s..1s", "b 1s..1s"},
		h.from("d/a", `[{"on":true,"name":"a"},{"on":true},{"on":false},{"on":true,"name":"b"},{"on":false}]`))
	assert.NotEqual(t, h.spans[0].SpanID(), h.spans[1].SpanID())
	assert.Empty(t, h.counts())
}

func TestEndCount(t *testing.T) {
	h := startTracer(t, traceRule(runKeys+`, end_count: 'data["n"]'`))
	h.do("start", 1, `"n":2`)
	assert.Empty(t, h.do("end", 1))
	assert.Equal(t, lines{"r 1s..3s"}, h.do("end", 1))
	h.do("start", 1, `"n":0.5`)
	assert.Equal(t, lines{"r 4s..5s"}, h.do("end", 1))
	assert.Subset(t, h.counts(), counts{"failures r/end_count/not_numeric": 1})
}

func TestParentsLinksAndLogs(t *testing.T) {
	h := startTracer(t, `traces:
  - {name: run, topics: "d/{device}", `+runKeys+`}
  - {name: step, topics: "s/{device}", span_group: run, parent_span: 'data["of"]', links: ['data["after"]']}
logs: [{name: l, topics: ["l", "d/+"], decode: {format: json}, span: 'data["id"]', span_group: run}]`)
	h.do("start", 1)
	h.do("start", 2)
	h.from("s/a", `{"of":"1","after":[2,3]}`)
	h.from("s/a", `{"of":4,"after":null}`)
	h.from("l", `{"id":5}`)
	h.do("end", 1)
	h.do("end", 2)
	child, orphan, parent, linked := h.spans[0], h.spans[1], h.spans[2], h.spans[3]
	assert.Equal(t, parent.TraceID(), child.TraceID())
	assert.Equal(t, parent.SpanID(), child.ParentSpanID())
	require.Equal(t, 1, child.Links().Len())
	assert.Equal(t, linked.SpanID(), child.Links().At(0).SpanID())
	assert.True(t, orphan.ParentSpanID().IsEmpty())
	assert.Equal(t, parent.SpanID(), h.records[0].SpanID())
	assert.True(t, h.records[2].TraceID().IsEmpty())
	assert.Equal(t, parent.TraceID(), h.records[3].TraceID(), "the message that ends a span still finds it")
	assert.Equal(t, counts{"skipped step/no_span": 2, "skipped l/no_span": 1}, h.counts())
}

func TestTraceContext(t *testing.T) {
	const header = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	h := startTracer(t, `traces: [{name: property, topics: p}, {name: payload, topics: q, trace_context: 'data["tp"]'}]`)
	h.Process(&message.Message{Topic: "p", Payload: "1", Received: h.now, UserProperties: []message.UserProperty{{Key: "traceparent", Value: header}}})
	for _, payload := range []string{`{"tp":"` + header + `"}`, `{"tp":"00-nonsense"}`, `{}`} {
		h.from("q", payload)
	}
	require.Len(t, h.spans, 4)
	for i, span := range h.spans {
		assert.Equal(t, i < 2, span.TraceID().String() == "0af7651916cd43dd8448eb211c80319c")
		assert.Equal(t, i < 2, span.ParentSpanID().String() == "b7ad6b7169203331")
	}
	assert.Empty(t, h.counts())
}

func TestTraceRulesAreChecked(t *testing.T) {
	for keys, want := range map[string]string{
		`span: topic`:                     "span: needs one of start, event and end",
		`start: "true"`:                   "start: needs span",
		`linger: 1s`:                      "linger: needs span",
		runKeys + `, duration: "1"`:       "duration: cannot stand beside span",
		runKeys + `, on_timeout: explode`: "on_timeout: ",
		runKeys + `, timeout: 30`:         "give a unit",
		`span_name: wash cycle`:           `'"wash cycle"'`,
		`kind: remote`:                    "kind: ",
		`parent_span: topic`:              `span_group: no trace rule with span is in the group "r"`,
	} {
		_, err := builtin.Compile(configtest.Rules(t, traceRule(keys)), program.Settings{})
		assert.ErrorContains(t, err, want, keys)
	}
	_, err := builtin.Compile(configtest.Rules(t, `logs: [{name: l, topics: x, span: topic}]`), program.Settings{})
	assert.ErrorContains(t, err, "span_group: no trace rule")
}

func TestTraceRuleFailures(t *testing.T) {
	h := startTracer(t, strict+traceRule(runKeys+`, span_name: 'data["name"]', timeout: 1m`))
	h.do("start", 1)
	assert.Empty(t, h.from("d/a", `{"do":"end"}`))
	assert.Empty(t, h.do("end", 1), "the topic is blocked")
	assert.Equal(t, lines{"r{error.type=timeout,mqtt2otel.incomplete=timeout} 1s..1m1s Error"}, h.wait(time.Minute))
	assert.Equal(t, counts{
		"failures r/span_name/absent": 1, "blocked r/span_name": 1, "failures r//absent": 1, "blocked r/": 1, "skipped r/blocked": 2,
	}, h.counts())

	h = startTracer(t, strict+traceRule(`duration: data`))
	for _, device := range []string{"a", "b", "c", "d"} {
		assert.Empty(t, h.from("d/"+device, "-1"))
	}
	assert.Empty(t, h.from("d/e", "1"))
	assert.Subset(t, h.counts(), counts{"failures r//negative": 4, "deactivated r/": 1})
}
