package testenv

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // The exporter's default.
)

// Sink is an OTLP/gRPC server without TLS. Its port and its data stay through Stop and Start.
type Sink struct {
	// Addr is its host:port.
	Addr string

	t         T
	countOnly bool
	stop      func()
	// silent is true while requests for metrics get no answer.
	silent atomic.Bool

	mu              sync.Mutex
	metrics         []pmetric.Metrics
	logs            []plog.Logs
	spans           []ptrace.Span
	points, records int
}

// StartSink starts a sink that keeps all that it gets.
func StartSink(t T) *Sink {
	t.Helper()
	return startSink(&Sink{t: t})
}

// StartCountingSink starts a sink that keeps only PointCount and RecordCount.
func StartCountingSink(t T) *Sink {
	t.Helper()
	return startSink(&Sink{t: t, countOnly: true})
}

func startSink(s *Sink) *Sink {
	s.Addr = FreeAddr(s.t)
	s.Start()
	s.t.Cleanup(s.Stop)
	return s
}

// Start listens again after Stop.
func (s *Sink) Start() {
	s.t.Helper()
	listener := listen(s.t, s.Addr)
	server := grpc.NewServer()
	pmetricotlp.RegisterGRPCServer(server, &metricsService{sink: s})
	plogotlp.RegisterGRPCServer(server, &logsService{sink: s})
	ptraceotlp.RegisterGRPCServer(server, &tracesService{sink: s})
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // It fails only after Stop.
	s.stop = func() {
		server.GracefulStop()
		serving.Wait()
	}
}

// Stop answers the calls that are under way, and closes the port.
func (s *Sink) Stop() {
	s.stop()
}

// WithholdAnswers has the sink keep the metrics that it gets, but leave their requests unanswered.
func (s *Sink) WithholdAnswers() {
	s.silent.Store(true)
}

// Answer undoes WithholdAnswers.
func (s *Sink) Answer() {
	s.silent.Store(false)
}

// Exporter returns, as one line of YAML, the settings of an otlp_grpc exporter
// that sends here with no queue and no retries of its own.
func (s *Sink) Exporter() string {
	return fmt.Sprintf(`{endpoint: %q, tls: {insecure: true}, compression: none, `+
		`sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}`, s.Addr)
}

// Config returns a Collector config that leads all signals of one
// receiver here. Its argument is the receiver's YAML, at any indentation.
func (s *Sink) Config(receiver string) string {
	return fmt.Sprintf(`receivers:
  mqtt2otel:
%s
exporters:
  otlp_grpc: %s
service:
  pipelines:
    metrics: {receivers: [mqtt2otel], exporters: [otlp_grpc]}
    logs: {receivers: [mqtt2otel], exporters: [otlp_grpc]}
    traces: {receivers: [mqtt2otel], exporters: [otlp_grpc]}
`, indent(receiver), s.Exporter())
}

// Metrics returns the requests so far.
func (s *Sink) Metrics() []pmetric.Metrics {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.metrics)
}

// Logs returns the requests so far.
func (s *Sink) Logs() []plog.Logs {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.logs)
}

// PointCount is the number of data points so far.
func (s *Sink) PointCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.points
}

// RecordCount is the number of log records so far.
func (s *Sink) RecordCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.records
}

// WaitPoints waits for at least count data points, and returns all so far.
func (s *Sink) WaitPoints(count int) []Point {
	s.t.Helper()
	Wait(s.t, fmt.Sprintf("%d points", count), func() bool { return s.PointCount() >= count })
	return Points(s.Metrics())
}

// WaitRecords waits for at least count log records, and returns all so far.
func (s *Sink) WaitRecords(count int) []plog.LogRecord {
	s.t.Helper()
	Wait(s.t, fmt.Sprintf("%d log records", count), func() bool { return s.RecordCount() >= count })
	return Records(s.Logs())
}

// WaitSpans waits for at least count spans, and returns all so far.
func (s *Sink) WaitSpans(count int) (spans []ptrace.Span) {
	s.t.Helper()
	Wait(s.t, fmt.Sprintf("%d spans", count), func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		spans = slices.Clone(s.spans)
		return len(spans) >= count
	})
	return spans
}

// Reset forgets all that has arrived.
func (s *Sink) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.metrics = nil
	s.logs = nil
	s.spans = nil
	s.points = 0
	s.records = 0
}

type metricsService struct {
	pmetricotlp.UnimplementedGRPCServer
	sink *Sink
}

func (m *metricsService) Export(ctx context.Context, request pmetricotlp.ExportRequest) (pmetricotlp.ExportResponse, error) {
	m.keep(request)
	if m.sink.silent.Load() {
		<-ctx.Done()
	}
	return pmetricotlp.NewExportResponse(), nil
}

func (m *metricsService) keep(request pmetricotlp.ExportRequest) {
	m.sink.mu.Lock()
	defer m.sink.mu.Unlock()
	m.sink.points += request.Metrics().DataPointCount()
	if !m.sink.countOnly {
		m.sink.metrics = append(m.sink.metrics, request.Metrics())
	}
}

type logsService struct {
	plogotlp.UnimplementedGRPCServer
	sink *Sink
}

func (l *logsService) Export(_ context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	l.sink.mu.Lock()
	defer l.sink.mu.Unlock()
	l.sink.records += request.Logs().LogRecordCount()
	if !l.sink.countOnly {
		l.sink.logs = append(l.sink.logs, request.Logs())
	}
	return plogotlp.NewExportResponse(), nil
}

type tracesService struct {
	ptraceotlp.UnimplementedGRPCServer
	sink *Sink
}

func (t *tracesService) Export(_ context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	t.sink.mu.Lock()
	defer t.sink.mu.Unlock()
	for _, resource := range request.Traces().ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				t.sink.spans = append(t.sink.spans, span)
			}
		}
	}
	return ptraceotlp.NewExportResponse(), nil
}
