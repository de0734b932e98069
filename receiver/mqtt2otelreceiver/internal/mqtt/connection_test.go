package mqtt

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt/wire"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/health"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// script lets a test play an MQTT 5 broker, for what no broker at hand does.
type script struct {
	t        *testing.T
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
		SessionExpiry: time.Hour, MaxInFlight: 10, Filters: []string{"a", "b/#"}, QoS: 2,
		Ledger:  NewLedger(component.MustNewID("test"), listener.Addr().String(), storage.NewNopClient()),
		Receive: func(context.Context, []wire.Publish) {}, Logger: zap.New(core), Status: &health.Status{},
	})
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

func (s *script) accept() *packets.Connect {
	if s.conn != nil {
		_ = s.conn.Close()
	}
	var err error
	s.conn, err = s.listener.Accept()
	require.NoError(s.t, err)
	require.NoError(s.t, s.conn.SetDeadline(time.Now().Add(testenv.Patience)))
	return s.read().(*packets.Connect)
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

func TestConnectAndTheLimitsInItsAnswer(t *testing.T) {
	s := startScript(t, asIs)
	connect := s.accept()
	assert.False(t, connect.CleanStart)
	assert.Equal(t, uint32(3600), *connect.Properties.SessionExpiryInterval)
	assert.Equal(t, uint16(10), *connect.Properties.ReceiveMaximum)
	assert.Nil(t, connect.Properties.RequestProblemInfo, "the default, which is to ask")

	s.send(&packets.Connack{Properties: &packets.Properties{MaximumQOS: new(byte(1)), WildcardSubAvailable: new(byte(0)), AuthMethod: "unasked"}})
	assert.Equal(t, []packets.SubOptions{{Topic: "a", QoS: 1}}, s.grant(1))
	s.waitLog("granted a lower QoS")
	s.waitLog(`"b/#": it has wildcards switched off`)
}

func TestARefusedFilterIsAskedForAgain(t *testing.T) {
	s := startScript(t, asIs)
	s.accept()
	s.send(&packets.Connack{})
	s.grant(2, packets.SubackNotauthorized)
	s.waitLog(`refused "b/#": Not authorized (0x87); allow that in its access rules`)
	assert.Equal(t, []packets.SubOptions{{Topic: "b/#", QoS: 2}}, s.grant(2))
	s.waitLog("filters:[a b/#]")
}

func TestAReconnectResubscribesWithoutAReplay(t *testing.T) {
	s := startScript(t, asIs)
	s.accept()
	s.send(&packets.Connack{})
	assert.Zero(t, s.grant(2, 2)[0].RetainHandling)
	s.waitLog(testenv.Subscribed)
	s.send(&packets.Disconnect{ReasonCode: packets.DisconnectSessionTakenOver})
	s.waitLog(`another client uses the client ID "me"`)

	s.accept()
	s.send(&packets.Connack{})
	assert.Equal(t, byte(packets.RetainSendOnSubscribeIfNew), s.grant(2, 2)[0].RetainHandling)
	s.waitLog("forgotten the session")
}

func TestABrokerThatDoesNotAnswerIsLeft(t *testing.T) {
	s := startScript(t, func(c *Connection) { c.timeout = 300 * time.Millisecond })
	s.accept()
	s.waitLog("no MQTT session came about: the broker did not answer")
	s.accept()
	s.send(&packets.Connack{})
	require.IsType(t, &packets.Subscribe{}, s.read())
	require.IsType(t, &packets.Disconnect{}, s.read())
	require.NoError(t, s.conn.Close())
	s.waitLog("try qos 1")
}

func TestTextFromTheBrokerIsADetail(t *testing.T) {
	for _, details := range []bool{true, false} {
		s := startScript(t, func(c *Connection) { c.set.LogDetails = details })
		s.accept()
		s.send(&packets.Connack{ReasonCode: packets.ConnackBadUsernameOrPassword, Properties: &packets.Properties{ReasonString: "QUOTED\nPASSWORD"}})
		s.waitLog("Bad User Name or Password (0x86)")
		assert.Equal(t, details, strings.Contains(s.text(), `QUOTED\n`))
		assert.NotContains(t, s.text(), "PASSWORD")
	}
}
