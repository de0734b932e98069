package testenv

import (
	"bufio"
	"crypto/rand"
	"net"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// burstSize is how many messages go out before their answers are read. The
// answers must fit in the socket's buffers.
const burstSize = 500

// Publisher is an MQTT 5 client that sends as fast as the broker reads.
// It belongs to one goroutine, and does not reconnect.
type Publisher struct {
	t    T
	conn net.Conn
	in   *bufio.Reader
	out  *bufio.Writer
}

// NewPublisher connects to the broker at a host:port.
func NewPublisher(t T, addr string) *Publisher {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	p := &Publisher{t: t, conn: conn, in: bufio.NewReader(conn), out: bufio.NewWriterSize(conn, 64<<10)}
	p.send(&packets.Connect{ProtocolName: "MQTT", ProtocolVersion: 5, CleanStart: true, ClientID: rand.Text()[:20]})
	require.Zero(t, p.receive(packets.CONNACK).(*packets.Connack).ReasonCode, "the broker refused the publisher")
	return p
}

// Publish sends one message at QoS 1, and returns when the broker has it.
func (p *Publisher) Publish(topic, payload string) {
	p.t.Helper()
	p.Send(message.Message{Topic: topic, Payload: payload, QoS: 1})
}

// Send sends messages in order, and returns when the broker has them.
func (p *Publisher) Send(messages ...message.Message) {
	p.t.Helper()
	p.SendEach(len(messages), func(i int) message.Message { return messages[i] })
}

// SendEach is Send for the messages that next gives for 0 to count-1.
func (p *Publisher) SendEach(count int, next func(i int) message.Message) {
	p.t.Helper()
	for i := range count {
		msg := next(i)
		id := uint16(i%burstSize + 1)
		properties := &packets.Properties{ContentType: msg.ContentType, CorrelationData: []byte(msg.CorrelationData)}
		for _, property := range msg.UserProperties {
			properties.User = append(properties.User, packets.User(property))
		}
		p.send(&packets.Publish{
			Topic: msg.Topic, Payload: []byte(msg.Payload), QoS: msg.QoS, Retain: msg.Retained,
			PacketID: id, Properties: properties,
		})
		if msg.QoS == 2 {
			p.receive(packets.PUBREC)
			p.send(&packets.Pubrel{PacketID: id})
			p.receive(packets.PUBCOMP)
		}
		// A broker answers a ping after all that came before it.
		if id == burstSize || i == count-1 {
			p.send(&packets.Pingreq{})
			p.receive(packets.PINGRESP)
		}
	}
}

func (p *Publisher) send(packet packets.Packet) {
	require.NoError(p.t, p.conn.SetDeadline(time.Now().Add(Patience)))
	_, err := packet.WriteTo(p.out)
	require.NoError(p.t, err)
}

// receive reads up to the next packet of a kind.
func (p *Publisher) receive(kind byte) packets.Packet {
	p.t.Helper()
	require.NoError(p.t, p.out.Flush())
	for {
		packet, err := packets.ReadPacket(p.in)
		require.NoError(p.t, err)
		if ack, ok := packet.Content.(*packets.Puback); ok {
			require.Less(p.t, ack.ReasonCode, byte(packets.PubackUnspecifiedError), "the broker refused a message")
		}
		if packet.Type == kind {
			return packet.Content
		}
	}
}
