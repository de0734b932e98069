package mqtt2otelreceiver

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const servingThePage = "Serving the status page"

// api gets the status from the address that the receiver has logged.
func (h *harness) api() string {
	h.t.Helper()
	url := h.logs.FilterMessage(servingThePage).All()[0].ContextMap()["url"].(string)
	response, err := http.Get(url + "/api/status")
	require.NoError(h.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(h.t, err)
	require.Equal(h.t, http.StatusOK, response.StatusCode)
	return string(body)
}

func (h *harness) waitAPI(text string) {
	h.t.Helper()
	testenv.Wait(h.t, "a status with "+text, func() bool { return strings.Contains(h.api(), text) })
}

func TestTheStatusPageIsOffUnlessSet(t *testing.T) {
	for keys, want := range map[string]string{
		"":                                    "",
		"status_page: {enabled: false}":       "",
		"status_page:":                        "localhost:8890",
		"status_page: {endpoint: '[::1]:80'}": "[::1]:80",
	} {
		cfg, err := loadConfig(t, keys+someRules)
		require.NoError(t, err, keys)
		var endpoint string
		if server := cfg.StatusPage.Get(); server != nil {
			endpoint = server.ServerConfig.NetAddr.Endpoint
		}
		assert.Equal(t, want, endpoint, keys)
	}
	for _, endpoint := range []string{"''", "localhost", "'localhost:'", "http://localhost:8890"} {
		_, err := loadConfig(t, "status_page: {endpoint: "+endpoint+"}"+someRules)
		assert.ErrorContains(t, err, "status_page.endpoint: must be a host and a port", endpoint)
	}
}

func TestAReloadEmptiesTheStatusAndFreesItsPort(t *testing.T) {
	broker, addr := testenv.StartEmbedded(t, &testenv.Guard{Forbidden: "closed"}), testenv.FreeAddr(t)
	keys := "endpoint: " + broker.Endpoint + "\nstatus_page: {endpoint: " + addr + "}\nsubscriptions: ['+/+', closed]" + someRules
	status := func(messages, last, blocked, unmatched string) string {
		return `{"started": "TIME", "connection": {"connected": true, "endpoint": "` + broker.Endpoint + `", "refused_filters": ["closed"]},
		"rules": [
		  {"name": "gauges", "signal": "metrics", "messages": ` + messages + `, "last_message": ` + last + `,
		   "deactivated": false, "items_without_data": [], "deactivated_items": [], "blocked": [` + blocked + `]},
		  {"name": "records", "signal": "logs", "messages": 0, "last_message": null,
		   "deactivated": false, "items_without_data": [], "deactivated_items": [], "blocked": []}],
		"consumers": [{"consumer": "gauges|m/+", "buffer_bytes": 0, "dropped": 0}, {"consumer": "records|l/#", "buffer_bytes": 0, "dropped": 0}],
		"failing_files": [], "unusable_announcements": [],
		"unmatched": [` + unmatched + `]}`
	}

	h := startHarness(t, keys)
	h.waitAPI(`["closed"]`)
	publisher := testenv.NewPublisher(t, broker.Addr)
	publisher.Publish("other/x", "1")
	publisher.Publish("other/x", "2")
	publisher.Publish("m/kiln", "[]")
	h.waitAPI("m/kiln")
	h.waitAPI(`"gauges|m/+","buffer_bytes":0`)
	times := regexp.MustCompile(`20\d\d-\d\d-\d\dT\d\d:\d\d:\d\dZ`)
	timeless := times.ReplaceAllString(h.api(), "TIME")
	assert.JSONEq(t, status("1", `"TIME"`,
		`{"topic": "m/kiln", "item": "value", "cause": "not_numeric", "reason": "REASON", "since": "TIME", "retry_at": "TIME"}`,
		`{"topic": "other/x", "messages": 2}`), regexp.MustCompile(`the value is not a usable number[^"]*`).ReplaceAllString(timeless, "REASON"))

	// A client that never ends its request must not hold the port.
	idle, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	defer idle.Close()
	_, err = io.WriteString(idle, "GET / HTTP/1.1\r\n")
	require.NoError(t, err)
	h.stop()

	h = startHarness(t, keys)
	h.waitAPI(`["closed"]`)
	assert.JSONEq(t, status("0", "null", "", ""), times.ReplaceAllString(h.api(), "TIME"))
}

func TestAStatusPageThatCannotStartIsNamed(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for keys, want := range map[string]string{
		"endpoint: " + taken.Addr().String():                        "status_page: listen tcp " + taken.Addr().String(),
		"endpoint: '127.0.0.1:0', auth: {authenticator: basicauth}": `status_page: failed to resolve authenticator "basicauth"`,
	} {
		cfg, err := loadConfig(t, "endpoint: tcp://"+testenv.FreeAddr(t)+"\nstatus_page: {"+keys+"}"+someRules)
		require.NoError(t, err)
		r, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), cfg, consumertest.NewNop())
		require.NoError(t, err)
		assert.ErrorContains(t, r.Start(t.Context(), componenttest.NewNopHost()), want)
		assert.NoError(t, r.Shutdown(t.Context()))
	}
}

// doorman is a host whose one extension lets in requests that have the header Badge.
type doorman struct {
	component.StartFunc
	component.ShutdownFunc
}

func (d doorman) GetExtensions() map[component.ID]component.Component {
	return map[component.ID]component.Component{component.MustNewID("doorman"): d}
}

func (doorman) Authenticate(ctx context.Context, headers map[string][]string) (context.Context, error) {
	if headers["Badge"] == nil {
		return ctx, errors.New("no badge")
	}
	return ctx, nil
}

// servePage starts a receiver with more keys for its page, and returns the page's address.
func servePage(t *testing.T, keys string) string {
	t.Helper()
	addr := testenv.FreeAddr(t)
	cfg, err := loadConfig(t, "endpoint: tcp://"+testenv.FreeAddr(t)+"\nstatus_page: {endpoint: "+addr+", "+keys+"}"+someRules)
	require.NoError(t, err)
	r, err := NewFactory().CreateLogs(t.Context(), receivertest.NewNopSettings(metadata.Type), cfg, consumertest.NewNop())
	require.NoError(t, err)
	require.NoError(t, r.Start(t.Context(), doorman{}))
	t.Cleanup(func() { assert.NoError(t, r.Shutdown(context.Background())) })
	return addr
}

type answer struct {
	status      int
	login, body string
}

// ask requests a URL under a host name, with one more header.
func ask(t *testing.T, url, host, header string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Host = host
	request.Header.Set(header, "1")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return answer{status: response.StatusCode, login: response.Header.Get("WWW-Authenticate"), body: string(body)}
}

func TestAuthGuardsThePageAndTheAPI(t *testing.T) {
	addr := servePage(t, "auth: {authenticator: doorman}")
	for _, url := range []string{"http://" + addr, "http://" + addr + "/api/status"} {
		assert.Equal(t, http.StatusOK, ask(t, url, addr, "Badge").status)
		refusal := ask(t, url, addr, "Other")
		assert.Equal(t, http.StatusUnauthorized, refusal.status)
		assert.Contains(t, refusal.login, "Basic realm=")
		assert.Empty(t, ask(t, url, "other.example", "Other").login, "a foreign name gets no login box")
	}
}

func TestThePageAnswersOnlyToItsOwnNames(t *testing.T) {
	byDefault := "http://" + servePage(t, "") + "/api/status"
	behindProxy := "http://" + servePage(t, "allowed_hosts: [Status.example, 'proxy.example:8443']") + "/api/status"
	for _, host := range []string{"localhost", "LOCALHOST.:9000", "127.0.0.1:8890", "[::1]:8890", "[::1]", "192.0.2.7"} {
		assert.Equal(t, http.StatusOK, ask(t, byDefault, host, "Other").status, host)
		assert.Equal(t, http.StatusOK, ask(t, behindProxy, host, "Other").status, host)
	}
	for _, host := range []string{"status.example", "status.example:443", "proxy.example"} {
		assert.Equal(t, http.StatusForbidden, ask(t, byDefault, host, "Other").status, host)
		assert.Equal(t, http.StatusOK, ask(t, behindProxy, host, "Other").status, host)
	}
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example", "a.status.example"} {
		refusal := ask(t, behindProxy, host, "Other")
		assert.Equal(t, http.StatusForbidden, refusal.status, host)
		assert.Contains(t, refusal.body, "status_page.allowed_hosts")
	}
	for _, host := range []string{"''", "'https://status.example'", "'*.example'", "'a, b'"} {
		_, err := loadConfig(t, "status_page: {allowed_hosts: ["+host+"]}"+someRules)
		assert.ErrorContains(t, err, "status_page.allowed_hosts[0]: must be one host name", host)
	}
}
