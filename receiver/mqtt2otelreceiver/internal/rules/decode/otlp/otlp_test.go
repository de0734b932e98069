package otlp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func TestAFieldOfTheWrongTypeIsDescribedWithoutGoNames(t *testing.T) {
	const want = "a field does not have the type or the length that OTLP gives it"
	json, err := decode.New(config.Decode{Format: "json"}, decode.Settings{MaxDepth: 64})
	require.NoError(t, err)
	for _, c := range []struct{ encoding, payload, want string }{
		{JSON, `{"resourceMetrics":"x"}`, want + `, near "{\"resourceMetrics\":\"x\"}" (as metrics in otlp_json)`},
		{Proto, "\x08\x01", want + " (as metrics in otlp_proto)"},
	} {
		read, err := New(pipeline.SignalMetrics, c.encoding, nil, 64)
		require.NoError(t, err)
		payload := &decode.Payload{Decoder: json, Budget: value.NewBudget(0)}
		payload.Reset(&message.Message{Payload: c.payload})
		_, _, err = read(payload, nil)
		assert.EqualError(t, err, c.want)
	}
}
