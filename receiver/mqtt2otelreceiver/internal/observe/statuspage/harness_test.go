package statuspage

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

const (
	plugs            = `metrics: [{name: plugs, topics: "#", items: [{name: power, value: 'data["power"]'}]}]`
	neverDeactivated = "error_handling: {deactivate_items: false, deactivate_rules: false}\n"
)

// rig is a real engine behind the handler, with the rest of the receiver's state in its fields.
type rig struct {
	t          testing.TB
	handler    http.Handler
	engine     *worker.Worker
	unmatched  *Unmatched
	health     health.Status
	connection mqtt.State
	files      []rulefile.Failure
	consumers  []intake.ConsumerState
	stall      delivery.Stall
	now        time.Time
}

func newRig(tb testing.TB, rules string) *rig {
	tb.Helper()
	r := &rig{
		t: tb, unmatched: NewUnmatched(), connection: mqtt.State{Connected: true, Endpoint: "tcp://broker:1883"},
		now: time.Date(2026, 3, 14, 11, 20, 0, 5, time.FixedZone("CET", 3600)),
	}
	compiled, err := builtin.Compile(configtest.Rules(tb, rules), program.Settings{})
	require.NoError(tb, err)
	r.engine = worker.New(compiled, state.New(compiled.Limits, compiled.Delta), worker.Settings{})
	r.handler = NewHandler(Source{
		Receiver: "mqtt2otel", Rules: r.engine.Stats, Health: &r.health, Unmatched: r.unmatched, Started: r.now,
		Files:      func() []rulefile.Failure { return r.files },
		Connection: func() mqtt.State { return r.connection }, Consumers: func() []intake.ConsumerState { return r.consumers },
		Stall: func() delivery.Stall { return r.stall }, Now: func() time.Time { return r.now },
	})
	return r
}

func (r *rig) send(topic, payload string, properties ...message.UserProperty) {
	r.engine.Process(&message.Message{Topic: topic, Payload: payload, UserProperties: properties, Received: r.now})
}

func (r *rig) request(method, link string) *httptest.ResponseRecorder {
	link, _, _ = strings.Cut(link, "#")
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, httptest.NewRequest(method, "/"+link, nil))
	return response
}

// get follows a link as the page gives them, relative to /.
func (r *rig) get(link string) string {
	r.t.Helper()
	response := r.request(http.MethodGet, link)
	require.Equal(r.t, http.StatusOK, response.Code, response.Body.String())
	return response.Body.String()
}

// wholeStatus is the API's answer with the lists that it streams.
type wholeStatus struct {
	apiStatus
	Rules []struct {
		apiRule
		Blocked []apiBlock
	}
}

func (r *rig) status() (status wholeStatus) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.get("api/status")), &status))
	return status
}

// open reads the page as a browser does.
func (r *rig) open(link string) element {
	r.t.Helper()
	document, err := html.Parse(strings.NewReader(r.get(link)))
	require.NoError(r.t, err)
	return element{document}
}

type element struct{ *html.Node }

// all returns the elements below e that have a tag name, or with a # before it an ID.
func (e element) all(name string) (found []element) {
	for node := range e.Descendants() {
		if child := (element{node}); node.Type == html.ElementNode && (name == "*" || name == node.Data || name == "#"+child.attr("id")) {
			found = append(found, child)
		}
	}
	return found
}

func (e element) first(name string) element { return e.all(name)[0] }

func (e element) attr(key string) string {
	for _, attr := range e.Attr {
		if attr.Key == key {
			return attr.Val
		}
	}
	return ""
}

func (e element) text() string {
	var text strings.Builder
	for node := range e.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// link returns where the first link with a text leads, or "".
func (e element) link(text string) string {
	for _, a := range e.all("a") {
		if a.text() == text {
			return a.attr("href")
		}
	}
	return ""
}

func (e element) headlines() (headlines []string) {
	for _, h := range e.first("#problems").all("h2") {
		headlines = append(headlines, h.text())
	}
	return headlines
}

// topics returns the first column of the table in a section.
func (e element) topics(section string) (topics []string) {
	for _, body := range e.first(section).all("tbody") {
		for _, row := range body.all("tr") {
			topics = append(topics, row.first("code").text())
		}
	}
	return topics
}
