//go:build backends

// Package backends runs the built Collector between mosquitto and VictoriaMetrics, VictoriaLogs
// or Jaeger. Each has its stock settings, apart from its addresses and its folder.
package backends

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

// backend is a server that keeps its addresses through restarts.
type backend struct {
	*testenv.Process
	t *testing.T
	// exporter names its exporter in docs/reference/backends.md.
	exporter string
	// otlpAddr takes OTLP, and queryAddr answers queries.
	otlpAddr, queryAddr string
	// readyText is what it logs once it listens.
	readyText string
}

// startVictoria starts VictoriaLogs or VictoriaMetrics, which take the same flags.
func startVictoria(t *testing.T, program, exporter string, flags ...string) *backend {
	t.Helper()
	addr := testenv.FreeAddr(t)
	argv := []string{testenv.Path(t, "bin", "tools", program), "-httpListenAddr", addr, "-storageDataPath", t.TempDir()}
	process := testenv.NewProcess(t, append(argv, flags...)...)
	b := &backend{Process: process, t: t, exporter: exporter, otlpAddr: addr, queryAddr: addr, readyText: "started server at"}
	b.start()
	return b
}

func (b *backend) start() {
	b.t.Helper()
	starts := len(b.LogLines(b.readyText))
	b.Start()
	b.WaitLogCount(starts+1, b.readyText)
}

// get returns the body of a successful answer.
func (b *backend) get(path string, query url.Values) []byte {
	b.t.Helper()
	client := http.Client{Timeout: testenv.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + b.queryAddr + path + "?" + query.Encode())
	require.NoError(b.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	require.Equal(b.t, http.StatusOK, response.StatusCode, "%s: %s", query, body)
	return body
}

// exporterConfig returns the backend's config block from the manual, with its address.
func (b *backend) exporterConfig() string {
	b.t.Helper()
	page, err := os.ReadFile(testenv.Path(b.t, "docs", "reference", "backends.md"))
	require.NoError(b.t, err)
	block := regexp.MustCompile("exporters:\n  " + b.exporter + ":\n[^`]+").Find(page)
	require.NotNil(b.t, block, "the manual has no exporter %s", b.exporter)
	return regexp.MustCompile(`localhost:\d+`).ReplaceAllString(string(block), b.otlpAddr)
}

// site is a broker and a Collector that sends all signals to one backend.
type site struct {
	*testenv.Publisher
	collector *testenv.Collector
}

const siteConfig = `
receivers:
  mqtt2otel:
    endpoint: %[1]s
    %[2]s
%[3]s
service:
  pipelines:
    metrics: {receivers: [mqtt2otel], exporters: [%[4]s]}
    logs: {receivers: [mqtt2otel], exporters: [%[4]s]}
    traces: {receivers: [mqtt2otel], exporters: [%[4]s]}`

func startSite(t *testing.T, b *backend, rules string) site {
	t.Helper()
	broker := testenv.StartMosquitto(t)
	config := fmt.Sprintf(siteConfig, broker.Endpoint, strings.ReplaceAll(rules, "\n", "\n    "), b.exporterConfig(), b.exporter)
	return site{collector: testenv.StartCollector(t, config), Publisher: testenv.NewPublisher(t, broker.Addr)}
}

// duringOutage stops the backend, runs publish, and starts the backend again once the receiver has noticed.
func (s site) duringOutage(b *backend, publish func()) {
	b.t.Helper()
	b.Stop()
	publish()
	s.collector.WaitLog("The pipeline refused data; retrying")
	b.start()
}

// await repeats a query until it gives want. Each of these backends shows new data only after a moment.
func await[Result any](t *testing.T, want Result, query func() Result) {
	t.Helper()
	deadline := time.Now().Add(testenv.Patience / 3)
	testenv.Wait(t, "the backend", func() bool {
		got := query()
		if time.Now().After(deadline) {
			require.Equal(t, want, got)
		}
		return assert.ObjectsAreEqual(want, got)
	})
}
