package persist

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

const (
	// maxJournalSize is the size at which a checkpoint is taken early. It bounds the work of a start after a crash.
	maxJournalSize = 16 << 20
	// entrySize is the size at which an entry is ended. bbolt copies the neighbors of each value that it writes, so they must be small.
	entrySize = 8 << 10
)

// journal has what happened since the last checkpoint. Each commit stores one or more entries, which are lists of events.
type journal struct {
	// open is the entry that takes further events, or nil. sealed has those before it since the last commit.
	open   *record.Writer
	sealed []*storage.Operation
	// hasMessages is true if the rules have read a message since the last commit.
	hasMessages bool
	// isIncomplete is true if the state has changed in a way that the journal does not hold. Only a checkpoint can then save it.
	isIncomplete bool
	// entries counts those that were sealed, and size their bytes.
	entries, size int
}

type eventKind uint64

const (
	// An entry ends with batchEnd, or with entryEnd if its batch goes on in the next.
	batchEnd eventKind = iota
	messageEvent
	receiptEvent
	tickEvent
	entryEnd
)

// event has the fields of its kind.
type event struct {
	kind      eventKind
	message   message.Message
	receipt   message.Receipt
	time      time.Time
	connected bool
}

// NoteMessage is for each message that the rules have read.
func (s *Store) NoteMessage(msg *message.Message) {
	// A retained message may be one that no rule wants yet, and those are never stored.
	if msg.Retained {
		s.NoteChange()
	}
	w := s.startEvent(messageEvent)
	if w == nil {
		return
	}
	s.journal.hasMessages = true
	w.Int(msg.Received.UnixNano())
	w.Uint(uint64(msg.QoS))
	w.Flags(msg.Duplicate)
	w.Text(msg.Topic)
	w.Text(msg.Payload)
	w.Text(msg.CorrelationData)
	w.Text(msg.ContentType)
	w.Uint(uint64(len(msg.UserProperties)))
	for _, property := range msg.UserProperties {
		w.Text(property.Key)
		w.Text(property.Value)
	}
}

func readMessage(r *record.Reader) (msg message.Message) {
	msg.Received = time.Unix(0, r.Int())
	msg.QoS = byte(r.Uint())
	r.Flags(&msg.Duplicate)
	msg.Topic = r.Text()
	msg.Payload = r.Text()
	msg.CorrelationData = r.Text()
	msg.ContentType = r.Text()
	for range r.Count() {
		msg.UserProperties = append(msg.UserProperties, message.UserProperty{Key: r.Text(), Value: r.Text()})
	}
	return msg
}

// NoteReceipt is for each QoS 1 or 2 message that is taken, whether the rules read it or not.
func (s *Store) NoteReceipt(receipt message.Receipt) {
	// A redelivery has no number of its own.
	if receipt.Number == 0 {
		return
	}
	s.receipts.add(receipt)
	if w := s.startEvent(receiptEvent); w != nil {
		writeReceipt(w, receipt)
	}
}

// NoteTick is for each tick of the engine.
func (s *Store) NoteTick(now time.Time, connected bool) {
	if w := s.startEvent(tickEvent); w != nil {
		w.Int(now.UnixNano())
		w.Flags(connected)
	}
}

// NoteChange is for any other change of the state, such as by new rules.
func (s *Store) NoteChange() {
	s.journal.isIncomplete = true
}

// startEvent returns where to write the fields of a further event, or nil if there is no need.
func (s *Store) startEvent(kind eventKind) *record.Writer {
	j := &s.journal
	if !s.IsDurable() || j.isIncomplete {
		return nil
	}
	if j.open != nil && len(*j.open) >= entrySize {
		j.seal(entryEnd)
		// A batch that has filled one entry is likely to fill the next.
		j.open = new(slices.Grow(*record.New(), entrySize+entrySize/8))
	}
	return j.add(kind)
}

func (j *journal) add(kind eventKind) *record.Writer {
	if j.open == nil {
		j.open = record.New()
	}
	j.open.Uint(uint64(kind))
	return j.open
}

func (j *journal) isEmpty() bool {
	return j.open == nil && j.entries == 0 && !j.isIncomplete
}

// stored returns the number of entries that were committed.
func (j *journal) stored() int {
	return j.entries - len(j.sealed)
}

func (j *journal) seal(end eventKind) {
	op := put(numbered(journalPrefix, j.entries), j.add(end))
	j.sealed = append(j.sealed, op)
	j.open = nil
	j.entries++
	j.size += len(op.Value)
}

// endBatch returns the entries that a commit must store.
func (j *journal) endBatch() []*storage.Operation {
	j.seal(batchEnd)
	ops := j.sealed
	j.sealed = nil
	j.hasMessages = false
	return ops
}

func readEntry(r *record.Reader) (events []event) {
	for {
		e := event{kind: eventKind(r.Uint())}
		switch e.kind {
		case messageEvent:
			e.message = readMessage(r)
			e.time = e.message.Received
		case receiptEvent:
			e.receipt = readReceipt(r)
		case tickEvent:
			e.time = time.Unix(0, r.Int())
			r.Flags(&e.connected)
		case entryEnd:
			return events
		default:
			return append(events, event{kind: batchEnd})
		}
		events = append(events, e)
	}
}
