//go:build integration

//nolint:thelper // What eachProtocol runs is a test.
package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

var crashes = flag.Int("crashes", 6, "how often TestCrashesCountEachMessageOnce kills the Collector, for each protocol version")

// meterLoad publishes presses that are all alike, so that only their packet IDs tell them apart, and the readings of a meter.
type meterLoad struct {
	*site
	qos  byte
	sent int
}

func (l *meterLoad) send(count int) {
	l.publisher.SendEach(2*count, func(i int) message.Message {
		if i%2 == 0 {
			return message.Message{Topic: "button", Payload: "{}", QoS: l.qos}
		}
		l.sent++
		return message.Message{Topic: "meter", Payload: strconv.Itoa(50_000 + l.sent), QoS: l.qos}
	})
}

// check requires that the counter ends at the number published, and that neither it nor the total has ever fallen.
func (l *meterLoad) check() {
	l.send(1)
	l.await("energy", float64(50_000+l.sent))
	l.collector.Stop()
	presses := l.values("presses")
	assert.Equal(l.t, float64(l.sent), presses[len(presses)-1])
	// The zero point may come twice, with its first time.
	presses = slices.DeleteFunc(presses, func(v float64) bool { return v == 0 })
	assert.True(l.t, slices.IsSorted(presses), "the counter fell")
	assert.True(l.t, slices.IsSorted(l.values("energy")), "the total fell")
	l.t.Logf("%d presses published, and %.0f counted", l.sent, presses[len(presses)-1])
}

func TestCrashesCountEachMessageOnce(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		random := rand.New(rand.NewPCG(1, 2))
		l := &meterLoad{site: newSite(t), qos: 1}
		l.collect(protocol+"\n"+stateRules, l.storageArgs()...)
		for range *crashes {
			// Most crashes come in a backlog, and some after a checkpoint.
			longest := 100 * time.Millisecond
			if random.IntN(5) == 0 {
				longest = 1500 * time.Millisecond
			}
			for end := time.Now().Add(time.Duration(random.Int64N(int64(longest)))); time.Now().Before(end); {
				l.send(1 + random.IntN(20))
			}
			l.send(random.IntN(200))
			l.collector.Kill()
			l.send(random.IntN(200))
			l.collector.StartUnsubscribed()
		}
		l.check()
	})
}

// Each case holds the receiver at one step, by cutting off what the next step needs.
func TestACrashAtEachStepOfTheCommit(t *testing.T) {
	steps := map[string]func(l *meterLoad, broker, backend *testenv.Proxy){
		"before the commit": func(l *meterLoad, _, _ *testenv.Proxy) {
			l.collector.Signal(syscall.SIGSTOP)
			l.send(5)
		},
		"between commit and export": func(l *meterLoad, _, backend *testenv.Proxy) {
			backend.Mute()
			l.send(5)
			testenv.Wait(l.t, "a request", func() bool { return backend.Muted() > 0 })
		},
		"between export and mark": func(l *meterLoad, _, _ *testenv.Proxy) {
			l.sink.WithholdAnswers()
			before := l.sink.PointCount()
			l.send(5)
			l.sink.WaitPoints(before + 1)
		},
		"between mark and acknowledgement": func(l *meterLoad, broker, _ *testenv.Proxy) {
			broker.Mute()
			l.send(5)
			testenv.Wait(l.t, "an acknowledgement", func() bool { return broker.Muted() > 0 })
		},
	}
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, qos := range []byte{1, 2} {
			t.Run(fmt.Sprint("QoS ", qos), func(t *testing.T) {
				l := &meterLoad{site: newSite(t), qos: qos}
				broker := testenv.StartProxy(t, l.broker.Addr)
				backend := testenv.StartProxy(t, l.sink.Addr)
				args := append(l.storageArgs(), "--set=exporters.otlp_grpc.endpoint="+strings.TrimPrefix(backend.Endpoint, "tcp://"))
				config := sinkConfig(l.sink, broker.Endpoint, protocol, fmt.Sprint("qos: ", qos), stateRules)
				l.collector = testenv.StartCollector(t, config, args...)
				for name, stopAt := range steps {
					t.Log(name)
					l.send(5)
					l.await("presses", float64(l.sent))
					l.await("energy", float64(50_000+l.sent))
					l.collector.WaitMetric(0, "buffer_bytes")
					stopAt(l, broker, backend)
					l.collector.Kill()
					broker.Cut()
					backend.Cut()
					l.sink.Answer()
					l.collector.Start()
				}
				l.check()
			})
		}
	})
}
