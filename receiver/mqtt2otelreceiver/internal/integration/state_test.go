//go:build integration

package integration

import (
	"fmt"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// site is a broker, a sink and a Collector whose storage, if it has one, is in a folder of its own.
type site struct {
	t         testing.TB
	broker    *testenv.Mosquitto
	sink      *testenv.Sink
	collector *testenv.Collector
	publisher *testenv.Publisher
	dir       string
}

func newSite(tb testing.TB, brokerConfig ...string) *site {
	tb.Helper()
	broker := testenv.StartMosquitto(tb, append(brokerConfig, unlimitedQueue)...)
	return &site{t: tb, broker: broker, sink: testenv.StartSink(tb), publisher: testenv.NewPublisher(tb, broker.Addr), dir: tb.TempDir()}
}

// storageArgs give the receiver a storage in the site's folder.
func (s *site) storageArgs() []string {
	return []string{
		"--set=extensions.file_storage.directory=" + s.dir, "--set=service.extensions=[file_storage]",
		"--set=receivers.mqtt2otel.storage=file_storage",
	}
}

func (s *site) database() string { return filepath.Join(s.dir, "receiver_mqtt2otel_") }

func (s *site) collect(rules string, args ...string) {
	s.collector = testenv.StartCollector(s.t, sinkConfig(s.sink, s.broker.Endpoint, rules), args...)
}

func (s *site) crash() {
	s.collector.Kill()
	s.collector.Start()
}

// values lists those of a metric in the order of their arrival at the sink.
func (s *site) values(name string) (values []float64) {
	for _, point := range testenv.Points(s.sink.Metrics()) {
		if point.Name == name {
			values = append(values, point.Value)
		}
	}
	return values
}

// await waits until the newest point of a metric has a value.
func (s *site) await(name string, want float64) {
	s.t.Helper()
	testenv.Wait(s.t, fmt.Sprint(name, " = ", want), func() bool {
		values := s.values(name)
		return len(values) > 0 && values[len(values)-1] == want
	})
}

// stateRules keep one of each kind of state. The stored databases of releases were written with them.
const stateRules = `limits: {series_idle: 87600h}
metrics:
  - {name: door, topics: [door], items: [{name: open, hold: 87600h, hold_interval: 200ms}]}
  - {name: meter, topics: [meter], items: [{name: energy, type: total}]}
  - {name: register, topics: [register], items: [{name: pulses, type: total, wraps_at: 100}]}
  - {name: button, topics: [button], items: [{name: presses, type: counter}]}
  - {name: plant, topics: ["spBv1.0/{group}/+/{node}/#"], decode: {format: sparkplug_b}}
traces:
  - name: command
    topics: ["dev/{device}/cmd", "dev/{device}/reply"]
    span: 'data["id"]'
    start: 'topic_levels[2] == "cmd"'
    end: 'topic_levels[2] == "reply"'
    span_name: 'data["method"]'`

func (s *site) buildState() {
	s.publisher.Publish("dev/pump/cmd", `{"id":1,"method":"open"}`)
	s.publisher.Publish("door", "1")
	s.publisher.Publish("meter", "412.5")
	s.publisher.Publish("register", "70")
	s.publisher.Publish("register", "95")
	s.publisher.Publish("button", "{}")
	s.publisher.Publish("button", "{}")
	temp := spb.Metric(spb.Name("temp"), spb.Alias(1), spb.Type(spb.Double), spb.DoubleValue(20))
	// Sparkplug sends births at QoS 0.
	s.publisher.Send(message.Message{Topic: "spBv1.0/g/NBIRTH/n", Payload: spb.Payload(time.Now().UnixMilli(), 0, spb.BdSeq(1), temp)})
	s.await("temp", 20)
	s.await("presses", 2)
}

// checkState sends messages that give the right values only if what buildState gave is still known.
func (s *site) checkState(hasStorage bool) {
	s.sink.Reset()
	s.await("open", 1)
	s.publisher.Publish("meter", "410.1")
	s.await("energy", 412.5)
	s.publisher.Publish("register", "11")
	s.await("pulses", 41)
	s.publisher.Publish("spBv1.0/g/NDATA/n", spb.Payload(time.Now().UnixMilli(), 1, spb.Metric(spb.Alias(1), spb.DoubleValue(21))))
	s.await("temp", 21)
	s.publisher.Publish("button", "{}")
	if !hasStorage {
		s.await("presses", 1)
		assert.Equal(s.t, []float64{0, 1}, s.values("presses"))
		return
	}
	s.await("presses", 3)
	s.publisher.Publish("dev/pump/reply", `{"id":1}`)
	span := s.sink.WaitSpans(1)[0]
	assert.Equal(s.t, "open", span.Name())
	assert.Equal(s.t, map[string]any{"device": "pump"}, span.Attributes().AsRaw())
}

// interruptions are the ways in which a receiver ends, and whether its state needs a storage to outlast each.
var interruptions = map[string]struct {
	hasStorage bool
	interrupt  func(*site)
}{
	"reload without storage": {false, func(s *site) { s.collector.Reload() }},
	"reload":                 {true, func(s *site) { s.collector.Reload() }},
	"restart":                {true, func(s *site) { s.collector.Restart() }},
	"kill":                   {true, (*site).crash},
}

func eachInterruption(t *testing.T, rules string, test func(s *site, hasStorage bool, interrupt func())) {
	t.Helper()
	t.Parallel()
	for name, tc := range interruptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			if tc.hasStorage {
				s.collect(rules, s.storageArgs()...)
			} else {
				s.collect(rules)
			}
			test(s, tc.hasStorage, func() { tc.interrupt(s) })
		})
	}
}

func TestStateGoesOn(t *testing.T) {
	eachInterruption(t, stateRules, func(s *site, hasStorage bool, interrupt func()) {
		s.buildState()
		interrupt()
		s.checkState(hasStorage)
		assert.Equal(s.t, !hasStorage, len(s.collector.LogLines("set storage")) == 1)
		assert.Empty(s.t, s.collector.LogLines("\terror\t"))
	})
}

func TestADeviceThatDiedIsStillReported(t *testing.T) {
	const rules = "metrics: [{name: alive, topics: [beat], items: [{name: up, type: presence, timeout: 3s}]}]"
	eachInterruption(t, rules, func(s *site, _ bool, interrupt func()) {
		s.publisher.Publish("beat", "{}")
		s.await("up", 1)
		interrupt()
		s.await("up", 0)
	})
}

func TestBlocksAndFailureCountsStartAnew(t *testing.T) {
	const rules = "metrics: [{name: strict, topics: [t], items: [{name: v}], error_handling: {retry_after: 0}}]"
	eachInterruption(t, rules, func(s *site, _ bool, interrupt func()) {
		s.publisher.Publish("t", "{")
		s.collector.WaitMetric(1, "blocked_topics")
		s.collector.WaitMetric(0, "buffer_bytes")
		interrupt()
		assert.Zero(s.t, s.collector.Metric("failures"))
		s.publisher.Publish("t", "5")
		s.await("v", 5)
	})
}

func TestOutputThatAnOutageHeldUpIsSentOnce(t *testing.T) {
	const rules = "metrics: [{name: register, topics: [register], items: [{name: pulses, type: total, wraps_at: 100}]}]"
	eachInterruption(t, rules, func(s *site, _ bool, interrupt func()) {
		s.sink.Stop()
		var want []float64
		for i := range 50 {
			s.publisher.Publish("register", strconv.Itoa(i))
			want = append(want, float64(i))
		}
		s.collector.WaitLog("retrying")
		// The receiver has saved its output by the time of its second attempt.
		refused := s.collector.Metric("otelcol_receiver_refused_metric_points")
		testenv.Wait(s.t, "a retry", func() bool { return s.collector.Metric("otelcol_receiver_refused_metric_points") > refused })
		interrupt()
		s.sink.Start()
		s.await("pulses", 49)
		assert.Equal(s.t, want, s.values("pulses"))
	})
}

func TestAnEditedLookupEndsTheOldSeriesAfterAReload(t *testing.T) {
	t.Parallel()
	const rules = `lookups: {sites: [{from: pump, to: %s}]}
metrics:
  - name: power
    topics: ["power/{device}"]
    attributes: [{key: site, value: 'Lookup("sites", captures["device"])'}]
    items: [{name: watts, hold: 1h}]`
	s := newSite(t)
	s.collect(fmt.Sprintf(rules, "north"))
	s.publisher.Publish("power/pump", "40")
	s.await("watts", 40)
	s.collector.SetConfig(sinkConfig(s.sink, s.broker.Endpoint, fmt.Sprintf(rules, "south")))
	s.collector.Reload()
	s.publisher.Publish("power/pump", "41")

	latest := map[string]float64{}
	for _, point := range s.sink.WaitPoints(3) {
		latest[point.Attributes["site"]] = point.Value
	}
	// An end point has no value.
	assert.Equal(t, map[string]float64{"north": 0, "south": 41}, latest)
}

func TestAWaitForTheBackendIsNoSilenceOfTheDevice(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.collect("max_in_flight: 1\nmetrics: [{name: alive, topics: ['beat/{device}'], items: [{name: up, type: presence, timeout: 2s}]}]")
	beat := func() {
		s.publisher.SendEach(20, func(i int) message.Message {
			return message.Message{Topic: fmt.Sprint("beat/", i), Payload: "{}", QoS: 1}
		})
	}
	beat()
	s.sink.WaitPoints(20)
	s.sink.Stop()
	beats := time.Tick(500 * time.Millisecond)
	for range 8 {
		beat()
		<-beats
	}
	s.sink.Start()
	s.sink.WaitPoints(9 * 20)
	assert.NotContains(t, s.values("up")[:9*20], 0.0)
}

func TestRedeliveriesAfterACrashWithoutStorageAreNoReset(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	proxy := testenv.StartProxy(t, s.broker.Addr)
	s.collector = testenv.StartCollector(t, sinkConfig(s.sink, proxy.Endpoint, stateRules))
	proxy.Mute()
	for _, reading := range []string{"28130", "28131", "28132"} {
		s.publisher.Publish("meter", reading)
	}
	s.await("energy", 28132)
	s.collector.Kill()
	proxy.Cut()
	s.collector.Start()
	s.sink.WaitPoints(4)
	assert.Equal(t, []float64{28130, 28131, 28132, 28132}, s.values("energy"))
}

func TestANewSessionIsNotMistakenForRedeliveries(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	proxy := testenv.StartProxy(t, s.broker.Addr)
	s.collector = testenv.StartCollector(t, sinkConfig(s.sink, proxy.Endpoint, stateRules), s.storageArgs()...)
	press := func(int) message.Message { return message.Message{Topic: "button", Payload: "{}", QoS: 1} }
	s.publisher.SendEach(10, press)
	s.await("presses", 10)

	// The broker forgets the session, and gives the same packet IDs to the same payloads. The receiver dies before it reads them.
	s.broker.Restart()
	s.collector.WaitLogCount(2, testenv.Subscribed)
	s.collector.Signal(syscall.SIGSTOP)
	testenv.NewPublisher(t, s.broker.Addr).SendEach(10, press)
	s.crash()
	s.await("presses", 20)
}
