package worker

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"google.golang.org/protobuf/encoding/protowire"
)

const plugSchema = `syntax = "proto3";
message Plug { string Time = 1; Energy ENERGY = 2; Chip ESP32 = 3; }
message Chip { double Temperature = 1; }
message Energy {
  double Total = 1; double Yesterday = 2; double Today = 3; double Power = 4; double ApparentPower = 5;
  double ReactivePower = 6; double Factor = 7; double Voltage = 8; double Current = 9;
}`

const plugLine = "plug Total=12.345,Yesterday=0.512,Today=0.211,Power=45i,ApparentPower=52i,ReactivePower=26i," +
	"Factor=0.87,Voltage=229i,Current=0.227,Temperature=37.4 1773479224000000000"

func plugAsProtobuf() string {
	doubles := func(numbers ...float64) (message []byte) {
		for i, n := range numbers {
			message = protowire.AppendFixed64(protowire.AppendTag(message, protowire.Number(i+1), protowire.Fixed64Type), math.Float64bits(n))
		}
		return message
	}
	var plug []byte
	for i, field := range [][]byte{[]byte("2026-03-14T09:07:04"), doubles(12.345, 0.512, 0.211, 45, 52, 26, 0.87, 229, 0.227), doubles(37.4)} {
		plug = protowire.AppendBytes(protowire.AppendTag(plug, protowire.Number(i+1), protowire.BytesType), field)
	}
	return string(plug)
}

// BenchmarkFormat measures the message of BenchmarkMessage in other formats, as a multiple of its cost in JSON.
// Both take short turns and the median counts, so the ratio holds on a busy machine.
func BenchmarkFormat(b *testing.B) {
	var plug map[string]any
	require.NoError(b, json.Unmarshal([]byte(plugPayload), &plug))
	asCBOR, err := cbor.Marshal(plug)
	require.NoError(b, err)
	asMessagePack, err := msgp.AppendIntf(nil, plug)
	require.NoError(b, err)
	schema := filepath.Join(b.TempDir(), "plug.proto")
	require.NoError(b, os.WriteFile(schema, []byte(plugSchema), 0o600))

	items := explicitItems("")
	fields := strings.NewReplacer(`["ENERGY"]`, `[0]["fields"]`, `["ESP32"]`, `[0]["fields"]`).Replace(items)
	for _, test := range []struct{ format, keys, items, payload string }{
		{"cbor", "", items, string(asCBOR)},
		{"msgpack", "", items, string(asMessagePack)},
		{"protobuf", fmt.Sprintf(", schema: %q, message: Plug", schema), items, plugAsProtobuf()},
		{"line_protocol", "", fields, plugLine},
	} {
		b.Run(test.format, func(b *testing.B) {
			baseline, want := plugTurn(b, "json", items, plugPayload)
			turn, got := plugTurn(b, test.format+test.keys, test.items, test.payload)
			require.Equal(b, want, got)
			var ratios []float64
			for b.Loop() {
				ratios = append(ratios, float64(turn())/float64(baseline()))
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "x_json")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// plugTurn returns a function that times one batch of messages, and the points of one message.
func plugTurn(b *testing.B, format, items, payload string) (func() time.Duration, lines) {
	b.Helper()
	h := start(b, fmt.Sprintf(`metrics: [{name: tele, topics: ["tele/{device}/SENSOR"], decode: {format: %s}, items: [%s]}]`, format, items))
	messages := plugMessages(100, payload)
	return func() time.Duration {
		begin := time.Now()
		for i := range messages {
			h.Process(&messages[i])
		}
		h.Flush()
		return time.Since(begin)
	}, h.send("tele/a/SENSOR", payload)
}
