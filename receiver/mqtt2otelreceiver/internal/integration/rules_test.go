//go:build integration

package integration

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// publishCase sends the first message of a golden case with mosquitto_pub.
func publishCase(t *testing.T, broker *testenv.Mosquitto, name string) {
	t.Helper()
	lines, err := os.ReadFile(testenv.Path(t, "testdata", name, "messages.jsonl"))
	require.NoError(t, err)
	msg := gjson.ParseBytes(lines)
	testenv.MosquittoPub(t, broker.Addr, msg.Get("topic").Str, msg.Get("payload").Str, "-s")
}

func startExample(t *testing.T, name string) (*testenv.Mosquitto, *testenv.Sink) {
	t.Helper()
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	collector := testenv.NewCollector(t, "", "--config", testenv.Path(t, "examples", name))
	collector.Env = []string{"MQTT_ENDPOINT=" + broker.Endpoint, "OTLP_ENDPOINT=" + sink.Addr, "MQTT2OTEL_DATA=" + t.TempDir()}
	collector.Start()
	return broker, sink
}

func TestTasmotaExample(t *testing.T) {
	t.Parallel()
	broker, sink := startExample(t, "tasmota.yaml")
	// Whatever the device's clock says, its points have the arrival time.
	for _, step := range []struct {
		name string
		want map[string]float64
	}{
		{"tasmota-local-time", map[string]float64{
			"tasmota.power": 1840, "tasmota.voltage": 231, "tasmota.energy": 412.538, "tasmota.present": 1,
		}},
		{"tasmota-on-off", map[string]float64{"tasmota.relay.on": 0, "tasmota.uptime": 183845, "tasmota.wifi.quality": 74}},
	} {
		before := time.Now()
		publishCase(t, broker, step.name)
		for name, want := range step.want {
			testenv.Wait(t, name, func() bool {
				return slices.ContainsFunc(testenv.Points(sink.Metrics()), func(point testenv.Point) bool {
					return point.Name == name && point.Value == want && point.Time.AsTime().After(before)
				})
			})
		}
	}
}

func TestZigbee2MQTTExample(t *testing.T) {
	t.Parallel()
	broker, sink := startExample(t, "zigbee2mqtt.yaml")
	before := time.Now()
	publishCase(t, broker, "zigbee-bridge-log")
	records := sink.WaitRecords(1)
	require.Len(t, records, 1)
	assert.Equal(t, plog.SeverityNumberError, records[0].SeverityNumber())
	assert.Equal(t, "lamp-porch gave no answer\nafter 3 tries", records[0].Body().Str())
	assert.WithinRange(t, records[0].ObservedTimestamp().AsTime(), before, time.Now())
}

func TestPrometheusGetsTotalsCountersAndHistograms(t *testing.T) {
	t.Parallel()
	for _, temporality := range []string{"cumulative", "delta"} {
		broker, address := testenv.StartMosquitto(t), testenv.FreeAddr(t)
		testenv.StartCollector(t, `
receivers:
  mqtt2otel:
    endpoint: `+broker.Endpoint+`
    temporality: `+temporality+`
    metrics:
      - name: meter
        topics: [meter]
        items: [{name: energy, type: total}, {name: readings, type: counter}, {name: sizes, type: histogram, buckets: [10, 100]}]
exporters:
  prometheus: {endpoint: "`+address+`"}
service:
  pipelines:
    metrics: {receivers: [mqtt2otel], exporters: [prometheus]}`)
		publisher := testenv.NewPublisher(t, broker.Addr)
		publisher.Publish("meter", "90")
		publisher.Publish("meter", "120")
		awaitScrape(t, address, "energy_total 120", "readings_total 2")
		publisher.Publish("meter", "5")
		awaitScrape(t, address, "energy_total 120", "readings_total 3")
		publisher.Publish("meter", "6")
		awaitScrape(t, address, "energy_total 6", "readings_total 4", "sizes_count 4", "sizes_sum 221",
			`sizes_bucket le="10" 2`, `sizes_bucket le="100" 3`, `sizes_bucket le="+Inf" 4`)
	}
}

// awaitScrape waits for samples, which are spelled with no label but le.
func awaitScrape(t *testing.T, address string, samples ...string) {
	t.Helper()
	labels := regexp.MustCompile(`\{.*?(,le="[^"]*")?\}`)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	testenv.Wait(t, strings.Join(samples, ", "), func() bool {
		response, err := client.Get("http://" + address + "/metrics")
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		scraped := strings.ReplaceAll(labels.ReplaceAllString(string(body), "$1"), ",le", " le")
		for _, sample := range samples {
			if !strings.Contains(scraped, "\n"+sample+"\n") {
				return false
			}
		}
		return true
	})
}

func TestValidateNamesRuleItemAndKey(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string][]string{
		`topics: ["a/#/b"], items: [{name: power}]`:                                   {`rule "plugs": topics[0]`},
		`topics: [a], items: [{name: power, value: 'data["x" +'}]`:                    {`rule "plugs": item "power": value`},
		`topics: [a], timestamp: {value: data, location: Berlin}, items: [{name: p}]`: {`rule "plugs": timestamp.location`},
		`topics: [a], items: [{name: power, units: W}]`:                               {`rule "plugs"`, `item "power"`, "invalid keys: units"},
	} {
		output, status := testenv.RunCollector(t, "validate", "--config", testenv.WriteFile(t, "config.yaml", `
receivers: {mqtt2otel: {metrics: [{name: plugs, `+keys+`}]}}
exporters: {debug: {}}
service: {pipelines: {metrics: {receivers: [mqtt2otel], exporters: [debug]}}}`))
		assert.Equal(t, 1, status, keys)
		for _, part := range want {
			assert.Contains(t, output, part)
		}
	}
}
