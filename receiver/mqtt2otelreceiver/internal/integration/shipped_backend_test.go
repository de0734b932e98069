//go:build integration

package integration

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// telemetry is a set of points, records and spans, each described without what depends on time or on batching.
type telemetry map[string]bool

func (set telemetry) addMetrics(batch pmetric.Metrics) {
	for metric := range output.EachMetric(batch) {
		set[metric.Name()] = true
		for _, point := range output.NumberPoints(metric).All() {
			text := fmt.Sprint(metric.Name(), point.Attributes().AsRaw())
			if metric.Type() == pmetric.MetricTypeGauge {
				text += fmt.Sprint(" = ", point.DoubleValue()+float64(point.IntValue()))
			}
			set[text] = true
		}
	}
}

func (set telemetry) addLogs(batch plog.Logs) {
	for _, record := range testenv.Records([]plog.Logs{batch}) {
		set["record "+record.Body().AsString()] = true
	}
}

// addSpans notes only that there are some. Which of them complete depends on state that a restart loses without storage.
func (set telemetry) addSpans(count int) {
	if count > 0 {
		set["spans"] = true
	}
}

func writeSamples(t *testing.T, samples []message.Message) string {
	t.Helper()
	var text strings.Builder
	for _, msg := range samples {
		require.NoError(t, messages.Write(&text, msg))
	}
	return testenv.WriteFile(t, "samples.jsonl", text.String())
}

// telemetryFromTry returns what the samples give when nothing goes wrong.
func telemetryFromTry(t *testing.T, env, configFlags []string, samples []message.Message) telemetry {
	t.Helper()
	args := append([]string{"try", "--output", "otlp", "--messages", writeSamples(t, samples)}, configFlags...)
	cmd := exec.CommandContext(t.Context(), testenv.Path(t, "bin", "mqtt2otel"), args...)
	cmd.Env = append(os.Environ(), env...)
	var report strings.Builder
	cmd.Stderr = &report
	lines, err := cmd.Output()
	require.NoError(t, err, report.String())

	// Each line has one signal, and reads as empty for the others.
	set := telemetry{}
	for line := range bytes.Lines(lines) {
		metrics, err := new(pmetric.JSONUnmarshaler).UnmarshalMetrics(line)
		require.NoError(t, err)
		set.addMetrics(metrics)
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(line)
		require.NoError(t, err)
		set.addLogs(logs)
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)
		require.NoError(t, err)
		set.addSpans(traces.SpanCount())
	}
	require.NotEmpty(t, set)
	return set
}

// anyBackend takes OTLP over gRPC and over HTTP, whichever a config sends.
type anyBackend struct {
	t       *testing.T
	grpc    *testenv.Sink
	httpURL string
	away    atomic.Bool

	mu       sync.Mutex
	overHTTP telemetry
}

func startAnyBackend(t *testing.T) *anyBackend {
	t.Helper()
	b := &anyBackend{t: t, grpc: testenv.StartSink(t), overHTTP: telemetry{}}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.httpURL = server.URL
	return b
}

func (b *anyBackend) leave() {
	b.away.Store(true)
	b.grpc.Stop()
}

func (b *anyBackend) comeBack() {
	b.away.Store(false)
	b.grpc.Start()
}

func (b *anyBackend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if b.away.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	err := b.read(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (b *anyBackend) read(r *http.Request) (err error) {
	var reader io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		reader, err = gzip.NewReader(reader)
		if err != nil {
			return err
		}
	}
	body, err := io.ReadAll(reader)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if strings.HasSuffix(r.URL.Path, "/logs") {
		logs, err := new(plog.ProtoUnmarshaler).UnmarshalLogs(body)
		if err == nil {
			b.overHTTP.addLogs(logs)
		}
		return err
	}
	metrics, err := new(pmetric.ProtoUnmarshaler).UnmarshalMetrics(body)
	if err == nil {
		b.overHTTP.addMetrics(metrics)
	}
	return err
}

func (b *anyBackend) received() telemetry {
	b.mu.Lock()
	defer b.mu.Unlock()
	set := maps.Clone(b.overHTTP)
	for _, batch := range b.grpc.Metrics() {
		set.addMetrics(batch)
	}
	for _, batch := range b.grpc.Logs() {
		set.addLogs(batch)
	}
	set.addSpans(len(b.grpc.WaitSpans(0)))
	return set
}

func (b *anyBackend) waitFor(want telemetry) {
	b.t.Helper()
	missing := slices.Sorted(maps.Keys(want))
	defer func() { assert.Empty(b.t, missing, "this never reached the backend") }()
	testenv.Wait(b.t, "all the telemetry", func() bool {
		got := b.received()
		missing = slices.DeleteFunc(missing, func(text string) bool { return got[text] })
		return len(missing) == 0
	})
}
