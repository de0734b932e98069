package otlp

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pipeline"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// FuzzProto checks that what passes can be read by a backend, here by the reference implementation of protobuf.
func FuzzProto(f *testing.F) {
	metrics := pmetric.NewMetrics()
	metric := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName("t")
	metric.SetEmptyHistogram().DataPoints().AppendEmpty().Attributes().PutEmptySlice("k").AppendEmpty().SetStr("v")
	seed, err := new(pmetric.ProtoMarshaler).MarshalMetrics(metrics)
	require.NoError(f, err)
	f.Add(string(seed))

	const maxDepth, maxSize = 64, 1 << 20
	text, err := decode.New(config.Decode{Format: "text"}, decode.Settings{MaxDepth: maxDepth, MaxSize: maxSize})
	require.NoError(f, err)
	read, err := New(pipeline.SignalMetrics, Proto, nil, maxDepth)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, raw string) {
		payload := &decode.Payload{Decoder: text, Budget: value.NewBudget(maxSize)}
		payload.Reset(&message.Message{Payload: raw})
		encoded, _, err := read(payload, nil)
		if raw == string(seed) {
			require.NoError(t, err)
		}
		if err == nil {
			require.NoError(t, proto.Unmarshal(encoded, new(metricspb.MetricsData)))
		}
	})
}
