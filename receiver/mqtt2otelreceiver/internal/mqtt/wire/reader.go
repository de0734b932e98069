package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"time"

	"github.com/eclipse/paho.golang/packets"
)

const (
	// trickle is the size of a read from which it is a flood.
	trickle = 64 << 10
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
	now     time.Time
	pending []Publish
	window  window
	pacer   Pacer
	// lastSize is that of the last read, and delayedRead is true if a rest of the whole pace came before it.
	lastSize    int
	delayedRead bool
	// lastAcked is the arrival time of the last QoS 1 or 2 message.
	lastAcked time.Time
}

func newReader(conn *Conn, set Settings) *reader {
	r := &reader{conn: conn, set: set}
	r.in = bufio.NewReaderSize(r, readBuffer)
	r.watchdog = time.AfterFunc(math.MaxInt64, func() { conn.fail(ErrSilent) })
	return r
}

// Read fills the buffer. It is the last chance to hand over what was parsed before a wait.
func (r *reader) Read(p []byte) (int, error) {
	isTrickle := r.set.Bare && len(r.pending) > 0 && r.lastSize < trickle
	r.handOver()
	// Receive may have turned a message away, and no later one must overtake it.
	if err := r.conn.ctx.Err(); err != nil {
		return 0, err
	}
	var rest time.Duration
	if isTrickle {
		rest = r.rest()
	}
	time.Sleep(rest)
	r.delayedRead = rest == r.pacer.Pace()
	if keepAlive := time.Duration(r.conn.keepAlive.Load()); keepAlive > 0 {
		r.watchdog.Reset(2 * keepAlive)
	}
	n, err := r.conn.socket.Read(p)
	if now := time.Now(); now.After(r.now) {
		r.now = now
	}
	r.watchdog.Stop()
	r.lastSize = n
	return n, err
}

// rest returns how long messages may gather in the socket. It must end before they fill the broker's window.
func (r *reader) rest() time.Duration {
	if r.now.Sub(r.lastAcked) > time.Second {
		return r.pacer.Pace()
	}
	return min(r.pacer.Pace(), r.window.timeToFill(r.conn.acknowledged.Load()))
}

func (r *reader) handOver() {
	if len(r.pending) == 0 {
		return
	}
	r.pacer.Count(len(r.pending), r.now)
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
		r.conn.session.release(id)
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
	flags, code := body[0], body[1]
	if code == packets.ConnackSuccess && flags&1 == 0 {
		r.conn.session.renew()
	}
	// A broker without MQTT 5 refuses it in the form of 3.1.1, which has no properties.
	if r.set.Properties && len(body) == 2 && code != packets.ConnackSuccess {
		packet = []byte{packets.CONNACK << 4, 3, flags, code, 0}
	}
	_, err := r.conn.pipe.Write(packet)
	return err
}
