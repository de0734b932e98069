package translate

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

type attributes = map[string]any

func onlyRecord(t *testing.T, out output) record {
	t.Helper()
	assert.Zero(t, out.failures)
	require.Len(t, out.records, 1)
	return out.records[0]
}

func TestLogs(t *testing.T) {
	sent := time.Date(2026, 1, 31, 15, 42, 0, 0, time.UTC)
	for _, c := range []struct {
		name, log, payload string
		want               record
	}{
		{"text", `CategoryName: c`, "hello", record{"hello", "Information", "c", arrival, attributes{}}},
		{
			"level and time from the manifest",
			`Attributes: [{Key: otel_loglevel, Value: "$(TopicPath('[1]'))"}, {Key: otel_timestamp, Value: 2026-01-31 15:42}]`, "x",
			record{"x", "Warning", "mqtt2otel", sent, attributes{"otel_loglevel": "wrn", "otel_timestamp": "2026-01-31 15:42"}},
		},
		{
			"json", `PayloadType: Json, MessageKey: m, LogLevelKey: l`,
			`{m: 5, l: 'Alrt', n: 1.5, b: true, otel_timestamp: '2026-01-31T16:42:00+01:00'}`,
			record{
				"5", "Critical", "mqtt2otel", sent,
				attributes{"l": "Alrt", "n": 1.5, "b": true, "otel_timestamp": "2026-01-31T16:42:00+01:00"},
			},
		},
		{
			"no message, level or time", `PayloadType: Json`, `{otel_loglevel: 3, otel_timestamp: 'soon'}`,
			record{
				`{otel_loglevel: 3, otel_timestamp: 'soon'}`, "Information", "mqtt2otel", arrival,
				attributes{"otel_loglevel": int64(3), "otel_timestamp": "soon"},
			},
		},
		{"a transform to text", `Transform: "ToUpper(Payload())"`, "abc", record{"ABC", "Information", "mqtt2otel", arrival, attributes{}}},
		{
			"the filter of 0.7", `Filter: "JSONPATH('string', '$.m')"`, "{m: 'abc'}",
			record{"abc", "Information", "mqtt2otel", arrival, attributes{}},
		},
		{
			"a choice of transforms",
			`PayloadType: Json, Transform: "StartsWith(Payload(), '!') ? DISSECT('!%{otel_message}') : GROK('%{WORD:otel_message}')"`,
			"!a b",
			record{"a b", "Information", "mqtt2otel", arrival, attributes{"original_value": "!a b"}},
		},
		{
			"attributes see the transform", `Transform: "DISSECT('%{a} %{b}')", Attributes: [{Key: k, Value: "$(JsonPath('$.b'))"}]`, "x y",
			record{`{"a":"x","b":"y","original_value":"x y"}`, "Information", "mqtt2otel", arrival, attributes{"k": "y"}},
		},
		{
			"a typed time", `PayloadType: Json, Transform: "DISSECT('%{otel_timestamp:DateTime[Europe/Berlin]}|%{otel_message}')"`,
			"2026-01-31 16:42|m",
			record{
				"m", "Information", "mqtt2otel", sent,
				attributes{"otel_timestamp": "2026-01-31T15:42:00Z", "original_value": "2026-01-31 16:42|m"},
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, onlyRecord(t, start(t, withOtel("a/+", "Logs: [{"+c.log+"}]")).send("a/wrn", c.payload)))
		})
	}
}

func TestLogsThatAreLeftOut(t *testing.T) {
	r := start(t, withOtel("a", "Logs: [{PayloadType: Json}]"))
	assert.Zero(t, r.send("a", `{otel_message: null}`))
	assert.Zero(t, r.send("a", `{otel_message: "m", otel_loglevel: "dbg"}`))
	assert.Zero(t, r.send("a", `{otel_message: "m"}`, message.UserProperty{Key: "otel_loglevel", Value: "T"}))
	assert.Equal(t, output{failures: 1}, r.send("a", `not JSON`))
}

func TestCaptures(t *testing.T) {
	for _, c := range []struct {
		transform, payload string
		want               attributes
	}{
		{"DISSECT('<%{a}> %{?x} %{} %{b}')", "noise <1> 2 3 4 5", attributes{"a": "1", "b": "4 5"}},
		{"DISSECT('%{a->} %{b}.')", "1    2. rest", attributes{"a": "1", "b": "2"}},
		{"DISSECT('%{a} %{+a} %{a}')", "1 2 3", attributes{"a": "123"}},
		{"DISSECT('%{+a/2} %{+a/3} %{+a/1}')", "1 2 3", attributes{"a": "312"}},
		{"DISSECT('%{+[, ]a} %{+a} %{+[:]a} %{+a}')", "1 2 3 4", attributes{"a": "1, 2, 3:4"}},
		{"DISSECT('%{*r}=%{&r} %{&s:int}=%{*s}')", "k=v 5=n", attributes{"k": "v", "n": int64(5)}},
		{
			"DISSECT('%{i:Int} %{f:float} %{d:decimal[de-DE]} %{s:string}')", "1 2.5 1.234,5 6",
			attributes{"i": int64(1), "f": 2.5, "d": 1234.5, "s": "6"},
		},
		{"DISSECT('%{i:int} %{t:datetime} %{a/b}')", "x y z", attributes{"a/b": "z"}},
		{"DISSECT('%{t:time[Asia/Tokyo]}')", "10:30", attributes{"t": "2027-01-02T01:30:00Z"}},
		{"DISSECT('%{a:int}|%{*r}=%{&r:int}')", "no match", attributes{}},
		{
			"GROK('%{IP:ip} %{NUMBER:n:float} %{INT:i:int} (?<w>\\w+)')", "at 127.0.0.1 1.5 2 ok!",
			attributes{"ip": "127.0.0.1", "n": 1.5, "i": int64(2), "w": "ok"},
		},
		{"GROK('%{TIMESTAMP_ISO8601:t:datetime}')", "2026-01-31 15:42:07", attributes{"t": "2026-01-31T15:42:07Z"}},
		{"GROK('%{INT:i:int}')", "no match", attributes{}},
	} {
		t.Run(c.transform, func(t *testing.T) {
			got := onlyRecord(t,
				start(t, withOtel("a", fmt.Sprintf("Logs: [{PayloadType: Json, Transform: %q}]", c.transform))).send("a", c.payload))
			c.want["original_value"] = c.payload
			assert.Equal(t, c.want, got.attributes)
			assert.Equal(t, c.payload, got.body)
		})
	}
}

func TestSubscriptionTransformIsForLogsOnly(t *testing.T) {
	out := start(t, preamble+`
SubscriptionGroups: [{Name: g, Transform: "RegEx('<(.*)>')", Subscriptions: [{Topic: a}]}]
Processors:
- Mqtt: {SubscriptionGroups: [{Name: g}]}
  Otel:
    Metrics: [{Name: m, Value: "ToInt(RegEx('\\d'))"}]
    Logs: [{PayloadType: Json, Transform: "DISSECT('%{n} %{otel_message}')"}, {Name: plain}]`).send("a", "1 <2 two>")
	assert.Equal(t, []string{"m=1"}, out.lines())
	require.Len(t, out.records, 2)
	assert.Equal(t, []string{"two", "2 two"}, []string{out.records[0].body, out.records[1].body})
}
