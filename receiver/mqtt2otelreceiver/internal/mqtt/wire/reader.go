package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/pace"
)

const (
	// largeRead is the size of a read that shows a backlog in the socket, so that the next is not delayed.
	largeRead = 64 << 10
	// longestReadDelay keeps the socket from filling, at which a broker would drop QoS 0 messages.
	longestReadDelay = 50 * time.Millisecond
	// readBuffer holds the longest topic with the longest properties, and so bounds control packets too.
	readBuffer = 256 << 10
)

// DisconnectError ends a connection that an MQTT 5 broker closed with a reason.
type DisconnectError struct {
	Packet *packets.Disconnect
}

func (e *DisconnectError) Error() string {
	return "the broker sent DISCONNECT"
}

// reader is the state of the one goroutine that reads the socket.
type reader struct {
	conn     *Conn
	set      Settings
	in       *bufio.Reader
	watchdog *time.Timer
	// now is the time of the last read, moved on by 1 ns for each message so that no two share a time.
	now time.Time
	// pending has the messages that are parsed and not yet handed over.
	pending   []message.Incoming
	window    window
	quickAcks quickAcks
	meter     pace.Meter
	// lastSize is the size of the last read.
	lastSize int
	// fullyDelayed is true if the last read was delayed for as long as a message may wait for a batch.
	fullyDelayed bool
	// lastWithReceipt is the arrival time of the last QoS 1 or 2 message.
	lastWithReceipt time.Time
}

func newReader(conn *Conn, set Settings) *reader {
	r := &reader{conn: conn, set: set}
	r.in = bufio.NewReaderSize(r, readBuffer)
	r.watchdog = time.AfterFunc(math.MaxInt64, func() { conn.fail(ErrSilent) })
	return r
}

// Read fills the buffer from the socket. It may block, so it first hands over what was parsed.
func (r *reader) Read(p []byte) (int, error) {
	mayDelay := r.set.Bare && len(r.pending) > 0 && r.lastSize < largeRead
	r.releaseHeldPackets()
	r.handOver()
	// Receive may have turned a message away, and no later one must overtake it.
	if err := r.conn.ctx.Err(); err != nil {
		return 0, err
	}
	var delay time.Duration
	if mayDelay {
		delay = r.readDelay()
	}
	time.Sleep(delay)
	r.fullyDelayed = delay == r.meter.Delay()

	keepAlive := time.Duration(r.conn.keepAlive.Load())
	if keepAlive > 0 {
		r.watchdog.Reset(2 * keepAlive)
	}
	n, err := r.conn.socket.Read(p)
	r.watchdog.Stop()
	now := time.Now()
	if now.After(r.now) {
		r.now = now
	}
	r.lastSize = n
	return n, err
}

// releaseHeldPackets makes a broker that waits for our TCP ACK send what it holds.
func (r *reader) releaseHeldPackets() {
	hasInFlight := r.window.received > r.conn.acknowledged.Load()
	if r.set.TCP == nil || !hasInFlight {
		return
	}
	quick := r.quickAcks.take(r.now)
	if quick {
		sendAckNow(r.set.TCP)
	}
}

// readDelay returns how long messages may gather in the socket. It must end before they fill the broker's window.
func (r *reader) readDelay() time.Duration {
	delay := min(r.meter.Delay(), longestReadDelay)
	if r.now.Sub(r.lastWithReceipt) > time.Second {
		return delay
	}
	return min(delay, r.window.timeToFill(r.conn.acknowledged.Load()))
}

func (r *reader) handOver() {
	if len(r.pending) == 0 {
		return
	}
	r.meter.Count(len(r.pending), r.now)
	r.conn.handOvers.Add(1)
	r.set.Receive(r.conn.ctx, r.pending)
	r.conn.handOvers.Add(1)
	clear(r.pending)
	r.pending = r.pending[:0]
}

func (r *reader) run() error {
	defer r.watchdog.Stop()
	defer r.handOver()
	for {
		head, err := peekHeader(r.in)
		if err != nil {
			return err
		}
		if head.kind == packets.PUBLISH {
			err = r.readPublish(head)
		} else {
			err = r.readControl(head)
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) readControl(head header) error {
	if head.packetSize() > readBuffer {
		return ErrNotMQTT
	}
	packet, err := r.in.Peek(head.packetSize())
	if err != nil {
		return err
	}
	switch head.kind {
	case packets.CONNACK:
		if err := r.passConnack(packet, packet[head.size:]); err != nil {
			return err
		}
	case packets.SUBACK, packets.UNSUBACK:
		if _, err := r.conn.pipe.Write(packet); err != nil {
			return err
		}
	case packets.PUBREL:
		if head.remaining < 2 {
			return ErrNotMQTT
		}
		id := binary.BigEndian.Uint16(packet[head.size:])
		r.conn.session.forget(id)
		r.conn.write(appendAck(nil, packets.PUBCOMP, id))
	case packets.DISCONNECT:
		// Some brokers send one in MQTT 3.1.1, where it has no reason.
		if head.remaining == 0 {
			return io.EOF
		}
		disconnect := &packets.Disconnect{Properties: &packets.Properties{}}
		_ = disconnect.Unpack(bytes.NewBuffer(packet[head.size:])) // The code comes first, and is all that matters.
		return &DisconnectError{Packet: disconnect}
	case packets.PINGRESP:
		r.conn.session.notePong(r.now)
	default:
		return ErrNotMQTT
	}
	_, err = r.in.Discard(len(packet))
	return err
}

func (r *reader) passConnack(packet, body []byte) error {
	if len(body) < 2 {
		return ErrNotMQTT
	}
	flags := body[0]
	code := body[1]
	sessionPresent := flags&1 != 0
	if code == packets.ConnackSuccess && !sessionPresent {
		r.conn.session.Reset()
	}
	// A broker without MQTT 5 refuses it in the form of 3.1.1, which has no properties.
	if r.set.Properties && len(body) == 2 && code != packets.ConnackSuccess {
		packet = []byte{packets.CONNACK << 4, 3, flags, code, 0}
	}
	_, err := r.conn.pipe.Write(packet)
	return err
}
