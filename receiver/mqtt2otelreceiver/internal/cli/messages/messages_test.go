package messages

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// outline gives topic=payload for each message, and the text of each error.
func outline(input string) (got []string) {
	for msg, err := range Read(strings.NewReader(input)) {
		if err != nil {
			got = append(got, err.Error())
		} else {
			got = append(got, msg.Topic+"="+msg.Payload)
		}
	}
	return got
}

func TestReadEveryKindOfFile(t *testing.T) {
	const head = `{"tst":"2026-03-14T09:20:00.000000+0000","topic":"t","qos":0,"retain":0,"payloadlen":`
	for name, test := range map[string]struct {
		input string
		want  []string
	}{
		"nothing":     {" \n", nil},
		"empty array": {"[]", nil},
		"array":       {"[\n{\"topic\":\"a\",\"payload\":\"1\"},\n {\"topic\":\"b\",\n\"payload\":{\"x\":2}}]\n", []string{"a=1", `b={"x":2}`}},
		"indented":    {"{\n \"topic\": \"a\",\n \"payload\": 1\n}\n{\n \"topic\": \"b\", \"payload\": null\n}", []string{"a=1", "b=null"}},
		"notes":       {"# Kitchen\n{\"topic\":\"a\",\"payload\":1},\n  // later\n{\"topic\":\"b\",\"payload\":2}", []string{"a=1", "b=2"}},
		"CR only":     {"{\"topic\":\"a\",\"payload\":1}\r{\"topic\":\"b\",\"payload\":2}\r", []string{"a=1", "b=2"}},
		"-v": {
			"{x}/a 1\nt (null)\nt two words\nLiving room {\"t\": 1}\nt [1, {\"a\": 2}]\nt {\n  \"a\": 1\n}\nt \n",
			[]string{"{x}/a=1", "t=", "t=two words", `Living room={"t": 1}`, `t=[1, {"a": 2}]`, "t={\n  \"a\": 1\n}", "t="},
		},
		"%j": {head + `3,"payload":"\u0022q\u0022"}` + "\n" + head + `0,"payload":null}`, []string{`t="q"`, "t="}},
		"%J": {
			head + strings.Join([]string{`3,"payload":"q"}`, `4,"payload":null}`, `0,"payload":}`, `6,"mid":1,"payload":ON, {}}`}, "\n"+head),
			[]string{`t="q"`, "t=null", "t=", "t=ON, {}"},
		},
	} {
		assert.Equal(t, test.want, outline(test.input), name)
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(test.input, "\n", "\r\n"))
		require.NoError(t, err)
		assert.Equal(t, test.want, outline(saved), "%s, as PowerShell saves it", name)
	}
	assert.Equal(t, []string{"t=\xff\r\n}\n", "t=\xff\x00"}, outline(head+"5,\"payload\":\xff\r\n}\n}\n"+head+"2,\"payload\":\"\xff\\u0000\"}"))
}

func TestReadNamesWhatIsNoMessageAndGoesOn(t *testing.T) {
	const good = `{"topic":"a","payload":"1"}`
	for input, want := range map[string][]string{
		"not JSON\n" + good:              {"line 1: not a message as one JSON object", "a=1"},
		"lonely\nt {\nb/# 1\na 1":        {"line 1: not a message", "t={", "line 3: the topic", "a=1"},
		"[" + good + `,{"topic":"b"},5]`: {"a=1", "message 2: a message needs", "message 3: not a message"},
		"[" + good:                       {"a=1", "message 2: the array has no closing ]"},
		"[" + good + "] x":               {"a=1", "message 2: unexpected text"},
		"[" + good + `,{"topic"`:         {"a=1", "message 2: unexpected EOF"},
		`{"tst":"x",` + good[1:]:         {`line 1: tst: "x" is not a time`},
		`{"retain":"yes",` + good[1:]:    {"line 1: not a message as one JSON object: retain"},
		`{"tst":1,"topic":"t","payloadlen":90,"payload":{"torn` + "\n" + `{"tst":1,` + good[1:]: {"line 1: not a message", "a=1"},
	} {
		got := outline(input)
		require.Len(t, got, len(want), "%s gave %q", input, got)
		for i := range want {
			assert.True(t, strings.HasPrefix(got[i], want[i]), "%s gave %q", input, got[i])
		}
	}
}

func TestReadBoundsAMessage(t *testing.T) {
	huge := strings.Repeat("x", maxMessageSize)
	assert.Equal(t, []string{"line 1: " + errTooLarge.Error()}, outline("t "+huge))
	assert.Equal(t, []string{"message 1: " + errTooLarge.Error()}, outline(`[{"topic":"`+huge))
}

func TestReadKeysOfMosquitto(t *testing.T) {
	want := message.Message{
		Topic: "t", Payload: "1", QoS: 1, Retained: true, ContentType: "text/plain", CorrelationData: "c",
		Received:       time.Date(2026, 3, 14, 9, 20, 0, 0, time.UTC),
		UserProperties: []message.UserProperty{{Key: "k", Value: "1"}, {Key: "k", Value: "2"}},
	}
	for tst, properties := range map[string]string{
		`"2026-03-14T09:20:00.000000+0000"`:  `{"k":"1","k":"2"}`,
		`"2026-03-14T10:20:00.000000Z+0100"`: `[{"k":"1"},{"k":"2"}]`,
		`1773480000`:                         `{"k":"1","k":"2"}`,
	} {
		got, err := Parse([]byte(`{"tst":` + tst + `,"topic":"t","qos":1,"retain":1,"payloadlen":1,"properties":{"content-type":"text/plain",` +
			`"correlation-data":"c","user-properties":` + properties + `},"payload":"1"}`))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestReadArrivalTimesAsPeopleWriteThem(t *testing.T) {
	for _, received := range []string{`"2026-03-14T09:20:00Z"`, `"2026-03-14 09:20:00+00:00"`, `"2026-03-14T10:20:00+0100"`, `1773480000`, `1773480000000`} {
		got, err := Parse([]byte(`{"topic":"t","payload":"1","received":` + received + `}`))
		require.NoError(t, err, received)
		assert.WithinDuration(t, time.Date(2026, 3, 14, 9, 20, 0, 0, time.UTC), got.Received, 0, received)
	}
	_, err := Parse([]byte(`{"topic":"t","payload":"1","received":"03/04/2026"}`))
	assert.ErrorContains(t, err, `received: "03/04/2026" is not a time such as`)
}

func TestReadDoesNotWaitForTheNextLine(t *testing.T) {
	for _, line := range []string{"top {\"a\":1}\n", `{"topic":"top","payload":"1"}` + "\n"} {
		reader, writer := io.Pipe()
		go func() { _, _ = io.WriteString(writer, line) }()
		for msg, err := range Read(reader) {
			require.NoError(t, err)
			assert.Equal(t, "top", msg.Topic)
			break
		}
	}
}

func TestWrittenMessagesReadBack(t *testing.T) {
	anyBytes := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(t *rapid.T) {
		want := message.Message{
			Topic: rapid.StringMatching(`[^+#]+`).Draw(t, "topic"), Payload: anyBytes.Draw(t, "payload"),
			CorrelationData: anyBytes.Draw(t, "correlation"), ContentType: rapid.String().Draw(t, "type"),
			UserProperties: []message.UserProperty{{Key: rapid.String().Draw(t, "key"), Value: "\u009b2J"}},
			Received:       time.Unix(1773480000, 123).UTC(), QoS: 2,
			Retained: rapid.Bool().Draw(t, "retain"), Duplicate: rapid.Bool().Draw(t, "dup"),
		}
		var file bytes.Buffer
		require.NoError(t, Write(&file, want))
		require.NotContains(t, file.String(), "\u009b")
		var got []message.Message
		for msg, err := range Read(&file) {
			require.NoError(t, err)
			got = append(got, msg)
		}
		require.Equal(t, []message.Message{want}, got)
	})
}
