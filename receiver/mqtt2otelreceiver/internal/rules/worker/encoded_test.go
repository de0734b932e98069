package worker

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

const (
	otlpMetric = `{"resourceMetrics":[{"resource":{"attributes":[{"key":"device","value":{"stringValue":"forged"}},
{"key":"device","value":{"stringValue":"twice"}},{"key":"own","value":{"intValue":"1"}}]},"scopeMetrics":[{"metrics":[
{"name":"e","sum":{"isMonotonic":true,"aggregationTemporality":1,"dataPoints":[{"timeUnixNano":"5","asInt":"-3"}]}}]}]}]}`
	otlpLog  = `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"hello"}}]}]}]}`
	otlpSpan = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"s","traceId":"0af7651916cd43dd8448eb211c80319c"}]}]}]}`
)

func metricAsProto(t *testing.T) string {
	t.Helper()
	metrics, err := new(pmetric.JSONUnmarshaler).UnmarshalMetrics([]byte(otlpMetric))
	require.NoError(t, err)
	raw, err := new(pmetric.ProtoMarshaler).MarshalMetrics(metrics)
	require.NoError(t, err)
	return string(raw)
}

// nest wraps content in length-delimited fields, the outermost first.
func nest(content string, fields ...protowire.Number) string {
	if len(fields) == 0 {
		return content
	}
	return string(protowire.AppendString(protowire.AppendTag(nil, fields[0], protowire.BytesType), nest(content, fields[1:]...)))
}

func TestEncodedMetricsPassUnchanged(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(metricAsProto(t)))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	for keys, payload := range map[string]string{
		"encoding: otlp_json": "\ufeff" + otlpMetric, "encoding: otlp_proto": metricAsProto(t),
		"encoding: otlp_proto, decode: {compression: gzip}": zipped.String(),
	} {
		h := start(t, oneRule(keys+", resource_attributes: [{key: site, literal: x}]"))
		h.put("d/a", payload)
		h.put("d/b", payload)
		batches := h.Worker.Flush()
		require.Len(t, batches, 1, h.counts())
		_, second, ok := batches[0].Split()
		require.True(t, ok)
		resources := output.Build([]output.Batch{second}).Metrics[0].ResourceMetrics()
		require.Equal(t, 1, resources.Len())
		assert.Equal(t, 3, resources.At(0).Resource().Attributes().Len())
		assert.Equal(t, "{device=b,own=1,site=x}", spell(resources.At(0).Resource().Attributes()))
		assert.Equal(t, lines{"e int(-3)"}, h.points(resources.At(0).ScopeMetrics().At(0).Metrics().At(0)))
		assert.Zero(t, h.state.Series.Len())
	}
}

func TestEncodedLogsAndSpans(t *testing.T) {
	h := startTracer(t, "logs: [{name: l, topics: l, encoding: otlp_json}]\ntraces: [{name: t, topics: t, encoding: otlp_json}]")
	assert.Equal(t, lines{"s .."}, h.from("t", otlpSpan))
	h.from("l", otlpLog)
	assert.Equal(t, "hello", h.records[0].Body().Str())
}

func TestBadEncodedPayloads(t *testing.T) {
	deepList := ""
	for range 1000 {
		deepList = nest(deepList, 5, 1)
	}
	for name, c := range map[string]struct{ encoding, payload, cause string }{
		"cut short":       {"otlp_proto", metricAsProto(t)[:30], "decode"},
		"not UTF-8":       {"otlp_proto", nest("\xff", 1, 2, 2, 1), "decode"},
		"too deep":        {"otlp_proto", nest(deepList, 1, 1, 1, 2), "too_deep"},
		"old and deep":    {"otlp_proto", nest(deepList, 1, 1000, 1, 3, 2), "too_deep"},
		"empty points":    {"otlp_proto", nest(strings.Repeat(nest("", 1), 1_000_000), 1, 2, 2, 5), "limit"},
		"too many points": {"otlp_proto", nest(strings.Repeat(nest("", 1), 100_001), 1, 2, 2, 5), "limit"},
		"another signal":  {"otlp_json", otlpLog, "decode"},
		"deep JSON":       {"otlp_json", `{"resourceMetrics":` + strings.Repeat("[", 100_000), "too_deep"},
		"wide JSON":       {"otlp_json", `{"resourceMetrics":[` + strings.Repeat("{},", 600_000) + "{}]}", "limit"},
		"a false type":    {"otlp_json", `{"resourceMetrics":3}`, "decode"},
	} {
		h := start(t, oneRule("encoding: "+c.encoding))
		assert.Empty(t, h.send("d/a", c.payload), name)
		assert.Equal(t, counts{"failures r//" + c.cause: 1, "blocked r/": 1}, h.counts(), name)
	}
}

func TestMistakenEncodingsGetAHint(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(metricAsProto(t)))
	require.NoError(t, errors.Join(err, w.Close()))
	for _, c := range []struct{ encoding, payload, hint string }{
		{"otlp_proto", otlpMetric, "set encoding: otlp_json"},
		{"otlp_proto", zipped.String(), "set decode.compression: gzip"},
		{"otlp_json", metricAsProto(t), "set encoding: otlp_proto"},
	} {
		var detail string
		h := startWith(t, oneRule("encoding: "+c.encoding), Settings{Explain: func(step Step) {
			if step.Failure != nil {
				detail = step.Failure.Detail
			}
		}})
		h.put("d/a", c.payload)
		assert.Contains(t, detail, c.hint)
		assert.NotContains(t, detail, "decode.format", "it cannot stand beside encoding")
	}
}

// shouting is an encoding extension for logs.
type shouting struct{}

func (shouting) Start(context.Context, component.Host) error { return nil }
func (shouting) Shutdown(context.Context) error              { return nil }

func (shouting) UnmarshalLogs(raw []byte) (plog.Logs, error) {
	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr(string(raw) + "!")
	return logs, nil
}

func TestEncodingExtension(t *testing.T) {
	set := program.Settings{Extensions: func() map[component.ID]component.Component {
		return map[component.ID]component.Component{component.MustNewID("shouting"): shouting{}}
	}}
	h := newHarness(compile(t, `logs: [{name: r, topics: "+", encoding: shouting}]`, set), Settings{})
	assert.Equal(t, lines{"Unspecified hey!"}, h.send("a", "hey"))
	assert.Empty(t, h.send("b", "\xff"), "a backend would refuse the request")

	for rules, want := range map[string]string{
		oneRule("encoding: shouting"):                                  "does not decode metrics",
		oneRule("encoding: whispering"):                                "listed under service::extensions",
		oneRule("encoding: otlp_json, items: [{name: x}]"):             "items: cannot stand beside encoding",
		oneRule("encoding: otlp_json, for_each: data"):                 "for_each: cannot stand beside encoding",
		oneRule("encoding: otlp_json, decode: {format: json}"):         "decode.format: cannot stand beside encoding",
		oneRule("encoding: otlp_json, timestamp: {value: data}"):       "timestamp: cannot stand beside encoding",
		`logs: [{name: l, topics: x, encoding: shouting, body: data}]`: "body: cannot stand beside encoding",
	} {
		_, err := builtin.Compile(configtest.Rules(t, rules), set)
		assert.ErrorContains(t, err, want, rules)
	}
}
