package decode

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
)

// msgpackForms has each format of the MessagePack specification.
var msgpackForms = hexKeys(map[string]string{
	"00": "0", "7f": "127", "e0": "-32", "c0": "null", "c2": "false", "c3": "true",
	"ccff": "255", "cdffff": "65535", "ceffffffff": "4294967295", "cf0020000000000001": "9007199254740993",
	"d080": "-128", "d18000": "-32768", "d280000000": "-2147483648", "d38000000000000000": "-9223372036854775808",
	"ca41aa6666": "21.3", "ca7f800000": "null", "cb3ff199999999999a": "1.1",
	"a0": `""`, "a2c2b0": `"°"`, "d90161": `"a"`, "da000161": `"a"`, "db0000000161": `"a"`, "a1ff": "\"\ufffd\"",
	"c400": "h''", "c50001ff": "h'ff'", "c600000001ff": "h'ff'",
	"90": "[]", "dc000101": "[1]", "dd0000000101": "[1]", "80": "{}", "de0001ff01": `{"-1":1}`, "df00000001a16101": `{"a":1}`,
	"d401aa": "h'aa'", "d503aabb": "h'aabb'", "d604aabbccdd": "h'aabbccdd'", "c70005": "h''", "c8000107aa": "h'aa'",
	"c90000000107aa": "h'aa'",
	"d6ff69b529d0":   `"2026-03-14T09:26:40Z"`, "d7ff3b9aca0069b529d0": `"2026-03-14T09:26:40.25Z"`,
	"c70cff00000005ffffffffffffffff": `"1969-12-31T23:59:59.000000005Z"`,
})

func TestMessagePackReadsEachFormOfItsSpecification(t *testing.T) {
	assertReads(t, as("msgpack"), msgpackForms)
}

func TestMessagePackFromOtherEncoders(t *testing.T) {
	assertReads(t, as("msgpack"), hexKeys(map[string]string{
		// Python's msgpack, by default and with use_single_float.
		"86a174cb40354ccccccccccda16ed2fffeee90a26f6bc3a3726177c403ff00800792c0cb7ff8000000000000" +
			"a26174d7ff3b9aca0069b529d0": `{"t":21.3,"n":-70000,"ok":true,"raw":h'ff0080',"7":[null,null],"at":"2026-03-14T09:26:40.25Z"}`,
		"83a174ca41aa6666c4026964cfffffffffffffffffa178d5056162": `{"t":21.3,"id":"18446744073709551615","x":h'6162'}`,
		// JavaScript's msgpackr, which writes undefined as an extension of its own.
		"de0007a174cb40354ccccccccccda26174d7ff3b9aca0069b529d0a175d40000a3726177c402ff00a16ecb41f2a05f20000000" +
			"a162d30000000000000005a16d810102": `{"t":21.3,"at":"2026-03-14T09:26:40.25Z","u":h'00',"raw":h'ff00',"n":5000000000,"b":5,"m":{"1":2}}`,
	}))
}

func TestMessagePackRefusals(t *testing.T) {
	assertRefuses(t, as("msgpack"), hexKeys(map[string]string{
		"c1": "not MessagePack", "01 02": "goes on for 1", "81 90 01": "as a key", "d4ff00": "not MessagePack",
		"81 a161": "cut short", "cb 3ff1": "cut short", "c7": "cut short", "d6ff69": "cut short",
		// msgpackr with useRecords.
		"92d4724091a161014002": "goes on",
	}))
}

// FuzzMessagePack compares the reader with the library's own decoder.
func FuzzMessagePack(f *testing.F) {
	for payload := range msgpackForms {
		f.Add(payload)
	}
	d := decoderFor(f, as("msgpack"))
	f.Fuzz(func(t *testing.T, payload string) {
		got, err := d.Decode(payload)
		if err != nil {
			return
		}
		requireSound(t, got, testDepth)
		if want, rest, err := msgp.ReadIntfBytes([]byte(payload)); err == nil {
			require.Empty(t, rest)
			requireAgrees(t, want, got)
		}
	})
}
