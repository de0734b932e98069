package decode

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// hostile is a payload that must be refused for a cause.
type hostile struct {
	name           string
	cfg            config.Decode
	payload, cause string
}

// filled repeats a unit until the payload is almost as large as limits.payload_size allows.
func filled(start, unit, end string) string {
	return start + strings.Repeat(unit, (testSize-16-len(start)-len(end))/len(unit)) + end
}

func hostilePayloads(tb testing.TB) []hostile {
	tb.Helper()
	const cut, deep, large, costly = "cut short", "limits.payload_depth", "too large", "too much work"
	log, station := protobufKeys("Log"), protobufKeys("Station")
	nestedLogs := ""
	for range 5000 {
		nestedLogs = nested(3, nestedLogs)
	}
	all := []hostile{
		{"json/cut", as("json"), filled("[", "1,", ""), cut},
		{"json/deep", as("json"), filled("", "[", ""), deep},
		{"json/deep_after_nan", as("json"), filled("[nan,", "[", ""), deep},
		{"json/fault_at_end", as("json"), filled("[", "1,", "x]"), `unexpected "x"`},
		{"json5/cut", as("json5"), filled("['", "\x01", ""), cut},
		{"json5/deep_in_comment", as("json5"), filled("/** /", "[", ""), "unexpected"},
		{"json5/deep_after_comment", as("json5"), filled("/** /'*/", "[", ""), deep},
		{"json5/open_comments", as("json5"), filled("[1", "/* ", ""), "unexpected"},
		{"json_lines/cut", as("json_lines"), filled("", "{}\n", `{"a"`), cut},
		{"json_lines/deep", as("json_lines"), filled("", "1\n", strings.Repeat("[", 100)), deep},
		{"line_protocol/cut", as("line_protocol"), filled("", "a b=1\n", `a b="`), cut},
		{"line_protocol/slow_numbers", as("line_protocol"), filled("", "a b=5e-324\n", ""), costly},
		{"senml/cut", as("senml"), filled("[", `{"v":1},`, ""), cut},
		{"senml/deep", as("senml"), filled(`[{"x":`, "[", ""), deep},
		{"senml/fault_at_end", as("senml"), filled("[", `{"v":1},`, "1]"), "not a map"},
		{"senml/long_base_name", as("senml"), filled(`[{"bn":"`+strings.Repeat("a", 1<<20)+`"}`, `,{"n":"b"}`, "]"), large},
		{"senml_cbor/cut", as("senml_cbor"), filled("\x9f", "\xa1\x02\x01", ""), cut},
		{"senml_cbor/deep", as("senml_cbor"), filled("\x81\xa1\x02", "\x81", "\x00"), deep},
		{"cbor/cut", as("cbor"), filled("\x9f", "\xf6", ""), cut},
		{"cbor/false_list", as("cbor"), fromHex("9b 00000000ffffffff 00"), cut},
		{"cbor/false_map", as("cbor"), fromHex("ba 7fffffff 0000"), cut},
		{"cbor/false_text", as("cbor"), fromHex("7b 7fffffffffffffff 61"), cut},
		{"cbor/deep", as("cbor"), filled("", "\x81", "\x00"), deep},
		{"cbor/deep_tags", as("cbor"), filled("", "\xc6", "\x00"), deep},
		{"cbor/deep_at_end", as("cbor"), filled("\x9f", "\xf6", strings.Repeat("\x81", testDepth)+"\x00\xff"), deep},
		{"cbor/long_bignum", as("cbor"), "\xc2\x5a\x00\x10\x00\x00" + strings.Repeat("\xff", 1<<20), "bignum"},
		{"cbor/slow_numbers", as("cbor"), filled("\x9f", fromHex("c4 82 390143 05"), "\xff"), costly},
		{"cbor/long_fraction", as("cbor"), filled("\xc4\x9f", "\x01", "\xff"), "decimal fraction"},
		{"msgpack/cut", as("msgpack"), filled("\xdd\x00\x20\x00\x00", "\xc0", ""), cut},
		{"msgpack/false_map", as("msgpack"), fromHex("df ffffffff 0000"), cut},
		{"msgpack/false_bytes", as("msgpack"), fromHex("c6 ffffffff 00"), cut},
		{"msgpack/false_extension", as("msgpack"), fromHex("c9 ffffffff 01 00"), cut},
		{"msgpack/cut_times", as("msgpack"), filled("\xdd\x00\x20\x00\x00", fromHex("d6ff69b529d0"), ""), cut},
		{"msgpack/deep", as("msgpack"), filled("", "\x91", "\x00"), deep},
		{"protobuf/cut", log, filled("", "\x0a\x00", "\x0a\x05"), cut},
		{"protobuf/cut_inside", log, filled("", "\x0a\x00", "\x0a\x01\x11"), cut},
		{"protobuf/cut_packed", log, nested(2, filled("", "\x66\x66\xaa\x41", "\x66")), cut},
		{"protobuf/false_length", log, fromHex("0a ffffffffffffffff7f 00"), cut},
		{"protobuf/deep", log, nestedLogs, deep},
		{"protobuf/deep_unknown_groups", log, filled("", "\x7b", ""), deep},
		{"protobuf/zeros_that_grow", protobufKeys("Network"), filled("", "\x0a\x00", ""), large},
		{"protobuf/cut_in_parts", station, filled("", "\x0a\x02\x18\x01", "\x0a\x01\x18"), cut},
		{"xml/deep", as("xml"), filled("", "<a>", ""), deep},
		{"regex/many_threads", config.Decode{Format: "regex", Pattern: `(?P<v>[ab]{1000})c`}, filled("", "a", ""), costly},
		{"zstd/window", compressedJSON("zstd"), fromHex("28b52ffd 00 f8 510000 7b2274223a32312e357d"), large},
		{"zstd/false_size", compressedJSON("zstd"), fromHex("28b52ffd e0 0000000000010000 510000 7b2274223a32312e357d"), large},
	}
	zeros := strings.Repeat("\x00", 2*testSize)
	for name := range compressions {
		bomb := compress(tb, name, zeros)
		if name == "gzip" || name == "zstd" {
			// These streams may be joined, here to some gigabytes.
			bomb = filled("", bomb, "")
		}
		all = append(all, hostile{name + "/bomb", compressedJSON(name), bomb, "limits.payload_size"})
	}
	return all
}

func TestHostilePayloadsAreRefusedInLittleMemory(t *testing.T) {
	for _, test := range hostilePayloads(t) {
		t.Run(test.name, func(t *testing.T) {
			require.LessOrEqual(t, len(test.payload), testSize)
			d := decoderFor(t, test.cfg)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := d.Decode(test.payload)
			runtime.ReadMemStats(&after)
			require.ErrorContains(t, err, test.cause)
			assert.Less(t, len(err.Error()), 300)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<20))
		})
	}
}

// BenchmarkHostile measures how long a refusal takes.
func BenchmarkHostile(b *testing.B) {
	for _, test := range hostilePayloads(b) {
		b.Run(test.name, func(b *testing.B) {
			require.ErrorContains(b, runPayload(b, decoderFor(b, test.cfg), test.payload), test.cause)
		})
	}
}

// These shapes take quadratic time in a parser that looks back at what it has read.
func TestWidePayloadsAreReadWithinTheBudget(t *testing.T) {
	for name, test := range map[string]struct {
		format, payload string
		members         int
	}{
		"attributes":     {"xml", joined("<t", ` a%d="1"`, "", ">x</t>")(150_000), 150_000 + 1},
		"distinct names": {"xml", joined("<t>", "<a%d/>", "", "</t>")(100_000), 100_000},
		"columns":        {"csv", joined("", "a%d", ",", "\n")(100_000) + joined("", "%d", ",", "")(100_000), 100_000},
		"keys":           {"json5", joined("[{", "a%d:1", ",", "}]")(150_000), 150_000},
	} {
		data, err := decoderFor(t, as(test.format)).Decode(test.payload)
		require.NoError(t, err, name)
		require.Equal(t, 1, data.Count(), name)
		for _, only := range data.Members() {
			assert.Equal(t, test.members, only.Count(), name)
		}
	}
}
