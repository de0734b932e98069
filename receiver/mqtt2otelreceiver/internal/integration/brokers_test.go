//go:build integration

package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// guest publishes numbered messages with MQTT 3.1.1, and collects them. Its topics and client ID are its own.
type guest struct {
	t            *testing.T
	addr, prefix string
	sink         *testenv.Sink
	sent         int
}

func newGuest(t *testing.T, addr string) *guest {
	t.Helper()
	return &guest{t: t, addr: addr, prefix: strings.NewReplacer("/", "", ".", "", "_", "").Replace(t.Name()), sink: testenv.StartSink(t)}
}

func (g *guest) config(endpoint, filter string, lines ...string) string {
	return sinkConfig(g.sink, endpoint,
		append(lines, "username: guest", "password: guest", "client_id: "+g.prefix, gaugeRules(g.prefix+"/"+filter))...)
}

func (g *guest) send(count int) {
	var lines strings.Builder
	for range count {
		fmt.Fprintln(&lines, g.sent)
		g.sent++
	}
	testenv.MosquittoPub(g.t, g.addr, g.prefix+"/1", lines.String(), "-l", "-u", "guest", "-P", "guest")
}

// requireAll waits for every message, in any order, and returns how many came twice.
func (g *guest) requireAll() (doubled int) {
	g.send(1)
	testenv.Wait(g.t, "every message", func() bool {
		points, seen := testenv.Points(g.sink.Metrics()), map[float64]bool{}
		for _, point := range points {
			seen[point.Value] = true
		}
		doubled = len(points) - len(seen)
		return len(seen) == g.sent
	})
	g.t.Logf("%d messages, none lost, %d doubled", g.sent, doubled)
	return doubled
}

func TestOtherBrokers(t *testing.T) {
	root := os.Getenv("MQTT2OTEL_BROKERS")
	if root == "" {
		t.Skip("make brokers runs this")
	}
	for _, broker := range []struct {
		name     string
		start    func(testenv.T, string) string
		versions []string
		// firstContact is what the log says with the default settings.
		firstContact string
	}{
		{"RabbitMQ", testenv.StartRabbitMQ, []string{"5", "3.1.1"}, testenv.Subscribed},
		{"ActiveMQ", testenv.StartActiveMQ, []string{"3.1.1"}, "some hang up on MQTT 5"},
		{"ejabberd", testenv.StartEjabberd, []string{"5", "3.1.1"}, `"granted": "5m0s"`},
	} {
		t.Run(broker.name, func(t *testing.T) {
			addr := broker.start(t, root)
			t.Run("default", func(t *testing.T) {
				collector := testenv.NewCollector(t, newGuest(t, addr).config("tcp://"+addr, "#"))
				collector.StartUnsubscribed()
				collector.WaitLog(broker.firstContact)
			})
			for _, version := range broker.versions {
				for name, test := range map[string]func(*guest, string){
					"faults": survivesFaults, "reload": changesItsFilter, "shared": explainsSharedGroup,
				} {
					t.Run(version+"/"+name, func(t *testing.T) {
						t.Parallel()
						test(newGuest(t, addr), "protocol_version: "+version)
					})
				}
			}
		})
	}
}

func survivesFaults(g *guest, protocol string) {
	proxy := testenv.StartProxy(g.t, g.addr)
	collector := testenv.StartCollector(g.t, g.config(proxy.Endpoint, "#", protocol))
	g.send(500)
	proxy.Cut()
	collector.WaitLogCount(2, testenv.Subscribed)
	g.sink.Stop()
	g.send(500)
	collector.WaitLog("retrying")
	collector.Kill()
	g.send(500)
	g.sink.Start()
	collector.Start()
	g.requireAll()
}

func changesItsFilter(g *guest, protocol string) {
	collector := testenv.StartCollector(g.t, g.config("tcp://"+g.addr, "+", protocol))
	collector.SetConfig(g.config("tcp://"+g.addr, "#", protocol))
	collector.Reload()
	g.send(200)
	assert.Zero(g.t, g.requireAll())
}

// None of these brokers has shared subscriptions, and each shows that in its own way.
func explainsSharedGroup(g *guest, protocol string) {
	collector := testenv.NewCollector(g.t, g.config("tcp://"+g.addr, "#", protocol, "shared_group: g"))
	collector.StartUnsubscribed()
	collector.WaitLog("\twarn\t", "shared_group", "shared subscriptions")
}
