package batch

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/tree"
)

// Record is one log record.
type Record struct {
	Origin         Origin
	Time, Observed pcommon.Timestamp
	Severity       plog.SeverityNumber
	SeverityText   string
	Body           tree.Value
	Attributes     attribute.Set
}

// Size is an upper bound of the bytes that the record takes in a batch of its own.
func (r *Record) Size() int { return originSize(r.Origin) + r.ownSize() }

func (r *Record) ownSize() int {
	return framing + len(r.SeverityText) + r.Body.Size() + r.Attributes.Size()
}

// Logs gathers records. The zero value is ready.
type Logs struct {
	pages     pages[plog.Logs]
	resources map[attribute.Key]plog.ResourceLogs
	scopes    map[Origin]plog.LogRecordSlice
}

// Add copies a record into the batch.
func (b *Logs) Add(record *Record) {
	size := record.ownSize()
	records, known := b.scopes[record.Origin]
	if !known || !b.pages.fits(size) {
		if size += originSize(record.Origin); !b.pages.fits(size) {
			b.resources, b.scopes = map[attribute.Key]plog.ResourceLogs{}, map[Origin]plog.LogRecordSlice{}
			b.pages.open(plog.NewLogs())
		}
		records = b.newScope(record.Origin)
	}
	b.pages.size += size
	b.pages.count++

	dest := records.AppendEmpty()
	dest.SetTimestamp(record.Time)
	dest.SetObservedTimestamp(record.Observed)
	dest.SetSeverityNumber(record.Severity)
	dest.SetSeverityText(record.SeverityText)
	record.Body.CopyTo(dest.Body())
	record.Attributes.CopyTo(dest.Attributes())
}

// Full reports whether the batch should be taken now.
func (b *Logs) Full() bool { return b.pages.full() }

// Take returns what was gathered, and starts anew.
func (b *Logs) Take() []plog.Logs {
	b.resources, b.scopes = nil, nil
	return b.pages.take()
}

func (b *Logs) newScope(origin Origin) plog.LogRecordSlice {
	source := origin.Value()
	resource, known := b.resources[source.Resource]
	if !known {
		resource = b.pages.last().ResourceLogs().AppendEmpty()
		source.Resource.Set(nil).CopyTo(resource.Resource().Attributes())
		b.resources[source.Resource] = resource
	}
	dest := resource.ScopeLogs().AppendEmpty()
	source.copyScopeTo(dest.Scope())
	b.scopes[origin] = dest.LogRecords()
	return dest.LogRecords()
}
