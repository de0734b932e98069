//go:build integration

//nolint:thelper // What eachProtocol runs is a test.
package integration

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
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

// moved is in the warning of a receiver that leaves the default client ID.
const moved = "moves to a new one"

func TestTwoCollectorsWithTheDefaultClientIDBothWork(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		broker := testenv.StartMosquitto(t)
		sinks := []*testenv.Sink{testenv.StartSink(t), testenv.StartSink(t)}
		// The filters overlap, so one that is left in the other's session would double its messages.
		configs := []string{
			sinkConfig(sinks[0], broker.Endpoint, protocol, gaugeRules("a/+")),
			sinkConfig(sinks[1], broker.Endpoint, protocol, gaugeRules("+/b")),
		}
		collectors := []*testenv.Collector{testenv.StartCollector(t, configs[0]), testenv.StartCollector(t, configs[1])}
		for _, collector := range collectors {
			waitForOwnSession(t, collector)
		}

		// A reload keeps the new ID, though the filters change.
		collectors[0].SetConfig(sinkConfig(sinks[0], broker.Endpoint, protocol, gaugeRules("a/+", "c")))
		collectors[0].Reload()
		connects := collectors[0].LogLines("Connected to the broker")
		assert.Contains(t, connects[len(connects)-1], `"session_present": true`)

		testenv.NewPublisher(t, broker.Addr).SendEach(100, func(i int) message.Message {
			return message.Message{Topic: "a/b", Payload: strconv.Itoa(i), QoS: 1}
		})
		for i, collector := range collectors {
			sinks[i].WaitPoints(100)
			collector.Stop()
			assert.Equal(t, 100, sinks[i].PointCount())
		}
	})
}

// waitForOwnSession waits until a Collector has moved to another client ID and subscribed under it.
func waitForOwnSession(t *testing.T, collector *testenv.Collector) {
	t.Helper()
	newID := regexp.MustCompile(`"client_id": "\w+"`).FindString(collector.WaitLog(moved))
	require.NotEmpty(t, newID)
	collector.WaitLog(testenv.Subscribed, newID)
}

func TestErrorsOfTheConnectionAreShownWithoutMessageDetails(t *testing.T) {
	t.Parallel()
	sink := testenv.StartSink(t)
	broker := testenv.StartEmbedded(t, &testenv.Guard{})
	config := func(password string) string {
		return sinkConfig(sink, broker.Endpoint, "error_handling: {log_message_details: false}",
			"username: me", "password: "+password, gaugeRules("n"))
	}
	collector := testenv.NewCollector(t, config("wrong"))
	collector.StartUnsubscribed()
	collector.WaitLog("Cannot connect to the broker", "Bad User Name or Password (0x86)")

	collector.SetConfig(config("right"))
	collector.Reload()
	sink.Stop()
	testenv.NewPublisher(t, broker.Addr).Publish("n", "1")
	collector.WaitLog("retrying", "gRPC status Unavailable, connection refused")
}

func TestSelfMetricsTellReceiversApart(t *testing.T) {
	t.Parallel()
	guard := &testenv.Guard{Forbidden: "closed"}
	sink := testenv.StartSink(t)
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
