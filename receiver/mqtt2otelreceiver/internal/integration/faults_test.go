//go:build integration

//nolint:thelper // What eachProtocol runs is a test.
package integration

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestABacklogOnOneTopicArrivesWhole(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newNumberStream(t)
		s.collect(s.broker.Endpoint, protocol)
		s.collector.Stop()
		s.send(50_000)
		s.collector.Start()
		assert.Zero(t, s.requireAll())
	})
}

func TestNothingIsLostThroughKills(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newNumberStream(t)
		s.collect(s.broker.Endpoint, protocol)
		// The first kill is sure to find messages that were read and not yet exported.
		s.sink.Stop()
		s.send(4000)
		s.collector.WaitLog("retrying")
		s.collector.Kill()
		s.sink.Start()
		for range 4 {
			s.collector.Start()
			s.send(4000)
			s.collector.Kill()
		}
		s.collector.Start()
		s.requireAll()
	})
}

func TestNothingIsLostThroughAnExporterOutage(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newNumberStream(t, logPackets)
		s.collect(s.broker.Endpoint, protocol, "keep_alive: 3s")
		s.send(10_000)
		s.sink.Stop()
		s.send(10_000)
		s.awaitPings(8) // An outage of over 20 s.
		s.sink.Start()
		s.requireAll()
		assert.Empty(t, s.collector.LogLines("Lost the connection"))
		assert.Less(t, len(s.collector.LogLines("retrying")), 4)
		assert.Empty(t, s.collector.LogLines("retrying", "otelcol.signal"), "the receiver serves both signals")
	})
}

func TestNothingIsLostThroughABrokerRestart(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newNumberStream(t, "persistence true")
		s.collect(s.broker.Endpoint, protocol)
		s.send(10_000)
		s.broker.Stop()
		s.collector.WaitLog("Cannot connect to the broker", "check that the broker runs")
		assert.Zero(t, s.collector.Metric("connected"))
		s.broker.Start()
		s.send(10_000)
		s.collector.WaitMetric(1, "connected")
		s.requireAll()
	})
}

func TestNothingIsLostThroughCutConnections(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newNumberStream(t)
		proxy := testenv.StartProxy(t, s.broker.Addr)
		s.collect(proxy.Endpoint, protocol)
		for cuts := 1; cuts <= 20; cuts++ {
			s.send(1000)
			proxy.Cut()
			s.collector.WaitLogCount(1+cuts, testenv.Subscribed)
		}
		assert.Zero(t, s.requireAll(), "redeliveries")
		assert.Empty(t, s.collector.LogLines(moved), "a bad network is no takeover")
	})
}

func TestLostAcknowledgementsDoubleNothing(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		const presses = 500
		broker := testenv.StartMosquitto(t, unlimitedQueue, "max_inflight_messages 1000")
		proxy := testenv.StartProxy(t, broker.Addr)
		sink := testenv.StartSink(t)
		collector := testenv.StartCollector(t, sinkConfig(sink, proxy.Endpoint, protocol,
			"metrics: [{name: button, topics: [button], items: [{name: presses, type: counter, value: '1'}]}]"))
		publisher := testenv.NewPublisher(t, broker.Addr)
		press := func(int) message.Message { return message.Message{Topic: "button", Payload: "{}", QoS: 1} }
		count := func() float64 {
			points := sink.WaitPoints(1)
			return points[len(points)-1].Value
		}

		proxy.Mute()
		publisher.SendEach(presses, press)
		testenv.Wait(t, "the presses", func() bool { return count() == presses })
		collector.WaitMetric(0, "buffer_bytes")
		proxy.Cut()
		publisher.SendEach(presses, press)
		collector.WaitMetric(3*presses, "messages_received")
		collector.WaitMetric(0, "buffer_bytes")
		collector.Stop()
		assert.Equal(t, 2.0*presses, count())
	})
}

func TestReloadsAndRestartsNeitherLoseNorDouble(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, qos := range []byte{1, 2} {
			s := newNumberStream(t)
			s.qos = qos
			s.collect(s.broker.Endpoint, protocol, fmt.Sprint("qos: ", qos))
			for range 20 {
				s.send(1000)
				s.collector.Reload()
			}
			for range 3 {
				s.send(1000)
				s.collector.Restart()
			}
			assert.Zero(t, s.requireAll(), "QoS %d", qos)
		}
	})
}

func TestExporterSettingsThatSurviveAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	const exporter = "--config=yaml:exporters::otlp_grpc: "
	for name, args := range map[string][]string{
		"wait_for_result": {exporter + "{sending_queue: {enabled: true, wait_for_result: true}}"},
		"pooled data":     {"--feature-gates=pdata.useProtoPooling"},
		"file_storage": {
			exporter + "{sending_queue: {enabled: true, storage: file_storage, queue_size: 2, num_consumers: 1}, " +
				"retry_on_failure: {enabled: true, max_elapsed_time: 0s}}",
			"--set=extensions.file_storage.directory=" + t.TempDir(), "--set=service.extensions=[file_storage]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newNumberStream(t)
			s.collector = testenv.StartCollector(t, sinkConfig(s.sink, s.broker.Endpoint, "max_in_flight: 20", gaugeRules("n/#")), args...)
			s.sink.Stop()
			s.send(200)
			testenv.Wait(t, "a retry", func() bool {
				return s.collector.Metric("otelcol_receiver_refused_metric_points") > 20
			})
			s.collector.Kill()
			s.sink.Start()
			s.collector.Start()
			seen := map[float64]bool{}
			testenv.Wait(t, "every message, in any order", func() bool {
				for _, point := range s.sink.WaitPoints(s.sent) {
					seen[point.Value] = true
				}
				return len(seen) == s.sent
			})
		})
	}
}

// With 20 messages in flight, each export carries at most that many.
// The broker has its stock TCP settings, so it holds packets back for Nagle's algorithm.
func BenchmarkWindowOf20(b *testing.B) {
	for _, version := range []string{"5", "3.1.1"} {
		b.Run(version, func(b *testing.B) {
			const burst = 20_000
			s := newNumberStream(b, "max_inflight_messages 20")
			s.sink = testenv.StartCountingSink(b)
			s.collect(s.broker.Endpoint, "protocol_version: "+version, "max_in_flight: 20")
			for b.Loop() {
				// The Collector is paused while the backlog builds up, so that the publisher's speed does not count.
				b.StopTimer()
				s.collector.Signal(syscall.SIGSTOP)
				s.send(burst)
				s.collector.Signal(syscall.SIGCONT)
				b.StartTimer()
				s.sink.WaitPoints(s.sent)
			}
			b.ReportMetric(float64(s.collector.CPUTime().Microseconds())/float64(s.sent), "CPU-µs/message")
			b.ReportMetric(float64(s.sent)/b.Elapsed().Seconds(), "messages/s")
		})
	}
}
