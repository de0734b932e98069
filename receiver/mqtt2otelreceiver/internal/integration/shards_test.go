//go:build integration

package integration

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const meterRules = `metrics: [{name: meters, topics: ["tele/{device}/SENSOR"], items: [` +
	`{name: power, value: 'data["ENERGY"]["Power"]'}, {name: voltage, value: 'data["ENERGY"]["Voltage"]', hold: 1h}]}]`

// plugsOf returns the numbers of some plugs that belong to one of two shards.
func plugsOf(index, count int) (plugs []int) {
	for plug := 0; len(plugs) < count; plug++ {
		if shard.Whole.With(fmt.Sprint("plug", plug)).Among(2) == index {
			plugs = append(plugs, plug)
		}
	}
	return plugs
}

func TestAReplicaThatBecomesAShardLetsGoOfTheOtherDevices(t *testing.T) {
	t.Parallel()
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint, meterRules))
	publisher := testenv.NewPublisher(t, broker.Addr)
	own, foreign := plugsOf(1, 1)[0], plugsOf(0, 1)[0]
	publisher.Send(plugReading(own, 1), plugReading(foreign, 1))
	sink.WaitPoints(4)
	collector.WaitMetric(2, "series")

	sink.Reset()
	collector.SetConfig(sinkConfig(sink, broker.Endpoint, meterRules, `shard: {index: 1, count: "2"}`))
	collector.Reload()
	publisher.Send(plugReading(foreign, 2), plugReading(own, 2))
	for _, point := range sink.WaitPoints(2) {
		assert.Equal(t, fmt.Sprint("plug", own), point.Attributes["device"])
	}
	collector.WaitMetric(1, "series")
	assert.Zero(t, collector.Metric("messages_unmatched"))
}

func TestValidateRefusesWhatWouldDivideASeries(t *testing.T) {
	t.Parallel()
	sink := testenv.StartSink(t)
	const merged = `metrics: [{name: sums, topics: ["a/{_device}"], shard_by: [_device], items: [{name: n, type: counter}]}]`
	for want, keys := range map[string][]string{
		`rule "sums": shard_by: the rule cannot be divided`: {"shard: {index: 0, count: 3}", merged},
		"shard: cannot stand beside shared_group":           {"shard: {index: 0, count: 3}", "shared_group: g", gaugeRules("m")},
		"use shard in place of shared_group":                {"shared_group: g", meterRules},
		"shard.index: is required":                          {`shard: {index: "${env:UNSET_POD_INDEX}", count: 3}`, meterRules},
	} {
		config := testenv.WriteFile(t, "config.yaml", sinkConfig(sink, "tcp://127.0.0.1:1883", keys...))
		output, status := testenv.RunCollector(t, "validate", "--config", config)
		assert.NotZero(t, status)
		assert.Contains(t, output, want)
	}
}

// BenchmarkShard gives the CPU time that the Collector spends on a QoS 1 message of its own, and on one of another shard.
// A backlog shows the cost at full load. In a live flow, the Collector also pays for waking up.
func BenchmarkShard(b *testing.B) {
	for _, flow := range []string{"backlog", "live"} {
		for index, owner := range []string{"own", "other"} {
			b.Run(flow+"/"+owner, func(b *testing.B) { benchmarkFirstOfTwoShards(b, index, flow == "backlog") })
		}
	}
}

func benchmarkFirstOfTwoShards(b *testing.B, owner int, isBacklog bool) {
	b.Helper()
	broker, sink := testenv.StartMosquitto(b, "max_queued_messages 0"), testenv.StartCountingSink(b)
	collector := testenv.StartCollector(b, sinkConfig(sink, broker.Endpoint, meterRules, "shard: {index: 0, count: 2}", "keep_alive: 10m"))
	plugs := plugsOf(owner, 3000)
	before := collector.CPUTime()
	if isBacklog {
		collector.Signal(syscall.SIGSTOP)
	}
	publisher := testenv.NewPublisher(b, broker.Addr)
	publisher.SendEach(b.N, func(i int) message.Message { return plugReading(plugs[i%len(plugs)], i) })
	// Asking for self-metrics would cost the Collector CPU time, so a last message of its own marks the end.
	publisher.Send(plugReading(plugsOf(0, 1)[0], 0))
	collector.Signal(syscall.SIGCONT)
	wantedPoints := 2
	if owner == 0 {
		wantedPoints += 2 * b.N
	}
	testenv.Wait(b, "the last message", func() bool { return sink.PointCount() >= wantedPoints })
	b.ReportMetric(float64(collector.CPUTime()-before)/float64(b.N), "cpu-ns/op")
}
