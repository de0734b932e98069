package decode

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// sample is an ordinary payload of a format, with as many readings as are asked for.
type sample struct {
	// keys are the decode keys beside format.
	keys    config.Decode
	payload func(readings int) string
	// endsInRecord is set if a payload that is cut at the right place is still whole.
	endsInRecord bool
}

// samples has an entry for each row of formats.
var samples = map[string]sample{
	"json":          {payload: joined("[", `{"id":"r%d","v":21.5}`, ",", "]")},
	"json5":         {payload: joined("[", `{id:'r%d',v:21.5}`, ",", "]")},
	"json_lines":    {payload: joined("", `{"id":"r%d","v":21.5}`, "\n", ""), endsInRecord: true},
	"senml":         {payload: joined("[", `{"n":"r%d","v":21.5}`, ",", "]")},
	"xml":           {payload: joined("<log>", `<r id="r%d">21.5</r>`, "", "</log>")},
	"text":          {payload: words, endsInRecord: true},
	"csv":           {payload: joined("id,v\n", "r%d,21.5", "\n", ""), endsInRecord: true},
	"line_protocol": {payload: joined("", "log,id=r%d v=21.5 1773480400", "\n", ""), endsInRecord: true},
	"regex":         {payload: words, keys: config.Decode{Pattern: `v=(?P<v>[\d.]+)`}, endsInRecord: true},
	"grok":          {payload: words, keys: config.Decode{Pattern: `v=%{NUMBER:v}`}, endsInRecord: true},
	"dissect":       {payload: words, keys: config.Decode{Pattern: `%{} v=%{v}`}, endsInRecord: true},
	"hivemq_event_log": {
		payload: joined("",
			"Outgoing publish message was dropped. Receiving consumer: edge, topic: r%d, qos: 1, reason: Internal error.", "\n", ""),
		endsInRecord: true,
	},
	"cbor":       {payload: func(n int) string { return cborReadings(n, "id", "v") }},
	"senml_cbor": {payload: func(n int) string { return cborReadings(n, 0, 2) }},
	"msgpack":    {payload: msgpackReadings},
	"protobuf":   {payload: protobufReadings, keys: protobufKeys("Log"), endsInRecord: true},
}

// everyFormat yields the keys and the sample of each row of formats, so that a new one cannot be left out.
func everyFormat(tb testing.TB) iter.Seq2[config.Decode, sample] {
	tb.Helper()
	return func(yield func(config.Decode, sample) bool) {
		for _, name := range slices.Sorted(maps.Keys(testSettings.formats())) {
			s, ok := samples[name]
			require.True(tb, ok, "the format %s needs an entry in samples", name)
			if s.keys.Format = name; !yield(s.keys, s) {
				return
			}
		}
	}
}

// firstID gives all IDs the same length.
const firstID = 100_000

func joined(start, reading, separator, end string) func(int) string {
	return func(n int) string {
		readings := make([]string, n)
		for i := range readings {
			readings[i] = fmt.Sprintf(reading, firstID+i)
		}
		return start + strings.Join(readings, separator) + end
	}
}

var words = joined("", "r%d", " ", " v=21.5")

func readingID(i int) string { return fmt.Sprint("r", firstID+i) }

func cborReadings[K comparable](n int, id, v K) string {
	readings := make([]map[K]any, n)
	for i := range readings {
		readings[i] = map[K]any{id: readingID(i), v: 21.5}
	}
	mode, _ := cbor.EncOptions{Sort: cbor.SortCanonical}.EncMode()
	payload, _ := mode.Marshal(readings)
	return string(payload)
}

func msgpackReadings(n int) string {
	payload := msgp.AppendArrayHeader(nil, uint32(n))
	for i := range n {
		payload = msgp.AppendString(msgp.AppendString(msgp.AppendMapHeader(payload, 2), "id"), readingID(i))
		payload = msgp.AppendFloat64(msgp.AppendString(payload, "v"), 21.5)
	}
	return string(payload)
}

func protobufKeys(message string) config.Decode {
	return config.Decode{Format: "protobuf", Schema: "testdata/station.proto", Message: "weather." + message}
}

// nested encodes a protobuf field that has a length.
func nested(number protowire.Number, content string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), content))
}

func protobufReadings(n int) string {
	v := string(protowire.AppendFixed64(protowire.AppendTag(nil, 2, protowire.Fixed64Type), math.Float64bits(21.5)))
	var payload strings.Builder
	for i := range n {
		payload.WriteString(nested(1, nested(1, readingID(i))+v))
	}
	return payload.String()
}
