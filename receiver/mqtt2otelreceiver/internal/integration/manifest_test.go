//go:build integration

package integration

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const plugProcessor = `
Processors:
  - Name: plugs
    Mqtt:
      Subscriptions: [{Topic: tele/+}]
    Otel:
      TopicAttributes: _/device
      Metrics:
        - {Name: power, Unit: "$('$${W}')", Value: "JsonPath('$.power') * 5/10"}
        - {Name: seen, Value: 1}
      Logs: [{Name: all}]
`

// endpointKeys returns the manifest's keys for a loopback server without TLS.
func endpointKeys(t *testing.T, addr string) string {
	t.Helper()
	host, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	return fmt.Sprintf("Address: %s, Port: %s, EnableTls: false", host, port)
}

func plugManifest(t *testing.T, broker *testenv.Mosquitto, sink *testenv.Sink) string {
	t.Helper()
	return fmt.Sprintf("Version: 1.0\nMqttConnections: [{Endpoint: {%s}}]\nOtelConnections: [{OtlpExportProtocol: Grpc, Endpoint: {%s}}]%s",
		endpointKeys(t, broker.Addr), endpointKeys(t, sink.Addr), plugProcessor)
}

// plugValues publishes one message, and returns the values that it gave by name.
func plugValues(t *testing.T, publisher *testenv.Publisher, sink *testenv.Sink, payload string) map[string]float64 {
	t.Helper()
	sink.Reset()
	publisher.Publish("tele/a", payload)
	assert.Equal(t, payload, sink.WaitRecords(1)[0].Body().Str())
	values := map[string]float64{}
	for _, point := range sink.WaitPoints(1) {
		assert.Equal(t, map[string]string{"device": "a"}, point.Attributes)
		values[point.Name+point.Unit] = point.Value
	}
	return values
}

func TestManifestReloadsWhenEditedAndSurvivesBreaking(t *testing.T) {
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	text := plugManifest(t, broker, sink)
	path := testenv.WriteFile(t, "Manifest.yaml", text)
	collector := testenv.StartCollector(t, "", "--config", "mqtt2otel:"+path)
	publisher := testenv.NewPublisher(t, broker.Addr)
	both, blocked := map[string]float64{"power$${W}": 3.5, "seen": 1}, map[string]float64{"seen": 1}

	assert.Equal(t, both, plugValues(t, publisher, sink, `{power: 7}`))
	assert.Equal(t, blocked, plugValues(t, publisher, sink, `{}`))
	assert.Equal(t, both, plugValues(t, publisher, sink, `{power: 7}`), "the block heals")

	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(text, "5/10", "20/10", 1)), 0o600))
	collector.WaitLogCount(2, testenv.Subscribed)
	both["power$${W}"] = 14
	assert.Equal(t, both, plugValues(t, publisher, sink, `{power: 7}`))

	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(text, "5/10", "5/", 1)), 0o600))
	collector.WaitLog("The manifest is invalid", "Manifest.yaml:11: Value")
	assert.Equal(t, both, plugValues(t, publisher, sink, `{power: 7}`))
	collector.Reload()
	assert.Equal(t, both, plugValues(t, publisher, sink, `{power: 7}`))
}

func TestConvertedManifestRunsAlike(t *testing.T) {
	const password = "a$$b${HOME}$"
	passwords := testenv.WriteFile(t, "passwords", "")
	require.NoError(t, exec.Command("mosquitto_passwd", "-b", passwords, "home", password).Run())
	broker, sink := testenv.StartMosquitto(t, "password_file "+passwords), testenv.StartSink(t)
	text := strings.Replace(plugManifest(t, broker, sink), "Address:", "Username: home, Password: '"+password+"', Address:", 1)
	path := testenv.WriteFile(t, "Manifest.yaml", text)
	converted, err := exec.Command(testenv.Path(t, "bin", "mqtt2otel"), "convert", path).Output()
	require.NoError(t, err)

	for _, uri := range []string{"mqtt2otel:" + path, testenv.WriteFile(t, "config.yaml", string(converted))} {
		output, status := testenv.RunCollector(t, "validate", "--config", uri)
		require.Zero(t, status, output)
		collector := testenv.StartCollector(t, "", "--config", uri)
		assert.Equal(t, map[string]float64{"power$${W}": 3.5, "seen": 1}, plugValues(t, testenv.NewPublisher(t, broker.Addr), sink, `{power: 7}`))
		collector.Stop()
	}
}

func TestManifestExportsOverHTTP(t *testing.T) {
	requests := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests <- r.URL.Path + " " + r.Header.Get("Api-Key")
	}))
	t.Cleanup(server.Close)
	broker := testenv.StartMosquitto(t)
	text := fmt.Sprintf("Version: 1.0\nMqttConnections: [{ClientPrefix: mine, Endpoint: {%s}}]\n"+
		"OtelConnections: [{PeriodicExportIntervalInMs: 50, Endpoint: {Headers: api-key=k$$1, BatchTimeoutInMs: 9000, %s}}]%s",
		endpointKeys(t, broker.Addr), endpointKeys(t, server.Listener.Addr().String()), plugProcessor)
	testenv.StartCollector(t, "", "--config", "mqtt2otel:"+testenv.WriteFile(t, "Manifest.yaml", text))
	broker.WaitLog("as mine-")

	testenv.NewPublisher(t, broker.Addr).Publish("tele/a", `{power: 7}`)
	testenv.Wait(t, "both exports", func() bool { return len(requests) == 2 })
	assert.ElementsMatch(t, []string{"/v1/metrics k$$1", "/v1/logs k$$1"}, []string{<-requests, <-requests})
}

func TestManifestOfTheDocsMakesSpans(t *testing.T) {
	spans := make(chan ptrace.Span, 2)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		assert.NoError(t, err)
		for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			spans <- span
		}
	}))
	t.Cleanup(server.Close)
	page, err := os.ReadFile(testenv.Path(t, "docs", "reference", "migration.md"))
	require.NoError(t, err)
	broker := testenv.StartMosquitto(t)
	text := strings.NewReplacer(
		"Address: localhost, Port: 1883, EnableTls: false", endpointKeys(t, broker.Addr),
		"Address: localhost, Port: 4318", endpointKeys(t, server.Listener.Addr().String()),
	).Replace(string(regexp.MustCompile("```yaml\n([^`]*)").FindSubmatch(page)[1]))
	require.NotContains(t, text, "localhost")
	path := testenv.WriteFile(t, "Manifest.yaml", text+"WaitForLateSpanEventsInS: 0\n")
	testenv.StartCollector(t, "", "--config", "mqtt2otel:"+path, "--config", "yaml:exporters::otlp_http::compression: none")
	next := func() string {
		testenv.Wait(t, "a span", func() bool { return len(spans) > 0 })
		span := <-spans
		return fmt.Sprint(span.Name(), " ", span.Status().Code(), " ", span.Attributes().AsRaw())
	}

	publisher := testenv.NewPublisher(t, broker.Addr)
	for _, topic := range []string{"laundry/a/start", "laundry/b/start", "laundry/b/done"} {
		publisher.Publish(topic, "x")
	}
	assert.Equal(t, "wash Ok map[]", next())

	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	assert.Equal(t, "wash Unset map[mqtt2otel.incomplete:shutdown]", next(), "the span that is open at a reload")
}
