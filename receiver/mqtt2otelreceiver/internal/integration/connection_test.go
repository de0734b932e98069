//go:build integration

//nolint:thelper // What eachProtocol runs is a test.
package integration

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestAFallbackEndpointCarriesOnTheSession(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newNumberStream(t)
		first, second := testenv.StartProxy(t, s.broker.Addr), testenv.StartProxy(t, s.broker.Addr)
		s.collect(first.Endpoint, protocol, fmt.Sprintf("fallback_endpoints: [%q, %q]", "tcp://"+testenv.FreeAddr(t), second.Endpoint))
		s.send(2000)
		assert.Empty(t, second.Sent())
		first.Close()
		s.send(2000)
		s.collector.WaitLog("Connected to the broker", second.Endpoint, `"session_present": true`)
		s.requireAll()
	})
}

func TestSelfMetricsTellReceiversApart(t *testing.T) {
	t.Parallel()
	guard, sink := &testenv.Guard{Forbidden: "closed"}, testenv.StartSink(t)
	broker := testenv.StartEmbedded(t, guard)
	collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, gaugeRules("open", "closed")),
		fmt.Sprintf("--config=yaml:receivers::mqtt2otel/away: {endpoint: 'tcp://%s', %s}", testenv.FreeAddr(t), gaugeRules("open")),
		"--set=service.pipelines.metrics.receivers=[mqtt2otel, mqtt2otel/away]")
	const here, away = "receiver=mqtt2otel", "receiver=mqtt2otel/away"
	testenv.NewPublisher(t, broker.Addr).Publish("open", "1")
	sink.WaitPoints(1)
	for _, name := range []string{"connected", "subscriptions_refused", "messages_received"} {
		assert.Equal(t, []float64{1, 0}, []float64{collector.Metric(name, here), collector.Metric(name, away)}, name)
	}
	assert.Positive(t, collector.Metric("last_message_time", here, "rule=r0"))
	assert.Zero(t, collector.Metric("last_message_time", here, "rule=r1"))
	guard.Allow()
	collector.WaitMetric(0, "subscriptions_refused")
}
