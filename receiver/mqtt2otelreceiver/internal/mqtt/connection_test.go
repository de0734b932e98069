package mqtt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.golang/packets"
	packets311 "github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestConnectAndTheLimitsInItsAnswer(t *testing.T) {
	s := startScript(t, asIs)
	connect := s.accept()
	assert.False(t, connect.CleanStart)
	assert.Equal(t, uint32(3600), *connect.Properties.SessionExpiryInterval)
	assert.Equal(t, uint16(10), *connect.Properties.ReceiveMaximum)
	assert.Nil(t, connect.Properties.RequestProblemInfo, "the default, which is to ask")

	s.send(&packets.Connack{Properties: &packets.Properties{
		MaximumQOS: new(byte(1)), WildcardSubAvailable: new(byte(0)), AuthMethod: "unasked",
	}})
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
		s.send(&packets.Connack{
			ReasonCode: packets.ConnackBadUsernameOrPassword, Properties: &packets.Properties{ReasonString: "QUOTED\nPASSWORD"},
		})
		s.waitLog("Bad User Name or Password (0x86)")
		assert.Equal(t, details, strings.Contains(s.text(), `QUOTED\n`))
		assert.NotContains(t, s.text(), "PASSWORD")
	}
}

func TestAShortenedSessionIsAWarning(t *testing.T) {
	s := startScript(t, asIs)
	for _, seconds := range []uint32{300, 300, 3600} {
		s.accept()
		s.send(&packets.Connack{Properties: &packets.Properties{SessionExpiryInterval: &seconds}})
		s.grant(2, 2)
	}
	lines := s.logs.FilterMessageSnippet("session_expiry, so").All()
	require.Len(t, lines, 1)
	assert.Equal(t, "5m0s", lines[0].ContextMap()["granted"])
}

func TestRequestsKeepToTheMaximumPacketSize(t *testing.T) {
	filter := strings.Repeat
	s := startScript(t, func(c *Connection) {
		c.set.Filters = []string{filter("a", 58), filter("b", 59), filter("c", 121), filter("d", 120), "e"}
	})
	s.accept()
	s.send(&packets.Connack{Properties: &packets.Properties{MaximumPacketSize: new(uint32(128))}})
	for _, want := range [][2]int{{2, 128}, {1, 128}, {1, 9}} {
		request := s.read().(*packets.Subscribe)
		size, err := request.WriteTo(new(strings.Builder))
		require.NoError(t, err)
		require.Equal(t, want, [2]int{len(request.Subscriptions), int(size)})
		s.send(&packets.Suback{PacketID: request.PacketID, Reasons: make([]byte, want[0])})
	}
	s.waitLog(filter("c", 121) + `": it does not fit in the Maximum Packet Size of 128 bytes`)
	want := State{Connected: true, Endpoint: "tcp://" + s.listener.Addr().String(), RefusedFilters: []string{filter("c", 121)}}
	assert.Equal(t, want, s.c.State())
}

func TestAServerReferenceIsLoggedAndNotFollowed(t *testing.T) {
	s := startScript(t, asIs)
	first, second := testenv.FreeAddr(t), testenv.FreeAddr(t)
	s.accept()
	s.send(&packets.Connack{ReasonCode: packets.ConnackUseAnotherServer, Properties: &packets.Properties{ServerReference: first}})
	s.waitLog("it refers to " + first + "; if you trust that server, make it the endpoint or add it to fallback_endpoints")
	s.accept()
	s.send(&packets.Connack{})
	s.grant(2, 2)
	s.send(&packets.Disconnect{
		ReasonCode: packets.DisconnectServerMoved, Properties: &packets.Properties{ServerReference: second + "\nforged"},
	})
	s.waitLog("it refers to " + second + `\nforged`)
	s.accept()
	assert.NotContains(t, s.text(), "endpoint:tcp://"+first)
}

func TestOnlyARefusedVersionFallsBackTo311(t *testing.T) {
	for name, tc := range map[string]struct {
		written, answer string
		next            byte
	}{
		"code 1 without properties": {"", "\x20\x02\x00\x01", level311},
		"code 0x84":                 {"", "\x20\x03\x00\x84\x00", level311},
		"refused login":             {"", "\x20\x03\x00\x86\x00", 5},
		"refused login of 3.1.1":    {"", "\x20\x02\x00\x05", 5},
		"closed socket":             {"", "", 5},
		"written version":           {Version5, "\x20\x02\x00\x01", 5},
	} {
		t.Run(name, func(t *testing.T) {
			s := startScript(t, func(c *Connection) { c.set.Broker.access.ProtocolVersion = tc.written })
			s.accept()
			_, err := s.conn.Write([]byte(tc.answer))
			require.NoError(t, err)
			for range 2 {
				assert.Equal(t, tc.next, s.acceptLevel())
			}
			assert.Equal(t, tc.next == level311, s.logs.FilterMessageSnippet("falls back to MQTT 3.1.1").Len() == 1)
			assert.Equal(t, tc.written != "", strings.Contains(s.text(), checkVersion))
		})
	}
}

func TestOneNodesRefusalOfMQTT5DoesNotHoldForAnother(t *testing.T) {
	s := startScript(t, func(c *Connection) { c.set.Broker.endpoints = slices.Repeat(c.set.Broker.endpoints, 2) })
	s.accept()
	s.send(&packets.Connack{ReasonCode: packets.ConnackUnsupportedProtocolVersion})
	assert.EqualValues(t, level311, s.acceptLevel())
	assert.EqualValues(t, 5, s.acceptLevel())
}

func TestThePasswordFileIsReadAtEachConnect(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	write := func(text string) {
		require.NoError(t, os.WriteFile(path+".new", []byte(text), 0o600))
		require.NoError(t, os.Rename(path+".new", path))
	}
	s := startScript(t, func(c *Connection) { c.set.Broker.access.PasswordFile = path })
	s.waitLog("password_file: open " + path)
	write("first\n")
	assert.Equal(t, "first", string(s.accept().Password))
	write("second\n\n")
	assert.Equal(t, "second\n", string(s.accept().Password))
	s.send(&packets.Connack{ReasonCode: packets.ConnackNotAuthorized})
	s.waitLog("the password ends in a line break; remove it, or use password_file")
}

func TestPasswordFilesAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string]string{
		"pw": "pw", "pw \r\n": "pw ", "\xef\xbb\xbfpw\r\n": "pw", "\xff\xfep\x00w\x00\r\x00\n\x00": "pw", "\x80\x00": "\x80\x00",
		"\n": "", strings.Repeat("x", 1<<16): "",
	} {
		password, err := (&Access{PasswordFile: testenv.WriteFile(t, "token", text)}).password()
		assert.Equal(t, want, string(password))
		assert.Equal(t, want == "", err != nil)
	}
}

func TestTheLastWorkingEndpointComesFirstAndThenTheList(t *testing.T) {
	down, spare := "tcp://"+testenv.FreeAddr(t), testenv.StartEmbedded(t)
	s := startScript(t, func(c *Connection) {
		access := Access{Endpoint: down, FallbackEndpoints: []string{spare.Endpoint, c.set.Broker.access.Endpoint}}
		var err error
		c.set.Broker, err = access.Load(t.Context())
		require.NoError(t, err)
	})
	s.waitLog(testenv.Subscribed)
	assert.Equal(t, spare.Endpoint, s.c.State().Endpoint)
	spare.Stop()
	s.accept()
	s.send(&packets.Connack{})
	s.grant(2, 2)
	var failed []any
	for _, line := range s.logs.FilterMessage(cannotConnect).All() {
		failed = append(failed, line.ContextMap()["endpoint"])
	}
	assert.Equal(t, []any{down, spare.Endpoint, down}, failed)
	assert.Equal(t, "tcp://"+s.listener.Addr().String(), s.c.State().Endpoint)
}

func TestAQoS2MessageIsARepeatUntilItsIDIsFreed(t *testing.T) {
	got := make(chan message.Incoming, 1)
	s := startScript(t, func(c *Connection) {
		c.set.Receive = func(_ context.Context, batch []message.Incoming) {
			if batch[0].Message.Payload == "turned away" {
				batch[0].TurnAway()
			}
			got <- batch[0]
		}
	})
	connect := func(sessionPresent bool) {
		s.accept()
		s.send(&packets.Connack{SessionPresent: sessionPresent})
		s.grant(2, 2)
	}
	repeats := func(payload string) bool {
		s.send(&packets.Publish{Topic: "a", QoS: 2, PacketID: 7, Payload: []byte(payload)})
		return (<-got).Redelivered
	}
	connect(false)
	assert.False(t, repeats("1"))
	assert.True(t, repeats("1"), "at once")
	connect(true)
	assert.True(t, repeats("1"), "in the resumed session")
	s.send(&packets.Pubrel{PacketID: 7})
	require.IsType(t, &packets.Pubcomp{}, s.read())
	assert.False(t, repeats("1"), "after PUBREL")
	connect(false)
	assert.False(t, repeats("1"), "in a new session")
	assert.False(t, repeats("2"), "another message")
	repeats("turned away")
	assert.False(t, repeats("turned away"), "a message that was not taken")
}

func TestPublishNeitherWaitsNorPassesThePacketLimit(t *testing.T) {
	s := startScript(t, asIs)
	s.accept()
	assert.False(t, s.c.Publish("early", nil))
	s.send(&packets.Connack{Properties: &packets.Properties{MaximumPacketSize: new(uint32(64))}})
	s.grant(2, 2)
	require.True(t, s.c.Publish("large", make([]byte, 64)))
	require.True(t, s.c.Publish("cmd", []byte("go")))
	assert.Equal(t, &packets.Publish{Topic: "cmd", Payload: []byte("go"), Properties: &packets.Properties{}}, s.read())
	s.waitLog("too large for the broker")

	idle := New(s.c.set)
	idle.state.Connected = true
	for i := range outboxSize + 1 {
		require.Equal(t, i < outboxSize, idle.Publish("cmd", nil))
	}
}

func TestSharedGroupsThatCannotWorkAreNamed(t *testing.T) {
	shared := func(c *Connection) { c.set.Filters, c.sharedPatience = []string{"$share/g/a"}, time.Millisecond }
	s := startScript(t, shared)
	s.accept()
	s.send(&packets.Connack{Properties: &packets.Properties{SharedSubAvailable: new(byte(0))}})
	s.waitLog("it has no shared subscriptions; remove shared_group")

	s = startScript(t, func(c *Connection) { shared(c); c.mqtt5 = false })
	s.acceptLevel()
	require.NoError(t, packets311.NewControlPacket(packets311.Connack).Write(s.conn))
	s.waitLog("No message has come through shared_group")

	s = startScript(t, shared)
	s.accept()
	s.send(&packets.Connack{})
	require.IsType(t, &packets.Subscribe{}, s.read())
	s.accept()
	s.waitLog(`closed the connection before it granted ["$share/g/a"]; if this repeats, it may lack shared subscriptions`)
}

func TestOldFiltersGoEvenIfA311BrokerReportsNoSession(t *testing.T) {
	s := startScript(t, func(c *Connection) {
		c.mqtt5 = false
		require.NoError(t, c.set.Ledger.Save(t.Context(), []string{"a", "old"}))
	})
	read := func() packets311.ControlPacket {
		packet, err := packets311.ReadPacket(s.conn)
		require.NoError(t, err)
		return packet
	}
	s.next()
	read()
	require.NoError(t, packets311.NewControlPacket(packets311.Connack).Write(s.conn))
	ack := packets311.NewControlPacket(packets311.Suback).(*packets311.SubackPacket)
	ack.MessageID, ack.ReturnCodes = read().Details().MessageID, []byte{2, 2}
	require.NoError(t, ack.Write(s.conn))
	assert.Equal(t, []string{"old"}, read().(*packets311.UnsubscribePacket).Topics)
}

// statusHost passes on the errors of status events.
type statusHost struct {
	component.Host
	problems chan error
}

func (h statusHost) Report(event *componentstatus.Event) { h.problems <- event.Err() }

func TestAFirstAttemptThatHangsIsAProblem(t *testing.T) {
	host := statusHost{problems: make(chan error, 10)}
	s := startScript(t, func(c *Connection) { c.set.Status.AddHost(host) })
	s.accept()
	assert.EqualError(t, <-host.problems, fmt.Sprint("still connecting to tcp://", s.listener.Addr()))
	s.send(&packets.Connack{})
	assert.NoError(t, <-host.problems)
}
