//go:build integration

package integration

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestAFullStorageIsReportedAndDeliveryGoesOn(t *testing.T) {
	t.Parallel()
	const rules = "metrics: [{name: button, topics: ['button/{device}'], items: [{name: presses, type: counter}]}]"
	s := newSite(t)
	s.collect(rules, append(s.storageArgs(), "--set=extensions.file_storage.max_size=131072")...)
	press := func(i int) message.Message {
		return message.Message{Topic: fmt.Sprint("button/", i), Payload: "{}", QoS: 1}
	}
	s.publisher.SendEach(5000, press)
	s.collector.WaitLog("Cannot write to the storage", "max_size")
	s.sink.WaitPoints(2 * 5000)

	// A reload keeps what the storage has no room for.
	s.collector.Reload()
	s.publisher.Send(press(0))
	s.await("presses", 2)

	// A restart does not go on from an old value.
	s.collector.Restart()
	s.sink.Reset()
	s.publisher.Send(press(0))
	s.await("presses", 1)
	assert.Equal(t, []float64{0, 1}, s.values("presses"))
}

func TestASecondCollectorCannotShareTheStorage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.collect(stateRules, s.storageArgs()...)
	second := testenv.NewCollector(t, sinkConfig(s.sink, s.broker.Endpoint, stateRules), s.storageArgs()...)
	second.Process.Start()
	assert.NotZero(t, second.Wait())
	assert.Contains(t, second.Logs(), "another Collector has this receiver's file open")
}

// useDatabase gives the site a copy of a database under testdata/storage.
func (s *site) useDatabase(name string) {
	data, err := os.ReadFile(testenv.Path(s.t, "testdata", "storage", name))
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(s.database(), data, 0o600))
}

// The database is from a run with the client ID "old" and the filter "gone/#".
func TestADatabaseOfFormat1Opens(t *testing.T) {
	t.Parallel()
	s := newSite(t, logPackets)
	s.collect("client_id: old\n" + gaugeRules("gone/#"))
	s.collector.Stop()
	s.useDatabase("format-1.db")
	s.collect("client_id: old\n"+gaugeRules("n/#"), s.storageArgs()...)
	s.broker.WaitLog("Received UNSUBSCRIBE from old")
	s.publisher.Publish("gone/x", "1")
	s.publisher.Publish("n/x", "2")
	s.await("r0", 2)
	assert.Equal(t, 1.0, s.collector.Metric("messages_received"))
}

// The database is of a receiver on the host "first-host" that ended without a shutdown. It has the messages of buildState,
// some in its checkpoint and some in its journal.
func TestADatabaseOfFormat2Opens(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.useDatabase("format-2.db")
	s.collect(stateRules, s.storageArgs()...)
	s.checkState(true)
	assert.Empty(t, s.collector.LogLines("cannot be read"))
	s.collector.WaitLog(testenv.Subscribed, mqtt.DefaultClientID("first-host", component.MustNewID("mqtt2otel")))
}

func TestADamagedRecordCostsOnlyItself(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.collect(stateRules, s.storageArgs()...)
	s.buildState()
	s.collector.Stop()
	data, err := os.ReadFile(s.database())
	require.NoError(t, err)
	// The record of a series has the name of its type.
	require.NoError(t, os.WriteFile(s.database(), bytes.ReplaceAll(data, []byte("counter"), []byte("c0unter")), 0o600))
	s.collector.Start()
	assert.Len(t, s.collector.LogLines("cannot be read", "series"), 1)
	s.checkState(false)
}

// fleetRules hold ten series for each device.
const fleetRules = `limits: {series: 2000000}
metrics: [{name: fleet, topics: ["fleet/{device}"], items: [{flatten: data, hold: 1h, hold_interval: 30m}]}]`

const tenReadings = `{"a":1,"b":2,"c":3,"d":4,"e":5,"f":6,"g":7,"h":8,"i":9,"j":10}`

// sendToFleet sends a payload for each of a range of devices, and waits for their points.
func (s *site) sendToFleet(first, devices int, payload string) {
	want := s.sink.PointCount() + 10*devices
	s.publisher.SendEach(devices, func(i int) message.Message {
		return message.Message{Topic: fmt.Sprint("fleet/", first+i), Payload: payload, QoS: 1}
	})
	testenv.Wait(s.t, "the points", func() bool { return s.sink.PointCount() >= want })
}

func (s *site) databaseMiB() float64 {
	info, err := os.Stat(s.database())
	require.NoError(s.t, err)
	return float64(info.Size()) / (1 << 20)
}

func BenchmarkStartWithAMillionSeries(b *testing.B) {
	s := newSite(b)
	s.sink = testenv.StartCountingSink(b)
	s.collect(fleetRules, s.storageArgs()...)
	for first := 0; first < 100_000; first += 10_000 {
		s.sendToFleet(first, 10_000, tenReadings)
	}
	for b.Loop() {
		b.StopTimer()
		s.collector.Stop()
		b.StartTimer()
		s.collector.Start()
	}
	b.ReportMetric(s.collector.CPUTime().Seconds(), "CPU-s/start")
	b.ReportMetric(float64(s.collector.PeakMemory())/(1<<20), "peak-MiB")
	b.ReportMetric(s.databaseMiB(), "file-MiB")
	require.Equal(b, 1e6, s.collector.Metric("series"))
}

// In each round, 20,000 series come and go. The file's size should be the same after twice as many rounds.
func BenchmarkFileAsSeriesComeAndGo(b *testing.B) {
	const devices = 2000
	for b.Loop() {
		s := newSite(b)
		s.sink = testenv.StartCountingSink(b)
		s.collect(fleetRules, s.storageArgs()...)
		for round := 1; round <= 20; round++ {
			s.sendToFleet(round*devices, devices, tenReadings)
			s.collector.Reload()
			s.sendToFleet(round*devices, devices, "")
			if round%10 == 0 {
				b.ReportMetric(s.databaseMiB(), fmt.Sprintf("MiB-after-%d-rounds", round))
			}
		}
	}
}
