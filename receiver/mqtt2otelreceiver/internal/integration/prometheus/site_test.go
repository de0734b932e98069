//go:build prometheus

package prometheus

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// route is a way into Prometheus, named as in examples/prometheus.
type route string

const (
	push   route = "push"
	scrape route = "scrape"
)

func eachRoute(t *testing.T, test func(*testing.T, route)) {
	t.Helper()
	t.Parallel()
	for _, r := range []route{push, scrape} {
		t.Run(string(r), func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

// withoutLateSamples gives Prometheus its default storage settings, under which it refuses the most.
var withoutLateSamples = []string{"out_of_order_time_window: 6h", "out_of_order_time_window: 0s"}

// startBackend runs Prometheus and the Collector as examples/prometheus says, on free ports.
func startBackend(t *testing.T, r route, brokerEndpoint string, configs []string, replacements ...string) (*server, *testenv.Collector) {
	t.Helper()
	var flags []string
	for _, config := range slices.Concat(configs, []string{examplePath(t, string(r)+".yaml")}) {
		flags = append(flags, "--config", config)
	}
	collector := testenv.NewCollector(t, "", flags...)
	deviceMetrics := testenv.FreeAddr(t)
	prometheus := startServer(t, "prometheus-"+string(r)+".yml",
		slices.Concat(replacements, []string{"localhost:8888", collector.MetricsAddr, "localhost:9464", deviceMetrics})...)
	collector.Env = []string{
		"MQTT_ENDPOINT=" + brokerEndpoint, "TTN_ENDPOINT=" + brokerEndpoint, "VICTRON_ENDPOINT=" + brokerEndpoint,
		"OTLP_ENDPOINT=" + testenv.FreeAddr(t), "PROMETHEUS_URL=" + prometheus.url, "SCRAPE_ENDPOINT=" + deviceMetrics,
	}
	collector.StartUnsubscribed()

	// Before its first scrapes, Prometheus would miss a short-lived value, and the rise of a counter from zero.
	targets := map[string]float64{"collector": 1}
	if r == scrape {
		targets["devices"] = 1
	}
	prometheus.awaitBy("job", "max_over_time(up[1h])", targets)
	return prometheus, collector
}

const bystanders = 20

// siteConfig takes the keys of the rule under test.
const siteConfig = `
receivers:
  mqtt2otel:
    endpoint: ${env:MQTT_ENDPOINT}
    limits: {series: 200}
    metrics:
      - {name: bystanders, topics: ["bystanders/{device}"], items: [{name: bystander}]}
      - {name: subject, topics: ["devices/{device}"], %s}
exporters:
  otlp_grpc: {endpoint: "${env:OTLP_ENDPOINT}", tls: {insecure: true}}
service:
  pipelines:
    metrics: {receivers: [mqtt2otel], exporters: [otlp_grpc]}`

// site has a device under test among bystanders, which publish around each of its messages and must lose no point.
type site struct {
	*server
	route     route
	broker    *testenv.Mosquitto
	link      *testenv.Proxy
	collector *testenv.Collector
	publisher *testenv.Publisher
	// rounds counts the readings of each bystander, and is also the value of the last.
	rounds int
}

// startSite runs a rule against a Prometheus with the default storage settings.
func startSite(t *testing.T, r route, rule string) *site {
	t.Helper()
	return startSiteWith(t, r, rule, withoutLateSamples...)
}

func startSiteWith(t *testing.T, r route, rule string, replacements ...string) *site {
	t.Helper()
	s := &site{route: r, broker: testenv.StartMosquitto(t, "max_queued_messages 100000")}
	s.link = testenv.StartProxy(t, s.broker.Addr)
	config := testenv.WriteFile(t, "site.yaml", fmt.Sprintf(siteConfig, rule))
	s.server, s.collector = startBackend(t, r, s.link.Endpoint, []string{config}, replacements...)
	s.collector.WaitLog(testenv.Subscribed)
	s.publisher = testenv.NewPublisher(t, s.broker.Addr)
	return s
}

// send publishes payloads of the device under test at once, and waits until Prometheus is past them.
func (s *site) send(payloads ...string) {
	s.t.Helper()
	s.sendMessages(fromDevice("subject", payloads...)...)
}

// sendInTurn lets Prometheus see each payload before the next is sent.
func (s *site) sendInTurn(payloads ...string) {
	s.t.Helper()
	for _, payload := range payloads {
		s.send(payload)
	}
}

func (s *site) sendMessages(messages ...message.Message) {
	s.t.Helper()
	s.publish(messages...)
	s.awaitBystanders()
}

// publish puts messages in the middle of a round of the bystanders, so that they share requests.
func (s *site) publish(messages ...message.Message) {
	s.t.Helper()
	s.rounds++
	var round []message.Message
	for device := range bystanders {
		round = append(round, message.Message{Topic: fmt.Sprint("bystanders/", device), Payload: fmt.Sprint(s.rounds), QoS: 1})
	}
	s.publisher.Send(slices.Insert(round, bystanders/2, messages...)...)
}

func (s *site) awaitBystanders() {
	s.t.Helper()
	s.await(fmt.Sprintf("count(bystander == %d)", s.rounds), bystanders)
	if s.route == push {
		s.await(fmt.Sprintf("count(count_over_time(bystander[1h]) >= %d)", s.rounds), bystanders)
	}
}

// awaitRepeats waits until a held series has a sample from a second after now.
func (s *site) awaitRepeats(selector string) {
	s.t.Helper()
	s.awaitData(fmt.Sprintf("timestamp(%s) > %.3f", selector, float64(time.Now().Add(time.Second).UnixMilli())/1000))
}

// awaitTime waits until Prometheus's clock has moved on by d.
func (s *site) awaitTime(d time.Duration) {
	s.t.Helper()
	s.awaitData(fmt.Sprintf("vector(time()) > %.3f", float64(time.Now().Add(d).UnixMilli())/1000))
}

func fromDevice(device string, payloads ...string) (messages []message.Message) {
	for _, payload := range payloads {
		messages = append(messages, message.Message{Topic: "devices/" + device, Payload: payload, QoS: 1})
	}
	return messages
}

// deviceTime makes a rule take its time from a payload made by reading.
const deviceTime = `timestamp: {value: 'data["t"]', unit: ms}, `

func reading(value float64, when time.Time) string {
	return fmt.Sprintf(`{"v": %v, "t": %d}`, value, when.UnixMilli())
}

// upTo gives the payloads from first to last.
func upTo(first, last int) (payloads []string) {
	for value := first; value <= last; value++ {
		payloads = append(payloads, fmt.Sprint(value))
	}
	return payloads
}
