//go:build integration

//nolint:thelper // What eachProtocol runs is a test.
package integration

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/eclipse/paho.golang/packets"
	packets311 "github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// pointsOf publishes on topics, and returns the name of each point that they give.
// The last topic must give a point, which shows that all before it have.
func pointsOf(t *testing.T, broker *testenv.Mosquitto, sink *testenv.Sink, topics ...string) (names []string) {
	t.Helper()
	sink.Reset()
	publisher := testenv.NewPublisher(t, broker.Addr)
	for _, topic := range topics {
		publisher.Publish(topic, "1")
	}
	publisher.Publish(topics[len(topics)-1], "2")
	testenv.Wait(t, "the last point", func() bool {
		return slices.ContainsFunc(testenv.Points(sink.Metrics()), func(p testenv.Point) bool { return p.Value == 2 })
	})
	for _, point := range testenv.Points(sink.Metrics()) {
		if point.Value == 1 {
			names = append(names, point.Name)
		}
	}
	return names
}

func TestOverlappingFiltersGiveEachPointOnce(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		broker, sink := testenv.StartMosquitto(t, "allow_duplicate_messages true"), testenv.StartSink(t)
		collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, protocol, gaugeRules("a/+/c", "a/b/+", "a/b/c", "old")))
		collector.WaitLog("Merged two filters", `"into": "a/+/+"`)
		assert.ElementsMatch(t, []string{"r0", "r1", "r2", "r0"}, pointsOf(t, broker, sink, "a/b/c", "a/x/y", "a/x/c"))
		assert.Equal(t, 1.0, collector.Metric("messages_unmatched"))

		collector.SetConfig(sinkConfig(sink, broker.Endpoint, protocol, gaugeRules("a/#", "a/b/c")))
		collector.Reload()
		assert.ElementsMatch(t, []string{"r0", "r1"}, pointsOf(t, broker, sink, "old", "a/b/c"))
		assert.Zero(t, collector.Metric("messages_unmatched"))
	})
}

func TestStorageRemovesOldFiltersAcrossARestart(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		broker, sink := testenv.StartMosquitto(t, "allow_duplicate_messages true"), testenv.StartSink(t)
		config := func(filters ...string) string {
			return sinkConfig(sink, broker.Endpoint, protocol, "storage: file_storage", gaugeRules(filters...))
		}
		collector := testenv.StartCollector(t, config("a/+", "old"),
			"--set", "extensions.file_storage.directory="+t.TempDir(), "--set", "service.extensions=[file_storage]")
		collector.SetConfig(config("a/#"))
		collector.Restart()
		assert.Equal(t, []string{"r0"}, pointsOf(t, broker, sink, "old", "a/b"))
		assert.Zero(t, collector.Metric("messages_unmatched"))
	})
}

func TestTwentyFiltersGoOutInPacketsOfEight(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		var filters []string
		for i := range 20 {
			filters = append(filters, fmt.Sprint("f/", i))
		}
		broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
		proxy := testenv.StartProxy(t, broker.Addr)
		testenv.StartCollector(t, sinkConfig(sink, proxy.Endpoint, protocol, gaugeRules(filters...)))
		var sizes []int
		for sent := strings.NewReader(proxy.Sent()); sent.Len() > 0; {
			if strings.HasSuffix(protocol, "5") {
				packet, err := packets.ReadPacket(sent)
				require.NoError(t, err)
				if subscribe, ok := packet.Content.(*packets.Subscribe); ok {
					sizes = append(sizes, len(subscribe.Subscriptions))
				}
			} else {
				packet, err := packets311.ReadPacket(sent)
				require.NoError(t, err)
				if subscribe, ok := packet.(*packets311.SubscribePacket); ok {
					sizes = append(sizes, len(subscribe.Topics))
				}
			}
		}
		assert.Equal(t, []int{8, 8, 4}, sizes)
		assert.Len(t, pointsOf(t, broker, sink, filters...), 20)
	})
}

func TestSubscriptionsAreUsedAsWritten(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
		collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, protocol, `subscriptions: ["a/b"]`, gaugeRules("a/+")))
		assert.Equal(t, []string{"r0"}, pointsOf(t, broker, sink, "a/x", "a/b"))
		assert.Equal(t, 2.0, collector.Metric("messages_received"))
	})
}

func TestASharedGroupDividesTheMessages(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
		var replicas []*testenv.Collector
		for _, id := range []string{"one", "two"} {
			replicas = append(replicas, testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, protocol, "client_id: "+id, "shared_group: g",
				`metrics: [{name: r, topics: ["n"], items: [{name: n}]}]`)))
		}
		testenv.NewPublisher(t, broker.Addr).SendEach(100, func(int) message.Message { return message.Message{Topic: "n", Payload: "1", QoS: 1} })
		sink.WaitPoints(100)
		for _, replica := range replicas {
			assert.Equal(t, 50.0, replica.Metric("messages_received"))
		}
	})
}

func TestAPartialReloadAddsAndRemovesASignalOnOneConnection(t *testing.T) {
	t.Parallel()
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	both := strings.Replace(sinkConfig(sink, broker.Endpoint, gaugeRules("m"), `logs: [{name: l, topics: ["l"]}]`), "exporters:\n",
		"  mqtt2otel/spare: {endpoint: "+testenv.StartMosquitto(t).Endpoint+", logs: [{name: s, topics: [spare]}]}\nexporters:\n", 1)
	metricsOnly := strings.Replace(both, "logs: {receivers: [mqtt2otel]", "logs: {receivers: [mqtt2otel/spare]", 1)
	collector := testenv.StartCollector(t, metricsOnly, "--feature-gates", "service.partialReload")
	reload := func(config, filters string, count int) {
		collector.SetConfig(config)
		collector.Signal(syscall.SIGHUP)
		collector.WaitLogCount(count, testenv.Subscribed, filters)
		assert.Equal(t, []string{"r0"}, pointsOf(t, broker, sink, "m"))
	}
	collector.WaitLog(testenv.Subscribed, `["m"]`)

	reload(both, `["m", "l"]`, 1)
	testenv.NewPublisher(t, broker.Addr).Publish("l", "hello")
	sink.WaitRecords(1)
	reload(metricsOnly, `["m"]`, 2)
	assert.Len(t, collector.LogLines("performing partial receiver reload"), 2)
	assert.Empty(t, collector.LogLines("Lost the connection"))
}
