package mqtt

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// script lets a test play an MQTT 5 broker, for what no broker at hand does.
type script struct {
	t        *testing.T
	c        *Connection
	listener net.Listener
	conn     net.Conn
	logs     *observer.ObservedLogs
}

func startScript(t *testing.T, adjust func(*Connection)) *script {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	broker, err := (&Access{Endpoint: "tcp://" + listener.Addr().String(), Username: "user", Password: "PASSWORD"}).Load(t.Context())
	require.NoError(t, err)
	core, logs := observer.New(zap.DebugLevel)
	s := &script{t: t, listener: listener, logs: logs}
	c := New(Settings{
		Broker: broker, ClientID: "me",
		SessionExpiry: time.Hour, MaxInFlight: 10, PayloadLimit: 100, Filters: []string{"a", "b/#"}, QoS: 2,
		Ledger:  NewLedger(component.MustNewID("test"), listener.Addr().String(), storage.NewNopClient()),
		Receive: func(context.Context, []message.Incoming) {}, Logger: zap.New(core), Status: &health.Status{},
	})
	s.c = c
	adjust(c)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx) })
	t.Cleanup(func() {
		stop()
		_ = listener.Close()
		_ = s.conn.Close()
		running.Wait()
	})
	return s
}

// next hangs up, and waits for a new connection.
func (s *script) next() {
	if s.conn != nil {
		_ = s.conn.Close()
	}
	var err error
	s.conn, err = s.listener.Accept()
	require.NoError(s.t, err)
	require.NoError(s.t, s.conn.SetDeadline(time.Now().Add(testenv.Patience)))
}

func (s *script) accept() *packets.Connect {
	s.next()
	return s.read().(*packets.Connect)
}

// acceptLevel returns the protocol level of the next CONNECT.
func (s *script) acceptLevel() byte {
	s.next()
	start := make([]byte, len("hl..MQTTv"))
	_, err := io.ReadFull(s.conn, start)
	require.NoError(s.t, err)
	return start[len(start)-1]
}

func (s *script) read() packets.Packet {
	packet, err := packets.ReadPacket(s.conn)
	require.NoError(s.t, err)
	return packet.Content
}

func (s *script) send(packet packets.Packet) {
	_, err := packet.WriteTo(s.conn)
	require.NoError(s.t, err)
}

// grant answers the next SUBSCRIBE, and returns what it asked for.
func (s *script) grant(codes ...byte) []packets.SubOptions {
	request := s.read().(*packets.Subscribe)
	s.send(&packets.Suback{PacketID: request.PacketID, Reasons: codes})
	return request.Subscriptions
}

func (s *script) text() string {
	var text string
	for _, line := range s.logs.All() {
		text += fmt.Sprintln(line.Message, line.ContextMap())
	}
	return text
}

func (s *script) waitLog(text string) {
	testenv.Wait(s.t, text, func() bool { return strings.Contains(s.text(), text) })
}

func asIs(*Connection) {}
