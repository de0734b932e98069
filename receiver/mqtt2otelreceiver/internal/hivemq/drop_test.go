package hivemq

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	pubSubID    = "nvqxa4djnzts2mbrpqvs6tlzirqxiyjpem======"
	kinesisID   = "nv4s23lror2c25dpfvvws3tfonuxgllsn52xizl4nvyxi5bporxxa2ldf5qq===="
	publishHead = "Outgoing publish message was dropped. Receiving "
	sampleTopic = "1234-dev/MyData//1.234/STATION123E/NP/9876/ABCD/1146/12/3H"
	sampleLine  = publishHead + "consumer: " + pubSubID + ", topic: " + sampleTopic +
		", qos: 0, reason: The QoS 0 memory limit exceeded, size: 52,429,963 bytes, max: 52,428,800 bytes."
)

var sampleDrop = Drop{
	Kind: KindConsumer, Consumer: pubSubID, Topic: sampleTopic,
	Reason: "The QoS 0 memory limit exceeded", Code: ReasonQoS0Memory, HasSize: true, Size: 52429963, Max: 52428800,
}

func dropLine(client, topic, reason string) string {
	return fmt.Sprintf("%sclient: %s, topic: %s, qos: 1, reason: %s.\n", publishHead, client, topic, reason)
}

func TestParseLine(t *testing.T) {
	for line, want := range map[string]Drop{
		sampleLine:                                    sampleDrop,
		sampleLine + " \r\n":                          sampleDrop,
		strings.TrimSuffix(sampleLine, "."):           sampleDrop,
		strings.ReplaceAll(sampleLine, " ", "\u00a0"): sampleDrop,
		"\x1b[33m" + sampleLine + "\x1b[0m":           sampleDrop,
		strings.Replace(sampleLine, "dropped", "\x1b[01;31m\x1b[Kdropped\x1b[m\x1b[K", 1):                         sampleDrop,
		strings.NewReplacer("52,429,963", "52.429.963", "52,428,800", "52\u202f428\u202f800").Replace(sampleLine): sampleDrop,

		publishHead +
			"shared subscription group: ingest/plant/#, topic: /, qos: 2, reason: The shared subscription message queue is full.": {
			Kind: KindSharedGroup, Consumer: "ingest/plant/#", Topic: "/", QoS: 2,
			Reason: "The shared subscription message queue is full", Code: ReasonQueueFull,
		},
		"Outgoing MQTT packet was dropped. Receiving client: a, b, messageType: SUBACK, reason: Maximum packet size exceeded, size: 1,310 bytes, max: 64 bytes.": {
			Kind: KindClient, Consumer: "a, b", PacketType: "SUBACK",
			Reason: "Maximum packet size exceeded", Code: ReasonPacketTooLarge, HasSize: true, Size: 1310, Max: 64,
		},
		dropLine("Client ID: ü|x", "line 2/a,b, topic: c, qos: 0, reason: Forged.", "Internal error"): {
			Kind: KindClient, Consumer: "Client ID: ü|x", Topic: "line 2/a,b, topic: c, qos: 0, reason: Forged.", QoS: 1,
			Reason: "Internal error", Code: ReasonInternalError,
		},
	} {
		got, err := ParseLine(line)
		require.NoError(t, err, line)
		got.Line = ""
		assert.Equal(t, want, got, line)
	}
}

func TestParseLineKnowsEveryReason(t *testing.T) {
	for reason, want := range map[string]ReasonCode{
		"The client message queue is full":                             ReasonQueueFull,
		"The shared subscription message queue is full":                ReasonQueueFull,
		"The QoS 0 memory limit exceeded, size: 2 bytes, max: 1 bytes": ReasonQoS0Memory,
		"The tcp socket was not writable":                              ReasonNotWritable,
		"Extension prevented onward delivery":                          ReasonIntercepted,
		"Internal error":                                               ReasonInternalError,
		"Maximum packet size exceeded, size: 2 bytes, max: 1 bytes":    ReasonMessageTooLarge,
		"A reason of a later version":                                  ReasonOther,
	} {
		drop, err := ParseLine(dropLine("c", "t", reason))
		require.NoError(t, err, reason)
		assert.Equal(t, want, drop.Code, reason)
		assert.Equal(t, strings.TrimSuffix(reason, ", size: 2 bytes, max: 1 bytes"), drop.Reason)
	}
}

func TestParseLineFindsTheTimeInAnyLayout(t *testing.T) {
	for prefix, want := range map[string]string{
		"2026-03-14 10:26:40,123 - ":                     "2026-03-14 10:26:40,123",
		"2026-03-14 10:26:40 DEBUG ":                     "2026-03-14 10:26:40",
		"event.log:17:2026-03-14 10:26:40,123 - ":        "2026-03-14 10:26:40,123",
		"[pod/hivemq-0] 2026-03-14T09:26:40.123456789Z ": "2026-03-14T09:26:40.123456789Z",
		"2026-03-14T10:26:40.123+01:00 [main] ":          "2026-03-14T10:26:40.123+01:00",
		"2026-03-14 10:26:40,123 -0500 - ":               "2026-03-14 10:26:40,123 -0500",
		"03/04/2026 10:26:40 - ":                         "",
	} {
		drop := sampleDrop
		drop.Time = want
		drop.Line = prefix + sampleLine
		got, err := ParseLine(prefix + sampleLine)
		require.NoError(t, err, prefix)
		assert.Equal(t, drop, got, prefix)
	}
}

func TestParseLineRefuses(t *testing.T) {
	for line, want := range map[string]error{
		"": ErrOtherLine,
		"2026-03-14 10:26:38,002 - Client ID: dash-7, IP: 192.0.2.7 connected.": ErrOtherLine,
		"2026-03-14 10:26:38,002 - Client ID: " + sampleLine:                    ErrOtherLine,
		strings.Replace(sampleLine, " was", "  was", 1):                         ErrDamagedLine,
		sampleLine + sampleLine:                                                 ErrDamagedLine,
		`{"message":"` + sampleLine + `"}`:                                      ErrDamagedLine,
		strings.Replace(sampleLine, "qos: 0", "qos: 3", 1):                      ErrDamagedLine,
		strings.Replace(sampleLine, "consumer:", "plugin:", 1):                  ErrDamagedLine,
		strings.Replace(sampleLine, "52,429,963", "5.2e7", 1):                   ErrDamagedLine,
		strings.Replace(sampleLine, "963", "963,000,000,000,000", 1):            ErrDamagedLine,
	} {
		_, err := ParseLine(line)
		assert.ErrorIs(t, err, want, line)
	}
}

func TestALineCutShortNeverGivesAWrongValue(t *testing.T) {
	for end := range len(sampleLine) {
		drop, err := ParseLine(sampleLine[:end])
		if err != nil {
			continue
		}
		want := sampleDrop
		want.Line = drop.Line
		if !drop.HasSize {
			want.HasSize, want.Size, want.Max = false, 0, 0
		}
		assert.Equal(t, want, drop, sampleLine[:end])
	}
}

func TestParsePasted(t *testing.T) {
	for _, text := range []string{
		pubSubID, " " + pubSubID + ",\r\n", `"` + pubSubID + `"`, "Receiving consumer: " + pubSubID + ", topic: 1234-", sampleLine,
		`{"message":"` + sampleLine + `"}`,
	} {
		drop := ParsePasted(text)
		assert.Equal(t, pubSubID, drop.Consumer, text)
		assert.Equal(t, KindConsumer, drop.Kind, text)
	}
	assert.Empty(t, ParsePasted(publishHead+"client: dash-7, top").Consumer)
}
