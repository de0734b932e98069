package otlp

import (
	"iter"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

var codecs = map[pipeline.Signal]interface {
	decoder(encoding string, extension component.Component, maxDepth int) (Decoder, error)
}{
	pipeline.SignalMetrics: &codec[pmetric.Metrics]{
		signal: pipeline.SignalMetrics, schema: new(metricspb.MetricsData).ProtoReflect().Descriptor(),
		fromProto: new(pmetric.ProtoUnmarshaler).UnmarshalMetrics, fromJSON: new(pmetric.JSONUnmarshaler).UnmarshalMetrics,
		toProto: new(pmetric.ProtoMarshaler).MarshalMetrics, fromExtension: unmarshaler(pmetric.Unmarshaler.UnmarshalMetrics),
		count:     pmetric.Metrics.DataPointCount,
		resources: func(data pmetric.Metrics) iter.Seq[pcommon.Resource] { return resources(data.ResourceMetrics().All()) },
	},
	pipeline.SignalLogs: &codec[plog.Logs]{
		signal: pipeline.SignalLogs, schema: new(logspb.LogsData).ProtoReflect().Descriptor(),
		fromProto: new(plog.ProtoUnmarshaler).UnmarshalLogs, fromJSON: new(plog.JSONUnmarshaler).UnmarshalLogs,
		toProto: new(plog.ProtoMarshaler).MarshalLogs, fromExtension: unmarshaler(plog.Unmarshaler.UnmarshalLogs),
		count:     plog.Logs.LogRecordCount,
		resources: func(data plog.Logs) iter.Seq[pcommon.Resource] { return resources(data.ResourceLogs().All()) },
	},
	pipeline.SignalTraces: &codec[ptrace.Traces]{
		signal: pipeline.SignalTraces, schema: new(tracepb.TracesData).ProtoReflect().Descriptor(),
		fromProto: new(ptrace.ProtoUnmarshaler).UnmarshalTraces, fromJSON: new(ptrace.JSONUnmarshaler).UnmarshalTraces,
		toProto: new(ptrace.ProtoMarshaler).MarshalTraces, fromExtension: unmarshaler(ptrace.Unmarshaler.UnmarshalTraces),
		count:     ptrace.Traces.SpanCount,
		resources: func(data ptrace.Traces) iter.Seq[pcommon.Resource] { return resources(data.ResourceSpans().All()) },
	},
}

func unmarshaler[U, T any](unmarshal func(U, []byte) (T, error)) func(component.Component) func([]byte) (T, error) {
	return func(extension component.Component) func([]byte) (T, error) {
		if u, ok := extension.(U); ok {
			return func(raw []byte) (T, error) { return unmarshal(u, raw) }
		}
		return nil
	}
}

func resources[R interface{ Resource() pcommon.Resource }](all iter.Seq2[int, R]) iter.Seq[pcommon.Resource] {
	return func(yield func(pcommon.Resource) bool) {
		all(func(_ int, r R) bool { return yield(r.Resource()) })
	}
}
