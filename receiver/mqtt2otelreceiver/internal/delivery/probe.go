package delivery

import (
	"context"
	"crypto/rand"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// probeName is the name of the gauge, the log record and the span that test a backend.
const probeName = "mqtt2otel.probe"

// sendProbe sends a request that any working backend accepts.
// An empty one would not do, since a Collector on the way answers it without asking the backend.
func sendProbe(ctx context.Context, pipelines output.Consumers, signal pipeline.Signal) error {
	now := pcommon.NewTimestampFromTime(time.Now())
	switch signal {
	case pipeline.SignalMetrics:
		return pipelines.Metrics.ConsumeMetrics(ctx, probePoint(now))
	case pipeline.SignalLogs:
		return pipelines.Logs.ConsumeLogs(ctx, probeRecord(now))
	default:
		return pipelines.Traces.ConsumeTraces(ctx, probeSpan(now))
	}
}

func probePoint(now pcommon.Timestamp) pmetric.Metrics {
	metrics := pmetric.NewMetrics()
	metric := metrics.ResourceMetrics().AppendEmpty().ScopeMetrics().AppendEmpty().Metrics().AppendEmpty()
	metric.SetName(probeName)
	point := metric.SetEmptyGauge().DataPoints().AppendEmpty()
	point.SetTimestamp(now)
	point.SetIntValue(1)
	return metrics
}

func probeRecord(now pcommon.Timestamp) plog.Logs {
	logs := plog.NewLogs()
	record := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetEventName(probeName)
	record.Body().SetStr(probeName)
	record.SetTimestamp(now)
	record.SetObservedTimestamp(now)
	return logs
}

func probeSpan(now pcommon.Timestamp) ptrace.Traces {
	var traceID pcommon.TraceID
	var spanID pcommon.SpanID
	rand.Read(traceID[:])
	rand.Read(spanID[:])
	traces := ptrace.NewTraces()
	span := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetName(probeName)
	span.SetTraceID(traceID)
	span.SetSpanID(spanID)
	span.SetStartTimestamp(now)
	span.SetEndTimestamp(now)
	return traces
}
