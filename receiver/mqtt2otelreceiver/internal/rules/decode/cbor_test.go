package decode

import (
	"math"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// rfc8949 holds examples from appendix A of that RFC, and the decimal fraction of its section 3.4.4.
var rfc8949 = hexKeys(map[string]string{
	"00": "0", "17": "23", "1818": "24", "1a000f4240": "1000000", "20": "-1", "3863": "-100",
	"1bffffffffffffffff": `"18446744073709551615"`, "3bffffffffffffffff": `"-18446744073709551616"`,
	"c249010000000000000000": "1.8446744073709552e+19", "c349010000000000000000": "-1.8446744073709552e+19",
	"f90000": "0", "f97bff": "65504", "f90001": "0.00000005960464477539063", "f9c400": "-4", "fa47c35000": "100000",
	"fb7e37e43c8800759c": "1e+300", "fbc010666666666666": "-4.1", "c48221196ab3": "273.15",
	"f97c00": "null", "fa7fc00000": "null", "fbfff0000000000000": "null",
	"f4": "false", "f5": "true", "f6": "null", "f7": "null", "f0": "null", "f8ff": "null",
	"c074323031332d30332d32315432303a30343a30305a": `"2013-03-21T20:04:00Z"`,
	"c11a514b67b0": "1363896240", "c1fb41d452d9ec200000": "1363896240.5", "d74401020304": "h'01020304'",
	"40": "h''", "60": `""`, "62225c": `"\"\\"`, "64f0908591": `"𐅑"`,
	"80": "[]", "8301820203820405": "[1,[2,3],[4,5]]", "a0": "{}", "a201020304": `{"1":2,"3":4}`,
	"5f42010243030405ff": "h'0102030405'", "7f657374726561646d696e67ff": `"streaming"`,
	"9fff": "[]", "83019f0203ff820405": "[1,[2,3],[4,5]]", "bf6346756ef563416d7421ff": `{"Fun":true,"Amt":-2}`,
})

func TestCBORReadsTheExamplesOfItsRFC(t *testing.T) { assertReads(t, as("cbor"), rfc8949) }

func TestCBORFromOtherEncoders(t *testing.T) {
	assertReads(t, as("cbor"), hexKeys(map[string]string{
		// Python's cbor2, by default and in its canonical form.
		"a66174fb40354ccccccccccd616e3a0001116f626f6bf56372617743ff00800782f6f97e00626174c0781b" +
			"323032362d30332d31345430393a32363a34302e3235303030305a": `{"t":21.3,"n":-70000,"ok":true,"raw":h'ff0080',"7":[null,null],"at":"2026-03-14T09:26:40.250000Z"}`,
		"a56168f93e006173d901028101626174c1fb41da6d4a7410000063626967c249400000000000000000" +
			"636b7768c482221a0012d687": `{"h":1.5,"s":[1],"at":1773480400.25,"big":1.1805916207174113e+21,"kwh":1234.567}`,
		// JavaScript's cbor-x.
		"b900076174fb40354ccccccccccd626174c1fb41da6d4a741000006175f763726177d84042ff00616efb41f2a05f20000000" +
			"61621b0000000000000005616dd90103a10102": `{"t":21.3,"at":1773480400.25,"u":null,"raw":h'ff00',"n":5000000000,"b":5,"m":{"1":2}}`,
	}))
}

func TestCBOREdges(t *testing.T) {
	assertReads(t, as("cbor"), hexKeys(map[string]string{
		"d9d9f7 a1 6174 fa41aa6666":   `{"t":21.3}`,
		"1b 0020000000000001":         "9007199254740993",
		"3b 7fffffffffffffff":         "-9223372036854775808",
		"c5 82 20 03":                 "1.5",
		"c5 82 1b7fffffffffffffff 01": "null",
		"d81e 82 01 04":               "0.25",
		"c2 43 000001":                "1",
		"c4 9f 20 c2 41 0f ff":        "1.5",
		"c4 82 1b7fffffffffffffff 01": "null",
		"a2 426964 01 f5 02":          `{"id":1,"true":2}`,
		"a1 61ff 01":                  "{\"\ufffd\":1}",
		"62 ff41":                     "\"\ufffdA\"",
	}))
}

func TestCBORRefusals(t *testing.T) {
	assertRefuses(t, as("cbor"), hexKeys(map[string]string{
		"01 02": "after its end", "f8 01": "not CBOR", "1f": "not CBOR", "5f 5f ff ff": "not CBOR", "c5 81 01": "bigfloat",
		"18": "cut short", "1c": "not CBOR", "ff": "not CBOR", "5f 6161 ff": "not CBOR", "bf 01 ff": "not CBOR",
		"a1 80 01": "as a key", "c4 81 01": "decimal fraction", "c4 82 01 6161": "decimal fraction", "c4 01": "decimal fraction",
		"c2 01": "bignum", "c2 5881" + strings.Repeat("01", 129): "bignum",
		// cbor2 with string_referencing, and with value_sharing; cbor-x with useRecords.
		"d9010082a16474656d7001a1d8190002":     "refers back",
		"d81c82d81ca1616101d81d01":             "refers back",
		"82d9dfff8319e00081616101d9e0008102":   "refers back",
		"1f8b0800000000000203ab562a5102001997": "decode.compression: gzip",
	}))
}

// FuzzCBOR compares the reader with the library's own decoder.
func FuzzCBOR(f *testing.F) {
	for payload := range rfc8949 {
		f.Add(payload)
	}
	d := decoderFor(f, as("cbor"))
	f.Fuzz(func(t *testing.T, payload string) {
		got, err := d.Decode(payload)
		if err != nil {
			return
		}
		require.NoError(t, cbor.Wellformed([]byte(payload)))
		requireSound(t, got, testDepth)
		var want any
		if cbor.Unmarshal([]byte(payload), &want) == nil {
			requireAgrees(t, want, got)
		}
	})
}

// requireAgrees compares a document with what a library made of the same payload, where both have a form for it.
func requireAgrees(t *testing.T, want any, got value.Value) {
	t.Helper()
	switch want := want.(type) {
	case nil:
		require.Equal(t, value.Null, got.Kind())
	case string:
		require.Equal(t, value.ValidText(want), got.String())
	case []byte:
		require.Equal(t, value.NewBytes(string(want)), got)
	case bool:
		require.Equal(t, value.NewBool(want), got)
	case int64:
		require.Equal(t, value.NewInt(want).String(), got.String())
	case uint64:
		require.Equal(t, value.NewUnsigned(want).String(), got.String())
	case float32:
		requireAgrees(t, float64(want), got)
	case float64:
		if math.IsNaN(want) || math.IsInf(want, 0) {
			require.Equal(t, value.Null, got.Kind())
		} else {
			// A 32-bit float is read as the digits that it was meant as.
			require.True(t, want == got.Float() || float64(float32(got.Float())) == want, "%v is not %v", got, want)
		}
	case []any:
		require.Equal(t, len(want), got.Count())
		for i, member := range want {
			requireAgrees(t, member, got.Get([]value.Step{{IsIndex: true, Index: i}}, value.Exact))
		}
	case map[any]any:
		require.Equal(t, value.Map, got.Kind())
		require.GreaterOrEqual(t, got.Count(), len(want))
	case map[string]any:
		require.Equal(t, value.Map, got.Kind())
		require.GreaterOrEqual(t, got.Count(), len(want))
	}
}
