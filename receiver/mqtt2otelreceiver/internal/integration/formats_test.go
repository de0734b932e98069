//go:build integration

package integration

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func gzipped(t *testing.T, content string) string {
	t.Helper()
	var stream bytes.Buffer
	w := gzip.NewWriter(&stream)
	_, err := w.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return stream.String()
}

func TestBinaryPayloadsArriveBesideBadOnes(t *testing.T) {
	t.Parallel()
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	collector := testenv.StartCollector(t, sink.Config(`
endpoint: `+broker.Endpoint+`
metrics:
  - {name: cbor, topics: ["cbor/{id}"], decode: {format: cbor}, items: [{name: cbor, value: 'data["1"]'}]}
  - {name: msgpack, topics: ["msgpack/{id}"], decode: {format: msgpack, compression: gzip}, items: [{name: msgpack, flatten: data}]}
  - {name: frame, topics: ["frame/{id}"], items: [{name: frame, value: 'Unpack(payload_bytes, 0, "int16le")'}]}
  - name: protobuf
    topics: ["protobuf/{id}"]
    decode: {format: protobuf, message: acme.Meter, schema: "`+testenv.Path(t, "testdata", "protobuf-zeros-and-enums", "meter.proto")+`"}
    items: [{name: protobuf, value: 'data["power_w"]'}]`))

	for _, bad := range []struct{ rule, id, payload, cause string }{
		{"cbor", "deep", strings.Repeat("\x81", 100_000) + "\x00", "too_deep"},
		{"cbor", "cut", "\xa1\x01\xf9\x4d", "decode"},
		{"msgpack", "bomb", gzipped(t, strings.Repeat("\x00", 3<<20)), "limit"},
		{"protobuf", "false_length", "\x0a\xff\xff\xff\xff\x07", "decode"},
	} {
		testenv.MosquittoPub(t, broker.Addr, bad.rule+"/"+bad.id, bad.payload, "-s")
		collector.WaitMetric(1, "failures", "rule="+bad.rule, "cause="+bad.cause)
	}
	testenv.MosquittoPub(t, broker.Addr, "cbor/a", "\xa1\x01\xf9\x4d\x60", "-s")
	testenv.MosquittoPub(t, broker.Addr, "msgpack/a", gzipped(t, "\x81\xa1t\xca\x41\xaa\x66\x66"), "-s")
	testenv.MosquittoPub(t, broker.Addr, "frame/a", "\x00\x00", "-s")
	testenv.MosquittoPub(t, broker.Addr, "protobuf/a", "\x10\xff\x31", "-s")
	values := map[string]float64{}
	for _, point := range sink.WaitPoints(4) {
		values[point.Name+" "+point.Attributes["id"]] = point.Value
	}
	assert.Equal(t, map[string]float64{"cbor a": 21.5, "msgpack.t a": 21.3, "frame a": 0, "protobuf a": -3200}, values)
}

func TestAnEncodingExtensionReadsPayloads(t *testing.T) {
	t.Parallel()
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	collector := testenv.StartCollector(t, sink.Config(`
endpoint: `+broker.Endpoint+`
metrics: [{name: points, topics: ["metrics/{device}"], encoding: otlp_encoding}]
logs: [{name: records, topics: ["logs/{device}"], encoding: otlp_encoding/json, decode: {compression: gzip}}]`),
		"--config", "yaml:{extensions: {otlp_encoding: {protocol: otlp_proto}, otlp_encoding/json: {protocol: otlp_json}}, "+
			"service: {extensions: [otlp_encoding, otlp_encoding/json]}}")

	metrics := pmetric.NewMetrics()
	resource := metrics.ResourceMetrics().AppendEmpty()
	resource.Resource().Attributes().PutStr("device", "forged")
	metric := resource.ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName("heap.free")
	metric.SetEmptyGauge().DataPoints().AppendEmpty().SetIntValue(48128)
	asProto, err := (&pmetric.ProtoMarshaler{}).MarshalMetrics(metrics)
	require.NoError(t, err)
	testenv.MosquittoPub(t, broker.Addr, "metrics/torn", string(asProto[:len(asProto)-1]), "-s")
	collector.WaitMetric(1, "failures", "rule=points", "cause=decode")
	testenv.MosquittoPub(t, broker.Addr, "metrics/kiosk", string(asProto), "-s")
	sink.WaitPoints(1)
	resource.Resource().Attributes().PutStr("device", "kiosk")
	got, err := (&pmetric.JSONMarshaler{}).MarshalMetrics(sink.Metrics()[0])
	require.NoError(t, err)
	want, err := (&pmetric.JSONMarshaler{}).MarshalMetrics(metrics)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))

	logs := plog.NewLogs()
	logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty().Body().SetStr("door open")
	asJSON, err := (&plog.JSONMarshaler{}).MarshalLogs(logs)
	require.NoError(t, err)
	testenv.MosquittoPub(t, broker.Addr, "logs/kiosk", gzipped(t, string(asJSON)), "-s")
	assert.Equal(t, "door open", sink.WaitRecords(1)[0].Body().Str())
}
