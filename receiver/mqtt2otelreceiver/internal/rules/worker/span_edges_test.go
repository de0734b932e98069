package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPartsBeforeTheirStart(t *testing.T) {
	h := startTracer(t, traceRule(runKeys))
	assert.Empty(t, append(h.do("event", 1), h.do("end", 1)...))
	assert.Equal(t, counts{"skipped r/no_span": 2}, h.counts())
	assert.Zero(t, h.state.Spans.Len())

	h = startTracer(t, traceRule(runKeys+", linger: 3s, "+ownTime))
	h.do("event", 1, `"t":-1`)
	h.do("end", 1, `"t":0`)
	h.do("end", 2, `"t":0`)
	assert.EqualValues(t, 3, h.state.Spans.Len())
	assert.Empty(t, h.do("start", 1, `"t":-2`))
	assert.Equal(t, lines{"r -2s..0s"}, h.wait(time.Second), "the event has waited too long, and the end has not")
	assert.Empty(t, h.wait(time.Second))
	assert.Equal(t, counts{"skipped r/no_span": 2}, h.counts())
	assert.Zero(t, h.state.Spans.Len())
}

func TestEmptyTextIsNoKey(t *testing.T) {
	h := startTracer(t, traceRule(`span: correlation_data, start: 'data == 1', end: 'data == 2'`))
	assert.Empty(t, append(h.from("d/a", "1"), h.from("d/b", "2")...), "messages with no correlation data have nothing in common")
	assert.Equal(t, counts{"skipped r/no_reading": 2}, h.counts())

	h = startTracer(t, traceRule(runKeys+`, parent_span: 'data["p"]', links: 'data["l"]'`)+
		"\n"+`logs: [{name: l, topics: "d/+", span: correlation_data, span_group: r}]`)
	h.do("start", 1, `"p":"","l":["",null]`)
	assert.Empty(t, h.counts())
}

func TestEqualNumbersAreOneKey(t *testing.T) {
	h := startTracer(t, traceRule(runKeys))
	h.do("start", 7)
	assert.Equal(t, lines{"r 1s..2s"}, h.from("d/a", `{"do":"end","id":7.0}`))
}

func TestEndLingersForLateParts(t *testing.T) {
	h := startTracer(t, traceRule(runKeys+", linger: 3s"))
	h.do("start", 1)
	assert.Empty(t, h.do("end", 1))
	assert.Empty(t, h.do("event", 1))
	assert.Empty(t, h.do("end", 1))
	assert.Equal(t, lines{"r 1s..4s r@3s"}, h.wait(time.Second))
}

func TestStartForAnEndedSpanOpensAnother(t *testing.T) {
	h := startTracer(t, traceRule(runKeys+", linger: 1h"))
	h.do("start", 1)
	h.do("end", 1)
	assert.Equal(t, lines{"r 1s..2s"}, h.do("start", 1))
	assert.EqualValues(t, 1, h.state.Spans.Len())
}

func TestRedelivery(t *testing.T) {
	h := startTracer(t, traceRule(runKeys+", "+ownTime+`, attributes: [{key: k, value: 'data["k"]', optional: true}]`))
	h.do("start", 1, `"t":0`)
	for _, k := range []string{"1", "1.0", "2"} {
		h.do("event", 1, `"t":1,"k":`+k)
	}
	assert.Equal(t, lines{"r 0s..2s r{k=1}@1s r{k=2}@1s"}, h.do("end", 1, `"t":2`))

	h = startTracer(t, traceRule(ownTime))
	for _, topic := range []string{"d/a", "d/a", "d/b"} {
		h.from(topic, `{"t":0}`)
	}
	assert.Equal(t, h.spans[0].SpanID(), h.spans[1].SpanID())
	assert.Equal(t, h.spans[0].TraceID(), h.spans[1].TraceID())
	assert.NotEqual(t, h.spans[0].TraceID(), h.spans[2].TraceID())
}

func TestTimeout(t *testing.T) {
	for onTimeout, want := range map[string]lines{
		"error": {"r{error.type=timeout,mqtt2otel.incomplete=timeout} -1m0s..-30s Error"},
		"keep":  {"r{mqtt2otel.incomplete=timeout} -1m0s..-30s Ok"},
		"drop":  nil,
	} {
		h := startTracer(t, traceRule(runKeys+", "+ownTime+`, ok: "true", timeout: 30s, on_timeout: `+onTimeout))
		h.do("start", 1, `"t":-60`)
		assert.Empty(t, h.wait(29*time.Second), "it counts from the arrival")
		assert.Equal(t, want, h.wait(5*time.Second), onTimeout)
		assert.Zero(t, h.state.Spans.Len())
	}
}

func TestShutdown(t *testing.T) {
	h := startTracer(t, traceRule(runKeys+`, ok: "true", linger: 1m`))
	h.do("start", 1)
	h.do("start", 2)
	h.do("end", 2)
	h.do("end", 3)
	assert.Equal(t, lines{"r 2s..3s Ok", "r{mqtt2otel.incomplete=shutdown} 1s..4s Ok"}, h.shutDown())
	assert.Equal(t, counts{"skipped r/no_span": 1}, h.counts())
	assert.Zero(t, h.state.Spans.Len())
}

func TestOnlyTheMessageThatSendsASpanWaitsForIt(t *testing.T) {
	h := startTracer(t, traceRule(runKeys+", timeout: 1s"))
	h.do("start", 1)
	h.now = h.now.Add(time.Minute)
	h.put("d/a", `{"do":"start","id":2}`)
	h.put("d/a", `{"do":"end","id":2}`)
	batches := h.Worker.Flush()
	require.Len(t, batches, 1)
	assert.Equal(t, 2, batches[0].Len())
	for message := range batches[0].Messages() {
		assert.Equal(t, 1, message)
	}
}

func TestSharedGroupWouldDivideParts(t *testing.T) {
	assert.ErrorContains(t, start(t, traceRule(runKeys)).program.CheckSharing("g"), `shared_group: cannot stand beside rule "r"`)
	assert.NoError(t, start(t, traceRule(runKeys)).program.CheckSharing(""))
	assert.NoError(t, start(t, traceRule("kind: client")).program.CheckSharing("g"))
}

func TestDeviceThatOpensSpansWithoutEndEvictsItsOwn(t *testing.T) {
	h := startTracer(t, "limits: {open_spans: 4}\n"+traceRule(runKeys+", linger: 1h"))
	h.from("d/good", `{"do":"start","id":0}`)
	for id := range 3 {
		assert.Empty(t, h.do("start", id+1))
	}
	assert.Equal(t, lines{"r{mqtt2otel.incomplete=evicted} 2s..5s"}, h.do("start", 4))
	for id := range 100 {
		h.do("event", id+10)
		h.from(fmt.Sprint("d/new", id), fmt.Sprintf(`{"do":"start","id":%d}`, id+1000))
		assert.EqualValues(t, 4, h.state.Spans.Len())
	}
	h.from("d/good", `{"do":"end","id":0}`)
	assert.Contains(t, h.shutDown(), "r{device=good} 1s..3m26s")
}

func TestOpenSpansKeepNoPayloadAndStayFlat(t *testing.T) {
	h := start(t, "limits: {open_spans: 100}\n"+traceRule(runKeys+`, span_name: 'data["n"]', attributes: [{key: k, value: 'data["n"]'}]`))
	before := heapInUse()
	for id := range 300 {
		h.put("d/a", fmt.Sprintf(`{"do":"start","id":%d,"n":"name","pad":"%s"}`, id, strings.Repeat("x", 100_000)))
		h.Worker.Flush()
	}
	assert.Less(t, heapInUse()-before, int64(2e6))
	assert.EqualValues(t, 100, h.state.Spans.Len())
}

func TestLimitsOfASpan(t *testing.T) {
	h := startTracer(t, traceRule(runKeys+`, attributes_from: ['data["more"]']`))
	var many []string
	for i := range 200 {
		many = append(many, fmt.Sprintf(`"k%d":1`, i))
	}
	h.do("start", 1, `"more":{`+strings.Join(many, ",")+`}`)
	for range 130 {
		h.do("event", 1, `"more":{}`)
	}
	h.do("end", 1, `"more":{"k0":"`+strings.Repeat("x", 40_000)+`"}`)
	span := h.spans[0]
	assert.Equal(t, []int{128, 128}, []int{span.Attributes().Len(), span.Events().Len()})
	assert.EqualValues(t, 2, span.DroppedEventsCount())
	assert.EqualValues(t, 74, span.DroppedAttributesCount())
	device, _ := span.Attributes().Get("device")
	assert.Equal(t, "a", device.Str(), "a payload cannot crowd out what says where the span came from")
}
