//go:build integration

package integration

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// statusReader gets the status page.
type statusReader struct {
	t      *testing.T
	url    string
	client http.Client
}

func newStatusReader(t *testing.T, url string, tlsConfig *tls.Config) *statusReader {
	t.Helper()
	return &statusReader{t, url, http.Client{Transport: &http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true}}}
}

func (r *statusReader) get(path string) string {
	r.t.Helper()
	response, err := r.client.Get(r.url + path)
	require.NoError(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	require.Equal(r.t, http.StatusOK, response.StatusCode)
	return string(body)
}

func (r *statusReader) wait(path, text string) {
	r.t.Helper()
	testenv.Wait(r.t, path+" with "+text, func() bool { return strings.Contains(r.get(path), text) })
}

func TestTheStatusPageThroughAnOutageAndReloads(t *testing.T) {
	t.Parallel()
	const rules = `
username: me
password: s3cret-password
subscriptions: ["#"]
error_handling: {deactivate_items: false, log_message_details: false}
metrics: [{name: plugs, topics: ["plug/{device}"], items: [{name: power}]}]`
	addr := testenv.FreeAddr(t)
	p := startPlant(t, "\nstatus_page: {endpoint: "+addr+"}"+rules)
	page := newStatusReader(t, "http://"+addr, nil)
	for i := range 60 {
		p.publisher.Publish(fmt.Sprintf("plug/<b>%d", i), `"s3cret-payload"`)
	}
	p.publisher.Publish("door/open", "1")
	page.wait("/", "is blocked on 60 topics")
	page.wait("/api/status", `"unmatched":[{"topic":"door/open","messages":1}]`)
	assert.Positive(t, p.collector.Metric("last_message_time", "rule=plugs"))

	p.sink.Stop()
	p.publisher.Publish("plug/good", "1")
	page.wait("/", "The pipeline has taken no data")
	html, api := page.get("/"), page.get("/api/status")
	for i := range 60 {
		assert.Contains(t, html, fmt.Sprintf("<code>plug/&lt;b&gt;%d</code>", i))
	}
	assert.Equal(t, 60, strings.Count(api, `"cause":"not_numeric"`))
	assert.NotContains(t, html+api, "s3cret")
	p.sink.Start()
	p.sink.WaitPoints(1)
	testenv.Wait(t, "the end of the outage", func() bool { return !strings.Contains(page.get("/"), "The pipeline has taken no data") })

	p.collector.Reload()
	p.collector.WaitLog("the status page lists every blocked topic", page.url)
	assert.Contains(t, page.get("/"), "No topic is blocked")
	assert.Contains(t, page.get("/api/status"), `"unmatched":[]`)

	p.collector.SetConfig(p.sink.Config("endpoint: " + p.broker.Endpoint + rules))
	p.collector.Reload()
	listener, err := net.Listen("tcp", addr)
	require.NoError(t, err)
	assert.NoError(t, listener.Close())
}

func TestTheStatusPageOverTLSExplainsAnAbsentBrokerWithoutSecrets(t *testing.T) {
	t.Parallel()
	addr, broker, cert := testenv.FreeAddr(t), testenv.FreeAddr(t), testenv.NewCertificate(t, "status")
	testenv.NewCollector(t, testenv.StartSink(t).Config(fmt.Sprintf(`endpoint: ws://%s/mqtt?token=s3cret-token
username: me
password: s3cret-password
status_page: {endpoint: %q, tls: {cert_file: %q, key_file: %q}}
logs: [{name: all, topics: ["#"]}]`, broker, addr, cert.CertFile, cert.KeyFile))).StartUnsubscribed()
	pem, err := os.ReadFile(cert.CertFile)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(pem))

	page := newStatusReader(t, "https://"+addr, &tls.Config{RootCAs: roots})
	page.wait("/", "check that the broker runs")
	html, api := page.get("/"), page.get("/api/status")
	assert.Contains(t, api, `"connected":false,"endpoint":"ws://`+broker+`/mqtt"`)
	assert.NotContains(t, html+api, "s3cret")
}

func TestSelfMetricsNameALateItemAmongThousands(t *testing.T) {
	t.Parallel()
	var rules strings.Builder
	rules.WriteString("\nmetrics:")
	items := "{name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: f}, {name: g}, {name: h}, {name: i}, {name: j}"
	for i := range 300 {
		fmt.Fprintf(&rules, "\n- {name: r%d, topics: 'r%[1]d/+', items: [%s]}", i, items)
	}
	p := startPlant(t, "\nsubscriptions: ['#']"+rules.String())
	for device := range 4 {
		p.publisher.Publish(fmt.Sprint("r299/", device), `"text"`)
	}
	p.collector.WaitMetric(1, "deactivated", "rule=r299", "item=j", "receiver=mqtt2otel")
	assert.Equal(t, 4.0, p.collector.Metric("blocked_topics", "rule=r299", "item=j"))
	assert.Equal(t, 10.0, p.collector.Metric("deactivated"))
}
