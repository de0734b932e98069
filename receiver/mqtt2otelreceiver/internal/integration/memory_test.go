//go:build integration

//nolint:thelper // What eachProtocol runs is a test.
package integration

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const mebibyte = 1 << 20

func TestAQoS0FloodStaysWithinItsLimit(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		const total, quietEvery, limit = 400_000, 1000, 50 * mebibyte
		broker, sink := testenv.StartMosquitto(t, unlimitedQueue), testenv.StartCountingSink(t)
		collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, protocol, "keep_alive: 3s",
			gaugeRules("flood/+"), `logs: [{name: quiet, topics: ["quiet"]}]`))
		idle := collector.PeakMemory()
		sink.Stop()
		padding := strings.Repeat(" ", 250)
		testenv.NewPublisher(t, broker.Addr).SendEach(total, func(i int) message.Message {
			if i%quietEvery == 0 {
				return message.Message{Topic: "quiet", Payload: "still here"}
			}
			return message.Message{Topic: "flood/one", Payload: strconv.Itoa(i) + padding}
		})
		collector.WaitMetric(total, "messages_received")
		assert.InEpsilon(t, limit, collector.Metric("buffer_bytes"), 0.01)
		collector.WaitLog("Dropped a message", `"consumer": "r0|flood/+"`, `"topic": "flood/`, `"qos": 0`,
			`"reason": "qos0_memory"`, `"size": 52`, `"max": 52428800`)

		sink.Start()
		collector.WaitMetric(0, "buffer_bytes")
		dropped := int(collector.Metric("messages_dropped", "consumer=r0|flood/+", "reason=qos0_memory"))
		assert.Equal(t, total/quietEvery, sink.RecordCount())
		assert.Equal(t, total, sink.PointCount()+sink.RecordCount()+dropped)
		assert.Empty(t, collector.LogLines("Lost the connection"))
		// Go's collector lets the heap grow to twice what is in use.
		grown := collector.PeakMemory() - idle
		assert.Less(t, grown, 3*limit)
		t.Logf("%d delivered, %d dropped, peak memory up by %d MiB", total-dropped, dropped, grown/mebibyte)
	})
}

func TestAFullBufferPausesReadingWithoutAPingTimeout(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newNumberStream(t, "max_inflight_messages 1000", logPackets)
		s.collect(s.broker.Endpoint, protocol, "keep_alive: 2s", "limits: {buffer_memory: 40000}")
		s.sink.Stop()
		s.send(2000)
		s.awaitPings(15) // Twice as long as silence is borne.
		assert.InEpsilon(t, 10_000, s.collector.Metric("buffer_bytes"), 0.05)
		s.sink.Start()
		assert.Zero(t, s.requireAll())
		assert.Empty(t, s.collector.LogLines("Lost the connection"))
	})
}

func TestHugePayloadsHoldUpNothing(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		// With one message in flight, the next arrives only after an acknowledgement.
		broker, sink := testenv.StartMosquitto(t, "max_inflight_messages 1"), testenv.StartSink(t)
		collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, protocol, "max_in_flight: 1",
			`metrics: [{name: all, topics: ["n/+"], items: [{flatten: data}]}]`))
		publisher := testenv.NewPublisher(t, broker.Addr)
		numbers := func(size int) string { return "[" + strings.Repeat("1,", size/2-2) + "12]" }

		idle := collector.PeakMemory()
		publisher.Publish("n/huge", numbers(50_000_000))
		publisher.Publish("n/small", `{"after": 1}`)
		sink.WaitPoints(1)
		collector.WaitLog("Dropped a message", `"topic": "n/huge"`, `"reason": "payload_size"`, `"size": 50000000`)
		assert.Equal(t, 1.0, collector.Metric("messages_dropped", "reason=payload_size"))
		grown := collector.PeakMemory() - idle
		assert.Less(t, grown, 32*mebibyte)

		start := time.Now()
		publisher.Publish("n/array", numbers(1_000_000))
		publisher.Publish("n/small", `{"after": 2}`)
		points := sink.WaitPoints(2)
		assert.Len(t, points, 2)
		assert.Equal(t, 2.0, points[1].Value)
		assert.Equal(t, 1.0, collector.Metric("failures", "rule=all"))
		t.Logf("50 MB added %d MiB; the message behind 1 MB came after %s", grown/mebibyte, time.Since(start))
	})
}
