//go:build backends

package backends

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

type jaeger struct{ *backend }

// startJaeger runs the built-in config. That has a dozen fixed ports, so each Jaeger gets a loopback address of its own.
func startJaeger(t *testing.T) jaeger {
	t.Helper()
	host := fmt.Sprintf("127.1.%d.%d", rand.IntN(256), rand.IntN(256))
	process := testenv.NewProcess(t, testenv.Path(t, "bin", "tools", "jaeger"),
		"--set", "extensions.jaeger_query.http.endpoint="+host+":16686",
		"--set", "extensions.jaeger_query.grpc.endpoint="+host+":16685",
		"--set", "extensions.healthcheckv2.grpc.endpoint="+host+":13132")
	// Otherwise Jaeger sends spans of its own queries to localhost:4317.
	process.Env = []string{"JAEGER_LISTEN_HOST=" + host, "OTEL_TRACES_SAMPLER=always_off"}
	b := &backend{
		Process: process, t: t, exporter: "otlp_grpc/jaeger",
		otlpAddr: host + ":4317", queryAddr: host + ":16686", readyText: "Everything is ready",
	}
	b.start()
	return jaeger{b}
}

// span is what Jaeger's page shows of a span.
type span struct {
	Name, Parent string
	Duration     time.Duration
	Events       []string
	Failed       bool
	Warnings     []string
}

// storedSpan is a span in the answers that Jaeger gives to its page.
type storedSpan struct {
	SpanID, OperationName string
	// Duration is in microseconds.
	Duration   time.Duration
	References []struct{ RefType, SpanID string }
	Tags       []storedTag
	Logs       []struct{ Fields []storedTag }
	Warnings   []string
}

type storedTag struct {
	Key   string
	Value json.RawMessage
}

func tagValue(tags []storedTag, key string) string {
	for _, tag := range tags {
		if tag.Key == key {
			return strings.Trim(string(tag.Value), `"`)
		}
	}
	return ""
}

func (s storedSpan) shown(trace []storedSpan) span {
	shown := span{
		Name: s.OperationName, Duration: s.Duration * time.Microsecond,
		Failed: tagValue(s.Tags, "error") == "true", Warnings: s.Warnings,
	}
	for _, event := range s.Logs {
		shown.Events = append(shown.Events, tagValue(event.Fields, "event"))
	}
	for _, reference := range s.References {
		for _, other := range trace {
			if reference.RefType == "CHILD_OF" && reference.SpanID == other.SpanID {
				shown.Parent = other.OperationName
			}
		}
	}
	return shown
}

// await waits until a search gives exactly these spans, in the order of their names.
func (j jaeger) await(search url.Values, want ...span) {
	j.t.Helper()
	search.Set("limit", "1000")
	await(j.t, want, func() []span {
		var answer struct {
			Data []struct{ Spans []storedSpan }
		}
		require.NoError(j.t, json.Unmarshal(j.get("/api/traces", search), &answer))
		var spans []span
		for _, trace := range answer.Data {
			for _, stored := range trace.Spans {
				spans = append(spans, stored.shown(trace.Spans))
			}
		}
		slices.SortFunc(spans, func(a, b span) int { return strings.Compare(a.Name, b.Name) })
		return spans
	})
}

const laundry = `
traces:
  - name: wash
    topics: ["laundry/{machine}/state"]
    timestamp: {value: 'data["time"]'}
    span: 'captures["machine"]'
    start: 'data["state"] == "running"'
    event: 'data["step"] != nil'
    event_name: 'data["step"]'
    end: 'data["state"] != "running"'
    error: 'data["state"] == "fault"'
    resource_attributes: [{key: service.name, literal: laundry}]
  - name: dose
    topics: ["laundry/{machine}/dose"]
    timestamp: {value: 'data["time"]'}
    duration: 'data["seconds"]'
    span_group: wash
    parent_span: 'captures["machine"]'
    resource_attributes: [{key: service.name, literal: pumps}]`

func TestJaegerShowsARunWithItsStepsAndItsChild(t *testing.T) {
	t.Parallel()
	spans := startJaeger(t)
	s := startSite(t, spans.backend, laundry)
	start := time.Now().Add(-time.Hour).Unix()
	s.Publish("laundry/m1/state", fmt.Sprintf(`{"time": %d, "state": "running", "step": "soak"}`, start))
	s.Publish("laundry/m1/dose", fmt.Sprintf(`{"time": %d, "seconds": 1.5}`, start+60))
	s.Publish("laundry/m1/state", fmt.Sprintf(`{"time": %d, "state": "running", "step": "spin"}`, start+600))
	s.Publish("laundry/m1/state", fmt.Sprintf(`{"time": %d, "state": "fault"}`, start+900))

	spans.await(url.Values{"service": {"laundry"}, "tag": {"machine:m1"}},
		span{Name: "dose", Parent: "wash", Duration: 1500 * time.Millisecond},
		span{Name: "wash", Duration: 15 * time.Minute, Events: []string{"soak", "spin"}, Failed: true})
}

const welds = `traces: [{name: weld, topics: [welds], duration: data}]`

// unnamedService is where Jaeger lists the spans that have no service.name.
const unnamedService = "missing-service-name"

func TestJaegerGetsEverySpanThroughAnOutage(t *testing.T) {
	t.Parallel()
	spans := startJaeger(t)
	s := startSite(t, spans.backend, welds)
	s.duringOutage(spans.backend, func() {
		for range 200 {
			s.Publish("welds", "2")
		}
	})
	spans.await(url.Values{"service": {unnamedService}}, slices.Repeat([]span{{Name: "weld", Duration: 2 * time.Second}}, 200)...)
}

func TestJaegerGetsSpansBesideLogs(t *testing.T) {
	t.Parallel()
	spans := startJaeger(t)
	s := startSite(t, spans.backend, welds+"\n"+textLogs)
	s.Publish("devices/robot/log", "tip changed")
	s.collector.WaitLog("The backend takes traces but not logs")
	s.Publish("welds", "2")
	spans.await(url.Values{"service": {unnamedService}, "operation": {"weld"}}, span{Name: "weld", Duration: 2 * time.Second})
}
