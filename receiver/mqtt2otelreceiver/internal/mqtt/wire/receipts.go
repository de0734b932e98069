package wire

import (
	"math"
	"time"
)

// receipt is what a session remembers of a message. It has no pointers, so the garbage collector passes over it.
type receipt struct {
	digest uint64
	// number is the session's count when the message came.
	number uint64
	// acknowledgedAt counts from clockStart. From then on the broker may reuse the packet ID.
	acknowledgedAt time.Duration
	isAcknowledged bool
	// qos is 0 if there is no receipt.
	qos         byte
	reusedEarly bool
	// inherited is true if an earlier receiver took the message. It may have had a PUBREL for it since.
	inherited bool
}

// clockStart lets a receipt keep a monotonic time in a third of the size of a time.Time.
var clockStart = time.Now()

func (r *receipt) acknowledge(now time.Time) {
	r.isAcknowledged = true
	r.acknowledgedAt = now.Sub(clockStart)
}

const pageSize = 256

// receiptTable has a receipt for each packet ID.
// Most brokers go through all IDs in turn, for which a map would take several times the memory.
type receiptTable [(math.MaxUint16 + 1) / pageSize]*[pageSize]receipt

func (t *receiptTable) at(packetID uint16) *receipt {
	page := packetID / pageSize
	if t[page] == nil {
		t[page] = new([pageSize]receipt)
	}
	return &t[page][packetID%pageSize]
}
