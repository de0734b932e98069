package output

import (
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/attribute"
)

const (
	// MaxSize bounds a batch, and so a record. It leaves room under gRPC's default of 4 MiB.
	MaxSize = 4<<20 - 64<<10
	// fullCount is the number of records from which a larger batch saves no more work.
	fullCount = 8192
	// framing covers the tags, lengths and fixed fields of one OTLP message.
	framing = 64

	noMessage = -1
)

func (j *Journals) register(journal *journal, source resettable) {
	journal.source, journal.message = source, &j.message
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
		if pending += journal.count; len(journal.starts) > 1 {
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
	j.messages, j.message = 0, noMessage
	return batches
}

// journal is the bookkeeping that all kinds of output share. Each keeps its own records, one for each entry.
type journal struct {
	source  resettable
	message *int32
	apart   bool

	entries []entry
	// starts holds the first entry of each batch, of which the last is open.
	starts []int
	// size is that of the open batch, and count the records of all.
	size, count int

	attributes []attribute.Pair
	// kept is the last set in attributes.
	kept keptSet
}

type resettable interface {
	source
	// reset forgets the records, once their batches have been sent.
	reset()
}

type entry struct {
	message, size, count int32
}

// keptSet is a range of a journal's attributes.
type keptSet struct {
	start, end, size int32
}

// begin comes first in each addition, since the batches of the last take are good until then.
func (j *journal) begin() {
	if len(j.starts) == 0 {
		j.entries, j.attributes, j.kept = Reused(j.entries), Reused(j.attributes), keptSet{}
		j.source.reset()
		j.openBatch()
	}
}

func (j *journal) openBatch() { j.starts, j.size = append(j.starts, len(j.entries)), 0 }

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

// keep copies a set out of its payload, unless it is the last one again, as it is for most points of a message.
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
	for i, start := range j.starts {
		end := len(j.entries)
		if i+1 < len(j.starts) {
			end = j.starts[i+1]
		}
		batches = append(batches, Batch{source: j.source, entries: j.entries[start:end], start: start, apart: j.apart})
	}
	j.starts, j.count = j.starts[:0], 0
	return batches
}

// Reused empties a buffer for its next use, and lets go of one that a large message has blown up.
func Reused[T any](buffer []T) []T {
	if cap(buffer) > 2*fullCount {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}
