package wire

import (
	"bytes"
	"context"
	"flag"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/eclipse/paho.golang/packets"
	packets311 "github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// tape is a socket that gives fixed input and keeps each write.
type tape struct {
	net.Conn
	in     io.Reader
	writes [][]byte
}

func (s *tape) Read(p []byte) (int, error)     { return s.in.Read(p) }
func (*tape) SetWriteDeadline(time.Time) error { return nil }
func (*tape) Close() error                     { return nil }

func (s *tape) Write(p []byte) (int, error) {
	s.writes = append(s.writes, slices.Clone(p))
	return len(p), nil
}

// play reads a socket to its end.
func play(socket *tape, set Settings) (got []message.Incoming, end error) {
	set.Receive = func(_ context.Context, batch []message.Incoming) { got = append(got, batch...) }
	conn := New(socket, set)
	go func() { _, _ = io.Copy(io.Discard, conn.Client()) }()
	<-conn.Context().Done()
	conn.Close()
	return got, context.Cause(conn.Context())
}

func encode(t require.TestingT, mqtt5 bool, messages ...message.Message) []byte {
	var out bytes.Buffer
	for i, msg := range messages {
		if !mqtt5 {
			p := packets311.NewControlPacket(packets311.Publish).(*packets311.PublishPacket)
			p.TopicName, p.Payload, p.Qos, p.Retain, p.MessageID = msg.Topic, []byte(msg.Payload), msg.QoS, msg.Retained, uint16(i+1)
			p.Dup = msg.Duplicate
			require.NoError(t, p.Write(&out))
			continue
		}
		p := packets.Publish{
			Topic: msg.Topic, Payload: []byte(msg.Payload), QoS: msg.QoS, Retain: msg.Retained, PacketID: uint16(i + 1),
			Duplicate: msg.Duplicate, Properties: &packets.Properties{ContentType: msg.ContentType, CorrelationData: []byte(msg.CorrelationData)},
		}
		for _, property := range msg.UserProperties {
			p.Properties.User = append(p.Properties.User, packets.User(property))
		}
		_, err := p.WriteTo(&out)
		require.NoError(t, err)
	}
	return out.Bytes()
}

func TestReadsWhatPahoWrites(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		mqtt5 := rapid.Bool().Draw(t, "mqtt5")
		sent := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) message.Message {
			msg := message.Message{
				Topic:     strings.Repeat("t", rapid.SampledFrom([]int{1, 20, 65535}).Draw(t, "topic")),
				Payload:   strings.Repeat("0123456", rapid.SampledFrom([]int{0, 1, 140, 150, 100_000}).Draw(t, "payload")),
				QoS:       rapid.ByteMax(2).Draw(t, "qos"),
				Retained:  rapid.Bool().Draw(t, "retained"),
				Duplicate: rapid.Bool().Draw(t, "duplicate"),
			}
			if mqtt5 && rapid.Bool().Draw(t, "properties") {
				msg.CorrelationData = "\x00\xff"
				msg.ContentType = "text/plain"
				msg.UserProperties = []message.UserProperty{{Key: "k", Value: "1"}, {Key: "k", Value: strings.Repeat("v", 200)}}
			}
			return msg
		}), 1, 5).Draw(t, "messages")
		input := iotest.HalfReader(bytes.NewReader(encode(t, mqtt5, sent...)))
		got, end := play(&tape{in: input}, Settings{Properties: mqtt5, PayloadLimit: 700_000})
		require.ErrorIs(t, end, io.EOF)
		require.Len(t, got, len(sent))
		var last time.Time
		for i, p := range got {
			require.True(t, p.Message.Received.After(last), "arrival times rise")
			last, p.Message.Received = p.Message.Received, time.Time{}
			require.Equal(t, sent[i], p.Message)
		}
	})
}

func TestAFaultCostsOnlyItsMessage(t *testing.T) {
	long := message.UserProperty{Key: "k", Value: strings.Repeat("v", 60_000)}
	input := slices.Concat(
		encode(t, true,
			message.Message{Topic: "large", Payload: strings.Repeat("x", 1<<20), QoS: 1},
			message.Message{Topic: "one over", Payload: "123456"},
			message.Message{Topic: "wordy", UserProperties: slices.Repeat([]message.UserProperty{long}, 5)}),
		[]byte{0x30, 6, 0, 1, 'm', 2, 0x7f, 0},
		encode(t, true, message.Message{Topic: "fits", Payload: "12345"}))
	got, _ := play(&tape{in: iotest.OneByteReader(bytes.NewReader(input))}, Settings{Properties: true, PayloadLimit: 5})

	type seen struct {
		topic, payload string
		fault          message.Fault
		size           int
	}
	var all []seen
	for _, p := range got {
		all = append(all, seen{p.Message.Topic, p.Message.Payload, p.Fault, p.Size})
	}
	assert.Equal(t, []seen{
		{"large", "", message.PayloadTooLarge, 1 << 20},
		{"one over", "", message.PayloadTooLarge, 6},
		{"wordy", "", message.PropertiesTooLarge, 300_033},
		{"m", "", message.PropertiesMalformed, 3},
		{"fits", "12345", message.NoFault, 12},
	}, all)
	assert.Equal(t, uint16(1), got[0].Receipt.PacketID)
}

func TestBrokenFramesEndTheConnection(t *testing.T) {
	for name, input := range map[string]string{
		"endless length":      "\x30\xff\xff\xff\xff\x01",
		"topic past the end":  "\x30\x03\x00\x09a",
		"properties past it":  "\x30\x04\x00\x01a\x09",
		"no packet ID":        "\x32\x03\x00\x01a",
		"QoS 3":               "\x36\x06\x00\x01a\x00\x01\x00",
		"huge control packet": "\x90\xff\xff\xff\x7f",
		"short PUBREL":        "\x62\x00",
		"a client's packet":   "\xc0\x00",
	} {
		got, end := play(&tape{in: strings.NewReader(input)}, Settings{Properties: true, PayloadLimit: 100})
		assert.ErrorIs(t, end, ErrNotMQTT, name)
		assert.Empty(t, got, name)
	}
}

func FuzzRead(f *testing.F) {
	properties := []message.UserProperty{{Key: "k", Value: "v"}}
	f.Add(encode(f, true, message.Message{Topic: "a", Payload: "1", QoS: 1, UserProperties: properties}), true)
	f.Add([]byte("\x62\x02\x00\x01\xe0\x01\x8e"), false)
	f.Fuzz(func(t *testing.T, input []byte, mqtt5 bool) {
		got, _ := play(&tape{in: bytes.NewReader(input)}, Settings{Properties: mqtt5, PayloadLimit: 8})
		for _, p := range got {
			require.LessOrEqual(t, len(p.Message.Payload), 8)
		}
	})
}

func TestAcknowledgementsGoInOneWriteToTheirOwnConnection(t *testing.T) {
	var sockets [3]tape
	var receipts []message.Receipt
	for i := range sockets {
		ctx, end := context.WithCancel(t.Context())
		defer end()
		if i == 0 {
			end()
		}
		conn := &Conn{socket: &sockets[i], ctx: ctx, session: &Session{}}
		receipts = append(receipts,
			message.Receipt{Connection: conn, PacketID: 1, QoS: 1},
			message.Receipt{Connection: conn, PacketID: 2, QoS: 2})
	}
	message.Acknowledge(receipts[:5])
	assert.Empty(t, sockets[0].writes, "it has ended")
	assert.Equal(t, [][]byte{{0x40, 2, 0, 1, 0x50, 2, 0, 2}}, sockets[1].writes)
	assert.Equal(t, [][]byte{{0x40, 2, 0, 1}}, sockets[2].writes)
}

func TestSilenceEndsAConnectionButAPauseDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		socket, broker := net.Pipe()
		resume := make(chan struct{})
		conn := New(socket, Settings{Properties: true, Receive: func(context.Context, []message.Incoming) { <-resume }})
		var pings atomic.Int64
		go func() {
			for _, err := packets.ReadPacket(broker); err == nil; _, err = packets.ReadPacket(broker) {
				pings.Add(1)
			}
		}()
		defer conn.Close()
		conn.ExpectPings(time.Second)
		_, err := broker.Write(encode(t, true, message.Message{Topic: "a"}))
		require.NoError(t, err)

		time.Sleep(time.Minute + pausePingInterval/2)
		require.True(t, conn.paused())
		assert.Equal(t, int64(59), pings.Load(), "pings")
		_, err = (&packets.Pingreq{}).WriteTo(conn.Client())
		require.NoError(t, err)
		answer, err := packets.ReadPacket(conn.Client())
		require.NoError(t, err)
		require.Equal(t, packets.PINGRESP, answer.Type)
		synctest.Wait()
		assert.Equal(t, int64(60), pings.Load())

		close(resume)
		resumed := time.Now()
		<-conn.Context().Done()
		assert.Equal(t, 2*time.Second, time.Since(resumed))
		assert.Equal(t, ErrSilent, context.Cause(conn.Context()))
	})
}

func TestOnlyALightFlowOnBareTCPHasAReadDelay(t *testing.T) {
	for name, tc := range map[string]struct {
		bare  bool
		msg   message.Message
		delay time.Duration
	}{
		"trickle": {true, message.Message{Topic: "a"}, 4 * time.Millisecond},
		"TLS":     {false, message.Message{Topic: "a"}, 0},
		"QoS 1":   {true, message.Message{Topic: "a", QoS: 1}, 0},
		"flood":   {true, message.Message{Topic: "a", Payload: strings.Repeat("x", largeRead)}, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			reads := io.MultiReader(bytes.NewReader(encode(t, true, tc.msg)),
				bytes.NewReader(encode(t, true, message.Message{Topic: "a"})))
			got, _ := play(&tape{in: reads}, Settings{Properties: true, Bare: tc.bare, PayloadLimit: largeRead})
			assert.Equal(t, tc.delay, got[1].Message.Received.Sub(got[0].Message.Received).Round(time.Millisecond), name)
			assert.Equal(t, tc.delay > 0, got[1].Urgent, name)
		})
	}
}

func TestAReadDelayEndsBeforeTheWindowCanFill(t *testing.T) {
	msg := message.Message{Topic: "a", QoS: 1}
	for _, tc := range []struct {
		window, acknowledged int
		delay                time.Duration
	}{{20, 20, 0}, {1000, 0, 0}, {1000, 250, 2 * time.Millisecond}, {1000, 1000, 4 * time.Millisecond}} {
		synctest.Test(t, func(t *testing.T) {
			reads := io.MultiReader(bytes.NewReader(encode(t, true, slices.Repeat([]message.Message{msg}, tc.window)...)),
				bytes.NewReader(encode(t, true, msg)))
			start, delay := time.Now(), time.Duration(-1)
			conn := New(&tape{in: reads}, Settings{Properties: true, Bare: true, Receive: func(_ context.Context, batch []message.Incoming) {
				if len(batch) == 1 {
					delay = time.Since(start)
					return
				}
				for _, p := range batch[:tc.acknowledged] {
					message.Acknowledge([]message.Receipt{p.Receipt})
				}
			}})
			<-conn.Context().Done()
			conn.Close()
			assert.Equal(t, tc.delay, delay, "%+v", tc)
		})
	}
}

func TestAReplayOfRetainedMessagesCountsAsABacklog(t *testing.T) {
	for _, retained := range []bool{false, true} {
		got, _ := play(&tape{in: bytes.NewReader(encode(t, true, message.Message{Topic: "a", QoS: 1, Retained: retained}))},
			Settings{Properties: true})
		conn := got[0].Receipt.Connection.(*Conn)
		assert.Equal(t, []bool{retained, false}, []bool{conn.Backlogged(), conn.Backlogged()})
	}
}

func TestWindowIsFullAtTheMostEverInFlight(t *testing.T) {
	var w window
	now := time.Now()
	add := func(count int, acknowledged int64) (full []bool) {
		for range count {
			full = append(full, w.add(acknowledged, now))
		}
		return full
	}
	assert.Equal(t, []bool{true, true, true}, add(3, 0))
	assert.Equal(t, []bool{false, false, true}, add(3, 3))
	now = now.Add(2 * windowMemory)
	assert.Equal(t, []bool{true}, add(1, 6))
}

func TestAcksAreQuickOnlyOnTrialOrWhileTheWindowFills(t *testing.T) {
	var acks quickAcks
	now := time.Now()
	count := func() (quick int) {
		for range 100 {
			if acks.take(now) {
				quick++
			}
		}
		return quick
	}
	assert.Equal(t, trialReads, count())
	assert.Zero(t, count())
	acks.windowIsFull()
	assert.Equal(t, readsAfterFull, count())
	now = now.Add(trialInterval)
	assert.Equal(t, trialReads, count())
}

// deadlines is a socket that keeps its write deadline.
type deadlines struct {
	tape
	now, duringWrite time.Time
}

func (s *deadlines) SetWriteDeadline(at time.Time) error {
	s.now = at
	return nil
}

func (s *deadlines) Write(p []byte) (int, error) {
	s.duringWrite = s.now
	return len(p), nil
}

func TestNoWriteDeadlineIsLeftToFireLater(t *testing.T) {
	socket := &deadlines{}
	(&Conn{socket: socket}).write([]byte{0})
	assert.NotZero(t, socket.duringWrite)
	assert.Zero(t, socket.now)
}
