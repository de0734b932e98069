package wire

import (
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// ackSize is the length of an acknowledgement in its short form.
const ackSize = 4

// Acknowledge sends all the acknowledgements in one write. If the connection
// has ended it sends none, and the broker delivers the messages again.
func (c *Conn) Acknowledge(receipts []message.Receipt) {
	if c.ctx.Err() != nil {
		return
	}
	data := make([]byte, 0, ackSize*len(receipts))
	for _, receipt := range receipts {
		kind := packets.PUBACK
		if receipt.QoS == 2 {
			kind = packets.PUBREC
		}
		data = appendAck(data, kind, receipt.PacketID)
	}
	// Both are noted before the write, since the broker's reaction can overtake its return.
	c.session.markAcknowledged(receipts, time.Now())
	c.acknowledged.Add(int64(len(receipts)))
	c.write(data)
}

// Forget implements message.Acknowledger.
func (c *Conn) Forget(receipt message.Receipt) {
	c.session.forget(receipt.PacketID)
}

// appendAck writes the short form, which means success in both protocol versions.
func appendAck(data []byte, kind byte, id uint16) []byte {
	return append(data, kind<<4, 2, byte(id>>8), byte(id))
}
