package output

import (
	"context"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Record is one log record.
type Record struct {
	Origin         telemetry.Origin
	Time, Observed pcommon.Timestamp
	Severity       plog.SeverityNumber
	SeverityText   string
	Body           value.Value
	Attributes     attribute.Set
	// Span is the one that the record belongs to, if any.
	Span telemetry.SpanContext
}

// Size is an upper bound of the bytes that the record takes in a batch of its own.
func (r *Record) Size() int {
	return telemetry.OriginSize(r.Origin) + r.sizeWithoutAttributes() + r.Attributes.Size()
}

func (r *Record) sizeWithoutAttributes() int {
	return telemetry.Framing + telemetry.SpanContextSize + len(r.SeverityText) + r.Body.Size()
}

// Logs is the journal of log records.
type Logs struct {
	journal
	records, spare []Record
	origins        origins
}

// Add copies a record into the journal.
func (l *Logs) Add(record *Record) {
	l.begin()
	attributes := l.keep(record.Attributes)
	l.add(record.sizeWithoutAttributes()+int(attributes.size), 1, telemetry.OriginSize(record.Origin), l.origins.countedIn(record.Origin))
	kept := *record
	kept.Attributes = l.set(attributes)
	kept.Body = attribute.Clone(record.Body)
	kept.SeverityText = strings.Clone(record.SeverityText)
	l.records = append(l.records, kept)
}

func (l *Logs) snapshot() source {
	copied := *l
	return &copied
}

func (l *Logs) reset() {
	switchToSpare(&l.records, &l.spare)
	l.origins = origins{}
}

func (*Logs) signal() pipeline.Signal { return pipeline.SignalLogs }

func (l *Logs) send(ctx context.Context, next Consumers, start, end int) error {
	built := plog.NewLogs()
	addScope := func(r plog.ResourceLogs) plog.ScopeLogs { return r.ScopeLogs().AppendEmpty() }
	groups := newGrouping(built.ResourceLogs().AppendEmpty, addScope)
	for i := start; i < end; i++ {
		l.records[i].copyTo(groups.scope(l.records[i].Origin).LogRecords().AppendEmpty())
	}
	return next.Logs.ConsumeLogs(ctx, built)
}

func (r *Record) copyTo(dest plog.LogRecord) {
	dest.SetTimestamp(r.Time)
	dest.SetObservedTimestamp(r.Observed)
	dest.SetSeverityNumber(r.Severity)
	dest.SetSeverityText(r.SeverityText)
	dest.SetTraceID(r.Span.TraceID)
	dest.SetSpanID(r.Span.SpanID)
	r.Body.CopyTo(dest.Body())
	r.Attributes.CopyTo(dest.Attributes())
}
