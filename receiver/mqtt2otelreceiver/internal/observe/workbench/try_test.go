package workbench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func serve(source Source, request *http.Request) (status int, answer gjson.Result) {
	mux := http.NewServeMux()
	Register(mux, source)
	recorder := httptest.NewRecorder()
	mux.ServeHTTP(recorder, request)
	return recorder.Code, gjson.Parse(recorder.Body.String())
}

// try sends each payload on the topic t.
func try(tb testing.TB, rules string, payloads ...string) (status int, answer gjson.Result) {
	tb.Helper()
	messages := []map[string]string{}
	for _, payload := range payloads {
		messages = append(messages, map[string]string{"topic": "t", "payload": payload})
	}
	body, err := json.Marshal(map[string]any{"rules": rules, "messages": messages})
	require.NoError(tb, err)
	request := httptest.NewRequest(http.MethodPost, "/api/try", strings.NewReader(string(body)))
	request.Header.Set("Content-Type", "application/json")
	return serve(Source{Config: config.Default()}, request)
}

func rule(keys string) string { return "metrics: [{name: r, topics: [t], " + keys + "}]" }

// repeated joins count copies of a format, each with its number.
func repeated(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(parts, ", ")
}

func TestATryGivesWhatATestExpects(t *testing.T) {
	status, answer := try(t, rule(`items: [{name: opened, type: counter, value: 'data["n"]'}]`), `{"n": 2}`, `{"m": 1}`)
	require.Equal(t, http.StatusOK, status)
	assert.JSONEq(t, `{"errors": [], "logs": [], "spans": [], "points": [["opened", 2, "counter"]],
		"failures": [["r", "opened", "t", "absent"]],
		"unread": [{"key": "m", "item": "{name: m, value: 'data[\"m\"]'}"}]}`,
		answer.Get(`{errors,logs,spans,unread,"points":points.#.[name,value,type],"failures":failures.#.[rule,item,topic,cause]}`).Raw)
}

func TestErrorsHaveTheirLine(t *testing.T) {
	const head = "metrics:\n  - name: r\n    topics: [t]\n    items:\n"
	for items, want := range map[string]string{
		"      - {name: a, value: 'data['}\n      - {name: b}\n      - {name: c, type: gouge}": "[5,7]",
		"      - name: a\n        unti: W": "[6]",
		"      - name: a\n\tunit: W":       "[6]",
	} {
		_, answer := try(t, head+items, "1")
		assert.Equal(t, want, answer.Get("errors.#.line").Raw, answer.Raw)
		assert.Equal(t, "[]", answer.Get("points").Raw)
	}
}

func TestATryReadsNoFileAndNoVariable(t *testing.T) {
	table := testenv.WriteFile(t, "assets.csv", "id,site\na,hunter2\n")
	schema := testenv.WriteFile(t, "m.proto", `syntax = "proto3"; message M { double v = 1; }`)
	for _, rules := range []string{
		"tables: {assets: {file: " + table + ", key: id}}",
		rule("decode: {format: protobuf, message: M, schema: " + schema + "}, items: [{name: v}]"),
		"logs: [{name: r, topics: [t], decode: {format: hivemq_event_log, extensions: " + t.TempDir() + "}}]",
	} {
		_, answer := try(t, rules, "1")
		assert.Contains(t, answer.Get("errors.0.message").Str, "files cannot be read here", rules)
	}
	_, answer := try(t, "rule_files: ["+table+"]", "1")
	assert.Contains(t, answer.Get("errors.0.message").Str, "not a known key")

	t.Setenv("SECRET", "hunter2")
	text := "${env:SECRET} ${file:" + table + "}"
	_, answer = try(t, rule("attributes: [{key: k, literal: '"+text+"'}], items: [{name: v}]"), "1")
	assert.Equal(t, text, answer.Get("points.0.attributes.k").Str)
}

func TestTooLargeARequestIsRefused(t *testing.T) {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x]"
	for i := range 9 {
		aliases += fmt.Sprintf("\na%d: &a%[1]d [%s]", i+1, repeated(8, fmt.Sprint("*a", i)))
	}
	plain := rule("items: [{name: v}]")
	for name, test := range map[string]struct {
		rules    string
		payloads []string
	}{
		"payload":  {plain, []string{strings.Repeat("1", maxRequest)}},
		"messages": {plain, make([]string, maxMessages+1)},
		"text":     {plain + strings.Repeat("\n", maxRulesSize), nil},
		"list":     {"metrics: [" + repeated(maxEntries+1, "{}") + "]", nil},
		"depth":    {"metrics: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), nil},
		"aliases":  {aliases, nil},
		"cycle":    {"metrics: &a [*a]", nil},
	} {
		status, answer := try(t, test.rules, test.payloads...)
		assert.Equal(t, http.StatusRequestEntityTooLarge, status, name)
		assert.Contains(t, answer.Get("error").Str, "too large", name)
	}
}

func TestATryStopsAtItsLimits(t *testing.T) {
	list := "[" + repeated(200, "%d") + "]" + strings.Repeat(" ", 10_000)
	for name, rules := range map[string]string{
		"points": rule("for_each: [data, data], items: [{name: v, value: element.value}]"),
		"skips":  rule("for_each: [data, data], items: [{name: v, where: 'false'}]"),
		"bytes":  "logs: [{name: r, topics: [t], decode: {format: json}, for_each: data, body: payload_bytes}]",
	} {
		_, answer := try(t, rules, list, list, list)
		assert.Contains(t, answer.Get("errors.0.message").Str, "the try was stopped", name)
	}

	past := time.Now().Add(-time.Second)
	_, errs := compile(rule("items: [{name: v}]"), config.Default(), past)
	require.Len(t, errs, 1)
	assert.Contains(t, errs[0].Message, "to compile")
	compiled, _ := compile(rule("items: [{name: v}]"), config.Default(), time.Time{})
	sent, err := parseMessages([]json.RawMessage{[]byte(`{"topic": "t", "payload": 1}`)})
	require.NoError(t, err)
	answer, err := run(compiled, sent, past)
	require.NoError(t, err)
	assert.Len(t, answer.Errors, 1)
	assert.Empty(t, answer.Points)
}

// BenchmarkCostlyTry measures requests that are made to take as long as they can.
func BenchmarkCostlyTry(b *testing.B) {
	list := "[" + repeated(100_000, "%d") + "]"
	// Each of these rules has 13 of the nodes that maxNodes limits.
	slow := `{name: r%d, topics: [t], items: [{name: v, value: 'Len(ExtractPatterns(payload, "(?P<a>(\\d|,| ){1,900}x%d)"))'}]}`
	pattern := `{name: v, where: 'IsMatch(topic, "(\\pL{900}|\\pN{900}|\\pS{900})%d")'}`
	grok := `{name: r%d, topics: [t], decode: {format: grok, pattern: '%{COMBINEDAPACHELOG}%{IP}%d'}}`
	for name, test := range map[string]struct {
		rules    string
		payloads []string
	}{
		"many rules":    {"metrics: [" + repeated(maxNodes/14, slow) + "]", []string{list}},
		"many messages": {"metrics: [" + repeated(1, slow) + "]", strings.Fields(repeated(100, strings.Repeat("1", 9000)))},
		"loops":         {rule(`for_each: [data, data], where: 'Len(SHA256(payload)) == element.value', items: [{name: v}]`), []string{list}},
		"patterns":      {rule("items: [" + repeated(900, pattern) + "]"), nil},
		"grok":          {"logs: [" + repeated(400, grok) + "]", nil},
		"faults":        {"metrics: [" + repeated(4, "{items: ["+repeated(1000, "{}")+"]}") + "]", nil},
		"a late typo": {
			"metrics: [" + repeated(3, "{items: ["+repeated(1000, "{}")+"]}") + ", {items: [" + repeated(990, "{}") + ", {x: 1}]}]", nil,
		},
		"output": {rule("items: [{flatten: data}]"), []string{"[" + repeated(maxSteps-1, "%d") + "]"}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				status, _ := try(b, test.rules, test.payloads...)
				require.Equal(b, http.StatusOK, status)
			}
		})
	}
}
