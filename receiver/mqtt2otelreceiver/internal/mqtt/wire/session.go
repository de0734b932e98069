package wire

import (
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

const (
	// idCycle is half the number of packet IDs. A broker that counts its IDs up
	// does not come back to one within this many messages.
	idCycle = 1 << 15
	// confirmAfter is how long after an acknowledgement the answer to a ping shows that the broker got it.
	// An earlier answer may be to a ping that was sent before the acknowledgement.
	confirmAfter = 10 * time.Second
)

// Session is the client's state that outlives a connection. It has the receipt of the
// last message under each packet ID, so at most 65,535, and knows a redelivery by it.
// It is safe for concurrent use.
type Session struct {
	// Started, if set, is called at the start of another session at the broker, with the count of messages so far.
	Started func(count uint64)

	mu       sync.Mutex
	receipts receiptTable
	// count is the number of new QoS 1 and 2 messages so far.
	count uint64
	// lastPong is when the broker last answered a ping.
	lastPong time.Time
}

// Resume takes over the receipts of earlier receivers. It comes before the first connection.
func (s *Session) Resume(past message.PastSession, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count = past.Count
	s.receipts = receiptTable{}
	for _, r := range past.Receipts {
		held := receipt{digest: r.Digest, number: r.Number, qos: r.QoS, reusedEarly: r.ReusedEarly, inherited: true}
		if r.Number <= past.Exported {
			held.acknowledge(now)
		}
		*s.receipts.at(r.PacketID) = held
	}
}

// digest hashes the topic and the payload. It has no seed, so it is the same in every process.
func digest(msg *message.Message) uint64 {
	var hash xxhash.Digest
	hash.Reset()
	// These writes cannot fail. No topic has a zero byte, so one marks where the payload starts.
	_, _ = hash.WriteString(msg.Topic)
	_, _ = hash.WriteString("\x00")
	_, _ = hash.WriteString(msg.Payload)
	return hash.Sum64()
}

// receive notes a QoS 1 or 2 message, and reports whether it is a redelivery. If not, it numbers the receipt.
// duplicate is the message's DUP flag.
func (s *Session) receive(incoming *message.Receipt, duplicate bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.receipts.at(incoming.PacketID)
	earlier := *held
	known := earlier.qos > 0
	isSame := known && earlier.digest == incoming.Digest && earlier.qos == incoming.QoS
	if isSame && s.isRedelivery(earlier, duplicate) {
		return true
	}
	incoming.ReusedEarly = known && s.isRecent(earlier)
	s.count++
	incoming.Number = s.count
	*held = receipt{digest: incoming.Digest, number: s.count, qos: incoming.QoS, reusedEarly: incoming.ReusedEarly}
	return false
}

func (s *Session) isRecent(r receipt) bool {
	return s.count-r.number < idCycle
}

// isRedelivery judges a message that has the packet ID and the content of a receipt.
// In doubt it says no, since a duplicate does less harm than a loss.
func (s *Session) isRedelivery(r receipt, duplicate bool) bool {
	switch {
	case r.qos == 2 && !r.inherited:
		// The ID is taken until PUBREL, which removes the receipt.
		return true
	case !duplicate:
		return false
	case !r.isAcknowledged:
		return true
	case s.lastPong.Sub(clockStart.Add(r.acknowledgedAt)) > confirmAfter:
		return false
	default:
		// Either the acknowledgement was lost, or the broker gave the ID to a new message with
		// the same content, whose first copy was lost. A broker that counts up rules out the second.
		return s.isRecent(r) && !r.reusedEarly
	}
}

func (s *Session) markAcknowledged(receipts []message.Receipt, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sent := range receipts {
		s.receipts.at(sent.PacketID).acknowledge(now)
	}
}

func (s *Session) notePong(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastPong = now
}

func (s *Session) forget(packetID uint16) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*s.receipts.at(packetID) = receipt{}
}

// Reset forgets all receipts. It is for the start of another session at the broker.
func (s *Session) Reset() {
	s.mu.Lock()
	s.receipts = receiptTable{}
	count := s.count
	s.mu.Unlock()
	if s.Started != nil {
		s.Started(count)
	}
}
