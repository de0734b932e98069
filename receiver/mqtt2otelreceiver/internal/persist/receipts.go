package persist

import (
	"math"

	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/record"
)

const (
	// pageSize is the number of packet IDs whose receipts share a record. Brokers give out IDs in runs.
	pageSize = 256
	pages    = (math.MaxUint16 + 1) / pageSize
)

// receipts has, for each packet ID, the receipt of the last message that the state includes.
type receipts struct {
	pages   [pages]*[pageSize]keptReceipt
	changed [pages]bool
	// latest is the highest number among them.
	latest uint64
}

// keptReceipt is a message.Receipt without its connection and its packet ID.
type keptReceipt struct {
	digest, number uint64
	qos            byte
	reusedEarly    bool
}

func (t *receipts) add(receipt message.Receipt) {
	page := receipt.PacketID / pageSize
	if t.pages[page] == nil {
		t.pages[page] = new([pageSize]keptReceipt)
	}
	kept := keptReceipt{digest: receipt.Digest, number: receipt.Number, qos: receipt.QoS, reusedEarly: receipt.ReusedEarly}
	t.pages[page][receipt.PacketID%pageSize] = kept
	t.changed[page] = true
	t.latest = max(t.latest, receipt.Number)
}

// after lists the receipts of a page whose number is above the given one.
func (t *receipts) after(page int, number uint64) (list []message.Receipt) {
	if t.pages[page] == nil {
		return nil
	}
	for i, kept := range t.pages[page] {
		if kept.number > number {
			list = append(list, message.Receipt{
				PacketID: uint16(page*pageSize + i), QoS: kept.qos, Digest: kept.digest, Number: kept.number, ReusedEarly: kept.reusedEarly,
			})
		}
	}
	return list
}

// save appends the records of all pages, or only of those that have changed.
func (t *receipts) save(ops []*storage.Operation, onlyChanges bool) []*storage.Operation {
	for page := range t.pages {
		if t.pages[page] == nil || onlyChanges && !t.changed[page] {
			continue
		}
		list := t.after(page, 0)
		w := record.New()
		w.Uint(uint64(len(list)))
		for _, receipt := range list {
			writeReceipt(w, receipt)
		}
		ops = append(ops, put(numbered(receiptsPrefix, page), w))
	}
	clear(t.changed[:])
	return ops
}

func (t *receipts) restorePage(r *record.Reader) {
	for range r.Count() {
		t.add(readReceipt(r))
	}
}

func writeReceipt(w *record.Writer, receipt message.Receipt) {
	w.Uint(uint64(receipt.PacketID))
	w.Uint(uint64(receipt.QoS))
	w.Uint(receipt.Digest)
	w.Uint(receipt.Number)
	w.Flags(receipt.ReusedEarly)
}

func readReceipt(r *record.Reader) (receipt message.Receipt) {
	receipt.PacketID = uint16(r.Uint())
	receipt.QoS = byte(r.Uint())
	receipt.Digest = r.Uint()
	receipt.Number = r.Uint()
	r.Flags(&receipt.ReusedEarly)
	return receipt
}

// session says which receipts are of the session that the broker holds.
type session struct {
	clientID string
	// start is the number of the last message before the session began.
	start     uint64
	isUnsaved bool
}

func (s *session) save() *storage.Operation {
	w := record.New()
	w.Text(s.clientID)
	w.Uint(s.start)
	return put(sessionKey, w)
}

func readSession(r *record.Reader) session {
	return session{clientID: r.Text(), start: r.Uint()}
}

// SessionStarted voids the receipts up to a number, because the broker has begun a new session and will use their packet IDs again.
// It stores that at once, before any message of the new session can come. Any goroutine may call it.
func (s *Store) SessionStarted(after uint64) {
	s.mu.Lock()
	s.session.start = after
	s.session.isUnsaved = true
	s.mu.Unlock()
	if s.client != nil {
		_ = s.write() // The next write tries again, and reports a failure.
	}
}

// PastSession returns what earlier receivers took from the session. It follows Restore.
func (s *Store) PastSession() message.PastSession {
	past := message.PastSession{Count: max(s.session.start, s.receipts.latest), Exported: s.progress.exportedReceipt}
	for page := range pages {
		past.Receipts = append(past.Receipts, s.receipts.after(page, s.session.start)...)
	}
	return past
}
