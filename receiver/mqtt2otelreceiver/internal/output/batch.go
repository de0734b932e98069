// Package output gathers points, log records and spans in compact journals,
// and builds their pdata for each attempt to send them.
package output

import (
	"context"
	"iter"

	"go.opentelemetry.io/collector/pipeline"
)

// Batch is one request's worth of a journal. Another goroutine may send it while its Journals are filled again.
// It stays good through the next Take, until more is added after that.
type Batch struct {
	source     source
	entries    []entry
	start      int
	outOfOrder bool
}

// source is the journal of one kind of output.
type source interface {
	signal() pipeline.Signal
	// send builds the pdata of the entries from start to end.
	send(ctx context.Context, next Consumers, start, end int) error
}

// Signal returns the signal of the batch.
func (b Batch) Signal() pipeline.Signal { return b.source.signal() }

// Send builds the pdata anew, so that a retry gets data that no consumer has touched.
func (b Batch) Send(ctx context.Context, next Consumers) error {
	return b.source.send(ctx, next, b.start, b.start+len(b.entries))
}

// OutOfOrder reports whether the batch holds points that a backend may well refuse for their time.
func (b Batch) OutOfOrder() bool { return b.outOfOrder }

// Len returns the number of points, records or spans.
func (b Batch) Len() (count int) {
	for _, e := range b.entries {
		count += int(e.count)
	}
	return count
}

// Size estimates the bytes that the batch takes in OTLP, from above but for the metrics and resources that it shares with others.
func (b Batch) Size() (size int) {
	for _, e := range b.entries {
		size += int(e.size)
	}
	return size
}

// Messages yields the messages that gave the batch, counted from 0 since the last Take. One may come more than once.
func (b Batch) Messages() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, e := range b.entries {
			if e.message != noMessage && (i == 0 || b.canSplitAt(i)) && !yield(int(e.message)) {
				return
			}
		}
	}
}

// Split cuts the batch between two messages, near its middle. It fails if all of it comes from one.
// Output that no message gave, such as a repeated value, can be cut anywhere.
func (b Batch) Split() (first, second Batch, ok bool) {
	middle := len(b.entries) / 2
	for distance := range middle + 1 {
		for _, at := range [2]int{middle - distance, middle + distance} {
			if at > 0 && at < len(b.entries) && b.canSplitAt(at) {
				first = b
				first.entries = b.entries[:at]
				second = b
				second.entries = b.entries[at:]
				second.start += at
				return first, second, true
			}
		}
	}
	return b, Batch{}, false
}

// canSplitAt reports whether an entry may be sent without the one before it.
func (b Batch) canSplitAt(at int) bool {
	return b.entries[at].message == noMessage || b.entries[at].message != b.entries[at-1].message
}
