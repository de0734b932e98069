package decode

import (
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testDepth = 8
	testSize  = 2 << 20
)

// testSettings has a real record format, so that the tests of all formats cover that kind too.
var testSettings = Settings{
	MaxDepth: testDepth, MaxSize: testSize, Logger: zap.NewNop(),
	RecordFormats: []RecordFormat{{Name: hivemq.FormatName, Keys: []string{"extensions"}, NewSplitter: hivemq.NewSplitter}},
}

var arrival = time.Unix(1773480400, 0)

func as(format string) config.Decode { return config.Decode{Format: format} }

func decoderFor(tb testing.TB, cfg config.Decode) *Decoder {
	tb.Helper()
	d, err := New(cfg, testSettings)
	require.NoError(tb, err)
	return d
}

func (d *Decoder) open(payload string) *Payload {
	p := &Payload{Decoder: d, Budget: value.NewBudget(testSize)}
	p.Reset(&message.Message{Payload: payload, Received: arrival})
	return p
}

func (d *Decoder) Decode(payload string) (value.Value, error) { return d.open(payload).Get(nil) }

func (d *Decoder) Split(payload string) []part {
	parts, _ := d.split(d.open(payload))
	return parts
}

// documents reads a payload of any format, and spells each of its documents.
func documents(p *Payload) (texts []string, err error) {
	if !p.Splits() {
		data, err := p.Get(nil)
		return []string{spell(data)}, err
	}
	for err := range p.Documents() {
		if err != nil {
			return nil, err
		}
		data, _ := p.Get(nil)
		texts = append(texts, spell(data))
	}
	return texts, nil
}

// spell writes a value as JSON does, but bytes as h'0cfe'.
func spell(v value.Value) string {
	var members []string
	for key, member := range v.Members() {
		if v.Kind() == value.Map {
			members = append(members, spell(value.NewText(key))+":"+spell(member))
		} else {
			members = append(members, spell(member))
		}
	}
	switch v.Kind() {
	case value.Map:
		return "{" + strings.Join(members, ",") + "}"
	case value.List:
		return "[" + strings.Join(members, ",") + "]"
	case value.Bytes:
		return "h'" + hex.EncodeToString([]byte(v.Raw())) + "'"
	case value.Text:
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(v.String()) // Any string can be encoded.
		return strings.TrimSpace(quoted.String())
	case value.Null:
		return "null"
	}
	return v.Digits()
}

func fromHex(digits string) string {
	raw, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
	if err != nil {
		panic(err)
	}
	return string(raw)
}

// assertReads takes payloads, and the document of each as spell writes it.
func assertReads(t *testing.T, cfg config.Decode, tests map[string]string) {
	t.Helper()
	d := decoderFor(t, cfg)
	for payload, want := range tests {
		if got, err := d.Decode(payload); assert.NoError(t, err, "%q", payload) {
			assert.Equal(t, want, spell(got), "%q", payload)
		}
	}
}

// assertRefuses takes payloads, and a part of the error of each.
func assertRefuses(t *testing.T, cfg config.Decode, tests map[string]string) {
	t.Helper()
	d := decoderFor(t, cfg)
	for payload, want := range tests {
		_, err := d.Decode(payload)
		assert.ErrorContains(t, err, want, "%.80q", payload)
	}
}

// hexKeys lets the payloads of a table be written in hex.
func hexKeys(tests map[string]string) map[string]string {
	raw := make(map[string]string, len(tests))
	for digits, want := range tests {
		raw[fromHex(digits)] = want
	}
	return raw
}

func depthOf(v value.Value) int {
	depth := 0
	for _, member := range v.Members() {
		depth = max(depth, depthOf(member))
	}
	if v.IsContainer() {
		depth++
	}
	return depth
}

// requireSound checks what package value takes on trust of a document.
func requireSound(t *testing.T, v value.Value, maxDepth int) {
	t.Helper()
	require.True(t, utf8.ValidString(v.String()))
	if v.IsContainer() {
		require.True(t, json.Valid([]byte(v.String())), v.String())
		require.LessOrEqual(t, depthOf(v), maxDepth)
	}
}
