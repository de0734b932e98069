package output

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
)

const (
	// MaxSize bounds a batch, and so a record. It leaves room under gRPC's default of 4 MiB.
	MaxSize = 4<<20 - 64<<10
	// fullCount is the number of records from which a larger batch saves no more work.
	fullCount = 8192

	noMessage = -1
)

func (j *Journals) register(journal *journal, source records) {
	journal.source = source
	journal.message = &j.message
	j.all = append(j.all, journal)
}

// NextMessage credits what is added from now on to a further message.
func (j *Journals) NextMessage() {
	j.message = j.messages
	j.messages++
}

// Message returns the number of the message at hand, for Credit.
func (j *Journals) Message() int { return int(j.message) }

// Credit credits what is added from now on to an earlier message.
func (j *Journals) Credit(message int) { j.message = int32(message) }

// CreditNone credits what is added from now on to no message.
func (j *Journals) CreditNone() { j.message = noMessage }

// Full reports whether it is time to Take, counting records that are yet to be added.
func (j *Journals) Full(pending int) bool {
	for _, journal := range j.all {
		pending += journal.count
		if len(journal.starts) > 1 {
			return true
		}
	}
	return pending >= fullCount
}

// Take appends what was gathered to batches, in the order in which to send it, and starts anew.
func (j *Journals) Take(batches []Batch) []Batch {
	j.endBursts()
	for _, journal := range j.all {
		batches = journal.take(batches)
	}
	j.messages = 0
	j.message = noMessage
	return batches
}

// journal is the bookkeeping that all kinds of output share. Each keeps its own records, one for each entry.
type journal struct {
	source     records
	message    *int32
	outOfOrder bool

	entries, spareEntries []entry
	// starts holds the first entry of each batch, of which the last is open.
	starts []int
	// size is that of the open batch, and count the records of all.
	size, count int

	attributes, spareAttributes []attribute.Pair
	// kept is the last set in attributes.
	kept keptSet
}

// records is the part of a journal that each kind of output has for itself.
type records interface {
	// snapshot returns a shallow copy, which stays as it is through the next reset.
	snapshot() source
	// reset starts a new list of records.
	reset()
}

// switchToSpare empties a list by changing to its spare memory. The present content stays as it is until the next switch.
func switchToSpare[T any](list, spare *[]T) {
	empty := telemetry.Reused(*spare)
	*spare = *list
	*list = empty
}

type entry struct {
	message, size, count int32
}

// keptSet is a range of a journal's attributes.
type keptSet struct {
	start, end, size int32
}

// begin starts anew at the first addition after a Take, in the memory of the Take before that.
func (j *journal) begin() {
	if len(j.starts) == 0 {
		switchToSpare(&j.entries, &j.spareEntries)
		switchToSpare(&j.attributes, &j.spareAttributes)
		j.kept = keptSet{}
		j.source.reset()
		j.openBatch()
	}
}

func (j *journal) openBatch() {
	j.starts = append(j.starts, len(j.entries))
	j.size = 0
}

// add books the next entry. It shares a header, such as its resource, with others.
// countedIn is the last batch whose size has that header, counted from 1.
func (j *journal) add(size, count, header int, countedIn *int) {
	if j.size+size+header > MaxSize && j.size > 0 {
		j.openBatch()
	}
	if *countedIn != len(j.starts) {
		*countedIn = len(j.starts)
		size += header
	}
	j.entries = append(j.entries, entry{message: *j.message, size: int32(size), count: int32(count)})
	j.size += size
	j.count += count
}

// keep copies a set out of its payload. Most points of a message have the same set, and share one copy.
func (j *journal) keep(set attribute.Set) keptSet {
	if !slices.Equal(j.set(j.kept), set) {
		start := len(j.attributes)
		j.attributes = set.AppendClone(j.attributes)
		j.kept = keptSet{start: int32(start), end: int32(len(j.attributes)), size: int32(set.Size())}
	}
	return j.kept
}

func (j *journal) set(kept keptSet) attribute.Set { return j.attributes[kept.start:kept.end] }

func (j *journal) take(batches []Batch) []Batch {
	if len(j.starts) == 0 {
		return batches
	}
	taken := j.source.snapshot()
	for i, start := range j.starts {
		end := len(j.entries)
		if i+1 < len(j.starts) {
			end = j.starts[i+1]
		}
		batch := Batch{source: taken, entries: j.entries[start:end], start: start, outOfOrder: j.outOfOrder}
		batches = append(batches, batch)
	}
	j.starts = j.starts[:0]
	j.count = 0
	return batches
}
