// Package wire stands between the broker's socket and a paho client. It takes
// PUBLISH packets and their acknowledgements for itself, because the clients read
// without a buffer, hold a payload of any size and acknowledge one packet a write.
// The client is left with CONNECT, SUBSCRIBE, UNSUBSCRIBE, PINGREQ and DISCONNECT.
package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

const (
	// writeTimeout ends a connection whose broker does not read.
	writeTimeout = 30 * time.Second
	// closeTimeout is how long the broker has to hang up after a DISCONNECT.
	closeTimeout = 2 * time.Second
	// pausePingInterval is the time between pings while reading is paused.
	pausePingInterval = time.Second
)

var (
	// ErrSilent ends a connection on which not even the answers to pings arrive.
	ErrSilent = errors.New("the broker sent nothing for two keep-alive periods")
	// ErrNotMQTT ends a connection whose packets cannot be read.
	ErrNotMQTT = errors.New("the peer sent something that is not valid MQTT")
)

// Settings configure a Conn.
type Settings struct {
	// Properties is true for MQTT 5, whose packets have them.
	Properties bool
	// Bare is true without TLS or WebSocket. Only then does a read take all that has arrived.
	Bare bool
	// TCP is the socket under any TLS or WebSocket. It may be nil.
	TCP syscall.RawConn
	// PayloadLimit is the size of the largest payload that is held.
	PayloadLimit int
	// Receive gets the messages of one read, and must not keep the slice.
	// Reading pauses while it blocks, which does not count as silence.
	// It must return when the context ends, which it does with the connection.
	Receive func(context.Context, []message.Incoming)
	// Session is shared with earlier connections of the same client, which must be closed. It may be nil.
	Session *Session
}

// Conn is one network connection to a broker.
type Conn struct {
	socket  net.Conn
	mqtt5   bool
	session *Session
	// client is paho's end of a pipe, and pipe is ours.
	client, pipe net.Conn

	// ctx ends with the connection, and has the cause.
	ctx     context.Context
	fail    context.CancelCauseFunc
	workers sync.WaitGroup
	writeMu sync.Mutex

	keepAlive atomic.Int64
	// handOvers goes up before and after each call of Settings.Receive, so it is odd during one.
	handOvers atomic.Uint64
	// replaying is set by a retained message, and cleared by Backlogged.
	replaying  atomic.Bool
	hadMessage atomic.Bool
	// acknowledged counts the messages for which an acknowledgement was sent.
	acknowledged atomic.Int64
}

// New starts to read socket, and owns it from now on.
func New(socket net.Conn, set Settings) *Conn {
	if set.Session == nil {
		set.Session = &Session{}
	}
	c := &Conn{socket: socket, mqtt5: set.Properties, session: set.Session}
	c.client, c.pipe = net.Pipe()
	c.ctx, c.fail = context.WithCancelCause(context.Background())
	c.workers.Go(func() { c.fail(newReader(c, set).run()) })
	c.workers.Go(func() {
		if err := c.forward(); err != nil {
			c.fail(err)
		}
	})
	c.workers.Go(c.pingDuringPauses)
	c.workers.Go(func() {
		<-c.ctx.Done()
		_ = c.pipe.Close()
		_ = c.socket.Close()
	})
	return c
}

// Client is the connection to give to a paho client.
func (c *Conn) Client() net.Conn {
	return packets.NewThreadSafeConn(c.client)
}

// Context ends when the connection does. Its cause says why.
func (c *Conn) Context() context.Context {
	return c.ctx
}

// ExpectPings says how often the client pings, so that silence can be noticed.
func (c *Conn) ExpectPings(keepAlive time.Duration) {
	c.keepAlive.Store(int64(keepAlive))
}

// HadMessage reports whether any message has come.
func (c *Conn) HadMessage() bool {
	return c.hadMessage.Load()
}

// paused reports whether reading waits for Settings.Receive.
func (c *Conn) paused() bool {
	return c.handOvers.Load()%2 == 1
}

// Backlogged reports whether an answer may be waiting behind messages: reading
// is paused, or retained messages have come since the last call.
func (c *Conn) Backlogged() bool {
	hadRetained := c.replaying.Swap(false)
	return hadRetained || c.paused()
}

// pingDuringPauses pings while reading is paused. Only a write can then show that the
// connection is gone, and the next keep-alive may come after the session has expired.
func (c *Conn) pingDuringPauses() {
	var before uint64
	ticks := time.Tick(pausePingInterval)
	for {
		select {
		case <-ticks:
			now := c.handOvers.Load()
			if now == before && now%2 == 1 {
				c.write([]byte{packets.PINGREQ << 4, 0})
			}
			before = now
		case <-c.ctx.Done():
			return
		}
	}
}

// Publish sends a message at QoS 0, unless its packet would be larger than maxPacket.
func (c *Conn) Publish(topic string, payload []byte, maxPacket int) error {
	body := append(binary.BigEndian.AppendUint16(nil, uint16(len(topic))), topic...)
	if c.mqtt5 {
		body = append(body, 0) // No properties.
	}
	head := binary.AppendUvarint([]byte{packets.PUBLISH << 4}, uint64(len(body)+len(payload)))
	packet := slices.Concat(head, body, payload)
	if len(topic) > math.MaxUint16 || len(packet) > maxPacket {
		return fmt.Errorf("a packet of %d bytes is too large for the broker", len(packet))
	}
	c.write(packet)
	return nil
}

// Disconnect runs a function that makes the client send DISCONNECT, and waits
// for the broker to hang up. To close first, with input unread, would reset the
// connection, and the broker might never read the last acknowledgements.
func (c *Conn) Disconnect(send func()) {
	timeout := time.AfterFunc(closeTimeout, func() { c.fail(net.ErrClosed) })
	defer timeout.Stop()
	send()
	<-c.ctx.Done()
}

// Close ends the connection, and returns once Settings.Receive has.
func (c *Conn) Close() {
	c.fail(net.ErrClosed)
	c.workers.Wait()
}

// forward sends the client's packets to the broker, each in one piece, up to DISCONNECT.
func (c *Conn) forward() error {
	in := bufio.NewReader(c.pipe)
	for {
		head, err := peekHeader(in)
		if err != nil {
			return ErrNotMQTT // Without a DISCONNECT, a client hangs up only on what it cannot read.
		}
		packet := make([]byte, head.packetSize())
		if _, err := io.ReadFull(in, packet); err != nil {
			return err
		}
		c.write(packet)
		switch head.kind {
		case packets.DISCONNECT:
			return nil
		case packets.PINGREQ:
			// The broker's answer may wait behind a backlog or a pause, which the client
			// would take for a timeout. So it is answered here, and the reader watches for silence.
			if _, err := c.pipe.Write([]byte{packets.PINGRESP << 4, 0}); err != nil {
				return err
			}
		}
	}
}

// write sends whole packets. An error ends the connection.
func (c *Conn) write(data []byte) {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	err := c.socket.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err == nil {
		_, err = c.socket.Write(data)
	}
	if err == nil {
		// A WebSocket closes itself if an old deadline passes during a later write.
		err = c.socket.SetWriteDeadline(time.Time{})
	}
	if err != nil {
		c.fail(err)
	}
}

// header is a packet's fixed header.
type header struct {
	kind, flags byte
	// size is its own length, and remaining that of the rest of the packet.
	size, remaining int
}

func (h header) packetSize() int {
	return h.size + h.remaining
}

// maxVarint is the most bytes that MQTT gives to a length.
const maxVarint = 4

func peekHeader(in *bufio.Reader) (header, error) {
	for size := 2; size <= 1+maxVarint; size++ {
		b, err := in.Peek(size)
		if err != nil {
			return header{}, err
		}
		if remaining, n := binary.Uvarint(b[1:]); n > 0 {
			return header{kind: b[0] >> 4, flags: b[0] & 0x0f, size: size, remaining: int(remaining)}, nil
		}
	}
	return header{}, ErrNotMQTT
}
