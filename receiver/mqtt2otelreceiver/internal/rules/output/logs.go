package output

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// Record is one log record.
type Record struct {
	Origin         Origin
	Time, Observed pcommon.Timestamp
	Severity       plog.SeverityNumber
	SeverityText   string
	Body           value.Value
	Attributes     attribute.Set
}

// Size is an upper bound of the bytes that the record takes in a batch of its own.
func (r *Record) Size() int { return originSize(r.Origin) + r.ownSize() }

func (r *Record) ownSize() int {
	return framing + len(r.SeverityText) + r.Body.Size() + r.Attributes.Size()
}

// Logs gathers records. The zero value is ready.
type Logs struct {
	journal journal[Record, plog.Logs]
	// origins holds those of the open batch, and end where it ends in the journal.
	origins map[Origin]bool
	end     *int
}

// Add copies a record into the batch.
func (b *Logs) Add(record *Record) {
	j, size := &b.journal, record.ownSize()
	if !b.origins[record.Origin] || !j.fits(size) {
		if size += originSize(record.Origin); !j.fits(size) {
			b.open()
		}
		b.origins[record.Origin] = true
	}
	j.entries = append(j.entries, *record)
	j.entries[len(j.entries)-1].Attributes = j.keep(record.Attributes)
	j.size += size
	*b.end = len(j.entries)
}

func (b *Logs) open() {
	var start, end int
	b.journal.open(func() plog.Logs { return buildLogs(b.journal.entries[start:end]) })
	start, b.end, b.origins = len(b.journal.entries), &end, map[Origin]bool{}
}

// Full reports whether the batch should be taken now.
func (b *Logs) Full() bool { return b.journal.full(0) }

// Take returns what was gathered, and starts anew.
func (b *Logs) Take() []Batch[plog.Logs] { return b.journal.take() }

func buildLogs(records []Record) plog.Logs {
	built := plog.NewLogs()
	resources, scopes := map[attribute.Key]plog.ResourceLogs{}, map[Origin]plog.ScopeLogs{}
	for i := range records {
		record := &records[i]
		scope, known := scopes[record.Origin]
		if !known {
			source := record.Origin.Value()
			resource, known := resources[source.Resource]
			if !known {
				resource = built.ResourceLogs().AppendEmpty()
				source.Resource.Set(nil).CopyTo(resource.Resource().Attributes())
				resources[source.Resource] = resource
			}
			scope = resource.ScopeLogs().AppendEmpty()
			source.copyScopeTo(scope.Scope())
			scopes[record.Origin] = scope
		}
		record.copyTo(scope.LogRecords().AppendEmpty())
	}
	return built
}

func (r *Record) copyTo(dest plog.LogRecord) {
	dest.SetTimestamp(r.Time)
	dest.SetObservedTimestamp(r.Observed)
	dest.SetSeverityNumber(r.Severity)
	dest.SetSeverityText(r.SeverityText)
	r.Body.CopyTo(dest.Body())
	r.Attributes.CopyTo(dest.Attributes())
}
