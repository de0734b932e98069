package output

import (
	"cmp"
	"context"
	"io"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"
	"go.opentelemetry.io/collector/receiver/receiverhelper"
)

// format is what the standard receiver metrics call our input.
const format = "mqtt"

// Signals lists the signals, with what one piece of each is called.
var Signals = []struct {
	pipeline.Signal
	Noun string
}{{pipeline.SignalMetrics, "point"}, {pipeline.SignalLogs, "log record"}, {pipeline.SignalTraces, "span"}}

// Journals holds all output since the last Take.
type Journals struct {
	Metrics Metrics
	// OutOfOrder takes points that a backend may refuse for their time, so that the refusal costs no others.
	OutOfOrder Metrics
	Spans      Spans
	Logs       Logs

	all []*journal
	// messages counts those since the last Take, and message is the one at hand.
	messages, message int32
	// bursts holds those since the last Take, by the last time of their series or topic.
	bursts map[*pcommon.Timestamp]burst
}

// NewJournals returns empty Journals.
func NewJournals() *Journals {
	j := &Journals{message: noMessage, bursts: map[*pcommon.Timestamp]burst{}}
	j.register(&j.Metrics.journal, &j.Metrics)
	j.register(&j.OutOfOrder.journal, &j.OutOfOrder)
	j.register(&j.Spans.journal, &j.Spans)
	j.register(&j.Logs.journal, &j.Logs)
	j.OutOfOrder.outOfOrder = true
	return j
}

// Consumers are the pipelines. A signal without one is nil.
type Consumers struct {
	Metrics consumer.Metrics
	Logs    consumer.Logs
	Traces  consumer.Traces
}

// Has reports whether the signal has a pipeline.
func (c Consumers) Has(signal pipeline.Signal) bool {
	return map[pipeline.Signal]bool{
		pipeline.SignalMetrics: c.Metrics != nil, pipeline.SignalLogs: c.Logs != nil, pipeline.SignalTraces: c.Traces != nil,
	}[signal]
}

// With returns c with the pipelines that other has.
func (c Consumers) With(other Consumers) Consumers {
	return Consumers{Metrics: cmp.Or(other.Metrics, c.Metrics), Logs: cmp.Or(other.Logs, c.Logs), Traces: cmp.Or(other.Traces, c.Traces)}
}

func (c Consumers) consumeProto(ctx context.Context, signal pipeline.Signal, request []byte) error {
	switch signal {
	case pipeline.SignalMetrics:
		return consumeProto(ctx, request, new(pmetric.ProtoUnmarshaler).UnmarshalMetrics, c.Metrics.ConsumeMetrics)
	case pipeline.SignalLogs:
		return consumeProto(ctx, request, new(plog.ProtoUnmarshaler).UnmarshalLogs, c.Logs.ConsumeLogs)
	default:
		return consumeProto(ctx, request, new(ptrace.ProtoUnmarshaler).UnmarshalTraces, c.Traces.ConsumeTraces)
	}
}

func consumeProto[T any](
	ctx context.Context, request []byte, unmarshal func([]byte) (T, error), consume func(context.Context, T) error,
) error {
	data, err := unmarshal(request)
	if err != nil {
		return consumererror.NewPermanent(err)
	}
	return consume(ctx, data)
}

// Reported returns consumers that count all that passes in the standard receiver metrics. Each error goes through redact first.
func (c Consumers) Reported(report *receiverhelper.ObsReport, redact func(error) error) Consumers {
	return consumersOf(
		reported(c.Metrics, consumer.Metrics.ConsumeMetrics, pmetric.Metrics.DataPointCount, report.StartMetricsOp, report.EndMetricsOp, redact),
		reported(c.Logs, consumer.Logs.ConsumeLogs, plog.Logs.LogRecordCount, report.StartLogsOp, report.EndLogsOp, redact),
		reported(c.Traces, consumer.Traces.ConsumeTraces, ptrace.Traces.SpanCount, report.StartTracesOp, report.EndTracesOp, redact),
	)
}

func reported[C, T any](next C, consume func(C, context.Context, T) error, count func(T) int,
	start func(context.Context) context.Context, end func(context.Context, string, int, error), redact func(error) error,
) func(context.Context, T) error {
	return func(ctx context.Context, data T) error {
		ctx = start(ctx)
		records := count(data)
		err := redact(consume(next, ctx, data))
		end(ctx, format, records, err)
		return err
	}
}

// JSONLines returns consumers that write each batch as a line of OTLP/JSON.
func JSONLines(out io.Writer) Consumers {
	return consumersOf(
		jsonLine(out, new(pmetric.JSONMarshaler).MarshalMetrics),
		jsonLine(out, new(plog.JSONMarshaler).MarshalLogs),
		jsonLine(out, new(ptrace.JSONMarshaler).MarshalTraces),
	)
}

func jsonLine[T any](out io.Writer, marshal func(T) ([]byte, error)) func(context.Context, T) error {
	return func(_ context.Context, data T) error {
		line, err := marshal(data)
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		return err
	}
}

// Built is the pdata of some batches.
type Built struct {
	Metrics []pmetric.Metrics
	Logs    []plog.Logs
	Traces  []ptrace.Traces
}

// Build builds each of batches once.
func Build(batches []Batch) (built Built) {
	next := consumersOf(collect(&built.Metrics), collect(&built.Logs), collect(&built.Traces))
	for _, batch := range batches {
		_ = batch.Send(context.Background(), next) // Collecting cannot fail.
	}
	return built
}

func collect[T any](dest *[]T) func(context.Context, T) error {
	return func(_ context.Context, data T) error {
		*dest = append(*dest, data)
		return nil
	}
}

// consumersOf drops errors that only a nil function causes.
func consumersOf(metrics consumer.ConsumeMetricsFunc, logs consumer.ConsumeLogsFunc, traces consumer.ConsumeTracesFunc) (c Consumers) {
	c.Metrics, _ = consumer.NewMetrics(metrics)
	c.Logs, _ = consumer.NewLogs(logs)
	c.Traces, _ = consumer.NewTraces(traces)
	return c
}
