package wire

import (
	"time"

	"github.com/eclipse/paho.golang/packets"
)

// Receipt is what it takes to acknowledge a message. It is good only on the
// connection that brought the message, since a later one may reuse the packet ID.
// A QoS 0 message has none.
type Receipt struct {
	conn *Conn
	id   uint16
	qos  byte
}

// Acknowledge tells the broker that the messages are dealt with, in one write
// for each connection. Receipts must be given in the order of arrival.
func Acknowledge(receipts []Receipt) {
	data := make([]byte, 0, ackSize*len(receipts))
	for i, receipt := range receipts {
		kind := packets.PUBACK
		if receipt.qos == 2 {
			kind = packets.PUBREC
		}
		data = appendAck(data, kind, receipt.id)
		if i+1 == len(receipts) || receipts[i+1].conn != receipt.conn {
			receipt.conn.acknowledged.Add(int64(len(data) / ackSize))
			receipt.conn.write(data)
			data = data[:0]
		}
	}
}

const ackSize = 4

// appendAck writes the short form, which means success in both protocol versions.
func appendAck(data []byte, kind byte, id uint16) []byte {
	return append(data, kind<<4, 2, byte(id>>8), byte(id))
}

const (
	// windowMemory is how long an estimate stands, as resent packets can make it too high.
	windowMemory = 10 * time.Second
	// mostPerMillisecond is about the number of messages that a fast broker sends on one connection.
	mostPerMillisecond = 100
)

// window estimates how many messages the broker leaves unacknowledged, which
// no broker announces. It is at least the most that were in flight at once.
type window struct {
	received, peak int64
	since          time.Time
}

// add counts a message, and reports whether the window may now be full.
func (w *window) add(acknowledged int64, now time.Time) bool {
	if now.Sub(w.since) > windowMemory {
		w.peak, w.since = 0, now
	}
	w.received++
	inFlight := w.received - acknowledged
	w.peak = max(w.peak, inFlight)
	return inFlight == w.peak
}

// timeToFill returns the whole milliseconds for which the window has room, since no sleep is shorter than one.
func (w *window) timeToFill(acknowledged int64) time.Duration {
	room := w.peak - (w.received - acknowledged)
	return time.Duration(room/mostPerMillisecond) * time.Millisecond
}
