//go:build integration

package integration

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// unlimitedQueue keeps mosquitto from dropping, so that any loss is the receiver's.
const unlimitedQueue = "max_queued_messages 0"

// eachProtocol runs test for both versions. They wait far more than they work, so they run in parallel.
func eachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	t.Helper()
	t.Parallel()
	for _, version := range []string{"5", "3.1.1"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, "protocol_version: "+version)
		})
	}
}

// gaugeRules gives a rule and a gauge r0, r1... for each filter.
func gaugeRules(filters ...string) string {
	var rules []string
	for i, filter := range filters {
		rules = append(rules, fmt.Sprintf("{name: r%d, topics: [%q], items: [{name: r%d}]}", i, filter, i))
	}
	return "metrics: [" + strings.Join(rules, ", ") + "]"
}

// sinkConfig is a Collector's config from the lines of its receiver.
func sinkConfig(sink *testenv.Sink, endpoint string, lines ...string) string {
	return sink.Config("endpoint: " + endpoint + "\n" + strings.Join(lines, "\n"))
}

// numberStream is a broker, a Collector and a sink, through which numbered messages flow on one topic.
type numberStream struct {
	t         testing.TB
	broker    *testenv.Mosquitto
	sink      *testenv.Sink
	collector *testenv.Collector
	qos       byte
	sent      int
}

func newNumberStream(tb testing.TB, brokerConfig ...string) *numberStream {
	tb.Helper()
	broker := testenv.StartMosquitto(tb, append(brokerConfig, unlimitedQueue)...)
	return &numberStream{t: tb, broker: broker, sink: testenv.StartSink(tb), qos: 1}
}

func (s *numberStream) collect(endpoint string, lines ...string) {
	s.collector = testenv.StartCollector(s.t, sinkConfig(s.sink, endpoint, append(lines, gaugeRules("n/#"))...))
}

// send returns when the broker has the messages, at which time most are still to be delivered.
func (s *numberStream) send(count int) {
	testenv.NewPublisher(s.t, s.broker.Addr).SendEach(count, func(i int) message.Message {
		return message.Message{Topic: "n/one", Payload: strconv.Itoa(s.sent + i), QoS: s.qos}
	})
	s.sent += count
}

// requireAll waits for every message, checks their order, and returns how many came twice.
func (s *numberStream) requireAll() (doubled int) {
	s.t.Helper()
	s.send(1)
	testenv.Wait(s.t, "the last message", func() bool {
		points := s.sink.WaitPoints(s.sent)
		return points[len(points)-1].Value == float64(s.sent-1)
	})
	s.collector.Stop()
	next := 0
	for _, point := range testenv.Points(s.sink.Metrics()) {
		require.LessOrEqual(s.t, int(point.Value), next, "a message is lost or out of order")
		if int(point.Value) == next {
			next++
		} else {
			doubled++
		}
	}
	require.Equal(s.t, s.sent, next)
	s.t.Logf("%d messages, none lost, %d doubled", s.sent, doubled)
	return doubled
}

// logPackets is the line of the broker's config that awaitPings needs.
const logPackets = "log_type all"

// awaitPings waits until the broker has had count more pings.
func (s *numberStream) awaitPings(count int) {
	const ping = "Received PINGREQ"
	s.broker.WaitLogCount(len(s.broker.LogLines(ping))+count, ping)
}
