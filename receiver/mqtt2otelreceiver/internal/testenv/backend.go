package testenv

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/pdata/pmetric"
)

// probeName is the metric with which the receiver tests a backend.
const probeName = "mqtt2otel.probe"

// Backend is an OTLP/HTTP server for metrics whose answers a test chooses. It answers 404 to logs and spans.
type Backend struct {
	url string

	mu     sync.Mutex
	answer func(Request) int
	// retryAfter is the value of that header in refusals, or empty.
	retryAfter string
	tally      Tally
	values     map[float64]bool
}

// Request is what a Backend got.
type Request struct {
	Bytes  int
	Points []Point
}

// Tally is what a Backend has seen so far.
type Tally struct {
	Requests, Refusals int
	// Offered counts all points, Accepted those of accepted requests, and Distinct their values.
	Offered, Accepted, Distinct int
	// Probes counts the receiver's probes, which the other counts leave out.
	Probes int
}

// StartBackend starts a server that answers with the HTTP status that answer gives. It takes one request at a time.
func StartBackend(t T, answer func(Request) int) *Backend {
	b := &Backend{answer: answer, values: map[float64]bool{}}
	server := httptest.NewServer(http.HandlerFunc(b.serve))
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

// Always gives the same status to every request.
func Always(status int) func(Request) int {
	return func(Request) int { return status }
}

func (b *Backend) serve(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/v1/metrics") {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	var metrics pmetric.Metrics
	if err == nil {
		metrics, err = new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(body)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	request := Request{Bytes: len(body), Points: Points([]pmetric.Metrics{metrics})}
	b.mu.Lock()
	defer b.mu.Unlock()
	status := b.answer(request)
	if status != http.StatusOK && b.retryAfter != "" {
		w.Header().Set("Retry-After", b.retryAfter)
	}
	w.WriteHeader(status)
	if len(request.Points) == 1 && request.Points[0].Name == probeName {
		b.tally.Probes++
		return
	}
	b.tally.Requests++
	b.tally.Offered += len(request.Points)
	if status != http.StatusOK {
		b.tally.Refusals++
		return
	}
	for _, point := range request.Points {
		b.values[point.Value] = true
	}
	b.tally.Accepted += len(request.Points)
	b.tally.Distinct = len(b.values)
}

// AskForDelay adds a Retry-After header to each refusal.
func (b *Backend) AskForDelay(seconds int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.retryAfter = strconv.Itoa(seconds)
}

// Answer replaces the function that gives the status.
func (b *Backend) Answer(answer func(Request) int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answer = answer
}

// Tally returns the counts so far.
func (b *Backend) Tally() Tally {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tally
}

// Exporter returns, as one line of YAML, the settings of an otlp_http exporter that sends here with no queue and no retries.
func (b *Backend) Exporter() string {
	return fmt.Sprintf("{endpoint: %q, compression: none, sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}", b.url)
}

// Config returns a Collector config that leads the metrics of one receiver here, as Sink.Config does.
func (b *Backend) Config(receiver string) string {
	return fmt.Sprintf(`receivers:
  mqtt2otel:
%s
exporters:
  otlp_http: %s
service:
  pipelines:
    metrics: {receivers: [mqtt2otel], exporters: [otlp_http]}
`, indent(receiver), b.Exporter())
}
