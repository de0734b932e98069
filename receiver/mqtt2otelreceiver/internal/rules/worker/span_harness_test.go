package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// runKeys make spans of messages such as {"id":1,"do":"start"}.
const runKeys = `span: 'data["id"]', start: 'data["do"] == "start"', event: 'data["do"] == "event"', end: 'data["do"] == "end"'`

// tracer is a harness for trace rules. It keeps the spans and records that it has spelled.
type tracer struct {
	*harness
	spans   []ptrace.Span
	records []plog.LogRecord
}

func startTracer(tb testing.TB, rules string) *tracer {
	tb.Helper()
	return &tracer{harness: start(tb, rules)}
}

// traceRule is a trace rule r on the topics d/{device}.
func traceRule(keys string) string {
	return `traces: [{name: r, topics: ["d/{device}"], ` + keys + `}]`
}

// do sends a part one second after the last, from the device a. more holds further members of the payload.
func (h *tracer) do(what string, id int, more ...string) lines {
	return h.from("d/a", fmt.Sprintf(`{%s}`, strings.Join(append(more, fmt.Sprintf(`"do":%q,"id":%d`, what, id)), ",")))
}

func (h *tracer) from(topic, payload string) lines {
	h.now = h.now.Add(time.Second)
	h.put(topic, payload)
	return h.sent()
}

func (h *tracer) wait(d time.Duration) lines {
	h.now = h.now.Add(d)
	h.Tick(h.now, true)
	return h.sent()
}

func (h *tracer) shutDown() lines {
	h.Drain(h.now)
	return h.sent()
}

// sent spells each span as "name{attributes} start..end status event@time".
func (h *tracer) sent() (spelled lines) {
	built := output.Build(h.Worker.Flush())
	for _, batch := range built.Logs {
		h.records = append(h.records, batch.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0))
	}
	for _, batch := range built.Traces {
		for _, resource := range batch.ResourceSpans().All() {
			for _, span := range resource.ScopeSpans().At(0).Spans().All() {
				h.spans, spelled = append(h.spans, span), append(spelled, spellSpan(span))
			}
		}
	}
	return spelled
}

func spellSpan(span ptrace.Span) string {
	line := fmt.Sprintf("%s%s %s..%s", span.Name(), spell(span.Attributes()), sinceEpoch(span.StartTimestamp()), sinceEpoch(span.EndTimestamp()))
	if code := span.Status().Code(); code != ptrace.StatusCodeUnset {
		line += " " + code.String()
	}
	for _, event := range span.Events().All() {
		line += fmt.Sprintf(" %s%s@%s", event.Name(), spell(event.Attributes()), sinceEpoch(event.Timestamp()))
	}
	return line
}
