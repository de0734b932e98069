package diagnostics

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	observed "go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

type rig struct {
	engine   *worker.Worker
	state    *state.State
	logs     *observed.ObservedLogs
	statuses []error
	now      time.Time
}

func newRig(t *testing.T, rules string) *rig {
	t.Helper()
	core, logs := observed.New(zap.DebugLevel)
	logger := zap.New(core)
	r := &rig{logs: logs, now: time.Unix(1773480400, 0)}
	observer := NewObserver(logger, safelog.NewLimiter(logger), func(err error) { r.statuses = append(r.statuses, err) })
	compiled, err := builtin.Compile(configtest.Rules(t, rules), program.Settings{})
	require.NoError(t, err)
	r.state = state.New(compiled.Limits, compiled.Delta)
	r.engine = worker.New(compiled, r.state, worker.Settings{Observer: observer})
	return r
}

func (r *rig) send(topic, payload string, properties ...message.UserProperty) {
	r.engine.Process(&message.Message{Topic: topic, Payload: payload, UserProperties: properties, Received: r.now})
}

const oneItem = `metrics: [{name: r, topics: "#", items: [{name: x, value: 'data["x"]'}]}]`

func TestOneLineForEachChangeOfState(t *testing.T) {
	r := newRig(t, "error_handling: {blocked_topic_limit: 1, retry_after: 1m, log_message_details: true}\n"+oneItem)
	for range 10_000 {
		r.send("a\n\x1b[2J", `{"X":1}`, message.UserProperty{Key: "k", Value: "v"})
	}
	require.Equal(t, 1, r.logs.Len())
	line := r.logs.TakeAll()[0]
	assert.Equal(t, "Item is blocked for this topic and is tried again in 1m0s", line.Message)
	assert.Equal(t, map[string]any{
		"rule": "r", "item": "x", "topic": `a\n\x1b[2J`, "blocked_topics": int64(1), "blocked_topic_limit": int64(1),
		"cause": "absent", "key": "value", "reason": `data["x"] is absent`,
		"detail": `did you mean "X"?`, "payload": `{"X":1}`, "user_properties": []any{"k=v"},
	}, line.ContextMap())

	r.send("b", "{}")
	r.now = r.now.Add(time.Minute)
	r.send("c", `{"x":1}`)
	require.Equal(t, 2, r.logs.Len())
	assert.Contains(t, r.logs.All()[0].Message, "Item is deactivated")
	assert.Contains(t, r.logs.All()[1].Message, "Item works again")
	require.Len(t, r.statuses, 2)
	assert.ErrorContains(t, r.statuses[0], `item "x" of rule "r"`)
	assert.NoError(t, r.statuses[1])
}

func TestByDefaultTheLogHasNoPayloadAndSaysHowToSeeMore(t *testing.T) {
	r := newRig(t, oneItem)
	r.send("t", `{"wifi_password":"s3cret"`)
	require.Equal(t, 1, r.logs.Len())
	fields := fmt.Sprint(r.logs.All()[0].ContextMap())
	assert.NotContains(t, fields, "s3cret")
	assert.Contains(t, fields, "log_message_details: true")
}

func TestTopicThatFlapsIsLoggedOnceInTenMinutes(t *testing.T) {
	r := newRig(t, oneItem)
	for range 20 * 60 {
		r.send("t", "???")
		r.send("t", "???")
		r.send("t", `{"x":1}`)
		r.now = r.now.Add(time.Second)
	}
	var texts []string
	for _, line := range r.logs.All() {
		texts = append(texts, line.Message)
	}
	const blocked, recovered = "Rule is blocked for this topic until a retry succeeds", "Rule works again on this topic"
	assert.Equal(t, []string{blocked, recovered, blocked, recovered}, texts)
}

func TestFailuresThatBlockNothingAreLoggedSparingly(t *testing.T) {
	r := newRig(t, "error_handling: {block_topics: false}\n"+oneItem)
	for range 10_000 {
		r.send("t", "???")
	}
	require.Equal(t, 1, r.logs.Len())
	assert.Equal(t, "Rule failed", r.logs.All()[0].Message)
}

func TestDeactivationPassesASpentRateLimit(t *testing.T) {
	r := newRig(t, "error_handling: {blocked_topic_limit: 100, retry_after: 0}\n"+oneItem)
	for i := range 101 {
		r.send(fmt.Sprint(i), "???")
	}
	assert.Less(t, r.logs.Len(), 30)
	assert.Equal(t, 1, r.logs.FilterMessage("Rule is deactivated for all topics until the Collector reloads").Len())
}

func TestDetailsOffKeepsTheMessageOutOfEveryKindOfFailure(t *testing.T) {
	const marker = "s3cret"
	cases := []struct{ keys, payload string }{
		{`items: [{name: i}]`, `{"M`},
		{`decode: {format: xml}, items: [{name: i}]`, `<M></a>`},
		{`decode: {format: csv}, items: [{name: i}]`, `M,M`},
		{`items: [{name: i}]`, strings.Repeat(`{"M":`, 99)},
		{`items: [{name: i, value: 'data[user_properties["M_"]]'}]`, `{"M":1}`},
		{`items: [{name: i, value: 'data["x"]'}]`, `{"M":1}`},
		{`items: [{name: i}]`, `"M"`},
		{`items: [{name: i, value: 'data * 2'}]`, `"M"`},
		{`where: 'data * 2 > 1', items: [{name: i}]`, `"M"`},
		{`for_each: 'Duration(data)', items: [{name: i}]`, `"M"`},
		{`timestamp: {value: data}, items: [{name: i, value: 1}]`, `"M"`},
		{`attributes_from: data, items: [{name: i, value: 1}]`, `"M"`},
		{`items: [{name_from: data, value: 1}]`, `["M"]`},
		{`items: [{flatten: data, type: counter}]`, `{"M":-1}`},
		{`items: [{flatten: data, type: total}, {flatten: data, type: counter}]`, `{"M":1}`},
		{`items: [{flatten: data, overrides: [{log: {message: item.name}}]}]`, `{"M":1}`},
		{`items: [{flatten: data, type: total}]`, `{"a":1,"b":1,"M":1}`},
		{`for_each: data, items: [{name: i, value: 1}]`, `["M","M","M","M"]`},
	}
	for _, details := range []bool{true, false} {
		for _, test := range cases {
			r := newRig(t, fmt.Sprintf(`
limits: {records_per_message: 3, series: 2}
error_handling: {log_message_details: %v, blocked_topic_limit: 0}
metrics: [{name: r, topics: "#", %s}]`, details, test.keys))
			r.send("t", strings.ReplaceAll(test.payload, "M", marker), message.UserProperty{Key: "M_", Value: marker + "!"})
			require.NotZero(t, r.logs.Len(), test.keys)
			written := fmt.Sprint(r.statuses)
			for _, line := range r.logs.All() {
				written += fmt.Sprint(line.Message, line.ContextMap())
			}
			assert.Equal(t, details, strings.Contains(written, marker), "%s: %s", test.keys, written)
		}
	}
}

func TestReportingKeepsNoMessageAlive(t *testing.T) {
	r := newRig(t, `
error_handling: {blocked_topic_limit: 0}
metrics: [{name: r, topics: "#", items: [{flatten: data, type: counter}, {name: i, value: 'data["text"]'}]}]`)
	packet := `topic{"leaf": -1, "text": "` + strings.Repeat("x", 60_000) + `"}`
	memory := weak.Make(unsafe.StringData(packet))
	r.send(packet[:5], packet[5:], message.UserProperty{Key: packet[:1], Value: packet[:2]})
	require.Equal(t, 2, r.logs.FilterMessageSnippet("is deactivated").Len())
	// The engine may keep the message at hand until the next.
	r.send("other", `{"a": 1, "b": 2, "c": 3}`)
	r.engine.Flush()
	runtime.GC()
	assert.Nil(t, memory.Value())
	runtime.KeepAlive(r)
}
