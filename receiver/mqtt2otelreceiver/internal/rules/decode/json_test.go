package decode

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func TestJSONTakesWordsForNumbersThatAreNone(t *testing.T) {
	assertReads(t, as("json"), map[string]string{
		`[nan, -NaN, +INF, -inf, Infinity, -infinity, "nan", 1.50, {"inf":nan}]`: `[null,null,null,null,null,null,"nan",1.50,{"inf":null}]`,
		"nan": "null",
	})
}

var json5Forms = map[string]string{
	// From the stringify of JavaScript's json5.
	"{\n a: 'it\\'s \"x\"\\0\\v\\u2028',\n ü: [\n  NaN,\n  -Infinity,\n ],\n 'b-c': 1e+21,\n}": `{"a":"it's \"x\"\u0000\u000b\u2028","ü":[null,null],"b-c":1e+21}`,
	// From Python's repr.
	`{'on': True, 'off': False, 'dew': None, 't': nan, 's': 'a\x00\xb0', 1: -inf}`: `{"on":true,"off":false,"dew":null,"t":null,"s":"a\u0000°","1":null}`,

	"[0xFF, -0x10, .5, 5., +1, 1.e2, 007, -00.50, 09]":     "[255,-16,0.5,5,1,1e2,7,-0.50,9]",
	"['a\\\nb', 'a\\\r\nb', '\\q', 'C:\\2026', 'a\tb\nc']": `["ab","ab","q","C:\\2026","a\tb\nc"]`,
	"/** / ] **/ {$a_1 /**/ : 1, \\u0062: '//' // }\r}":    `{"$a_1":1,"b":"//"}`,
	"\u00a0[\v1,\u2028]": "[1]",
}

func TestJSON5(t *testing.T) {
	assertReads(t, as("json5"), json5Forms)
	assertRefuses(t, as("json5"), map[string]string{
		"[,]": `unexpected "," at byte 2`, "[1,,]": "unexpected", "{a:1\nb:2}": "in line 2", "[1] /* open": "unexpected",
		"[1.2.3]": `unexpected "1.2.3"`, "[0x]": "unexpected", `['\xZZ']`: "unexpected", "{a:'b": "cut short", "[on]": `"on"`,
	})
}

func TestJSONLines(t *testing.T) {
	assertReads(t, as("json_lines"), map[string]string{
		`{"a":1}`: `[{"a":1}]`, "[1,2]\r\n\r\n[3]": "[[1,2],[3]]", `{"a":1}{"a":nan} 2 "x"`: `[{"a":1},{"a":null},2,"x"]`,
		"{\n \"a\": 1\n}\n{\n}": `[{"a":1},{}]`, "\x1e1\n\x1e2\n": "[1,2]", "{}\x00\ufeff{}": "[{},{}]",
	})
	assertRefuses(t, as("json_lines"), map[string]string{"{}\n{\"a\":": "cut short", "{}\n{a:1}": "in line 2", "{},{}": `unexpected ","`})
}

func TestWhatIsNotJSONGetsAHintThatFits(t *testing.T) {
	hints := map[string]string{
		`{"a":1}{"a":2}`:             "json_lines",
		`{'a':None}`:                 "json5",
		`{"a":010}`:                  "json5",
		`{"a":1,,"b":2}`:             `unexpected "," at byte 8`,
		`21.5,"b":2}`:                "the start of the document is missing",
		"{\x00\"\x00a\x00":           "decode.charset: utf-16le",
		fromHex("a16174fa41aa6666"):  "binary decode.format",
		fromHex("81a174ca41aa6666"):  "binary decode.format",
		fromHex("0a0261311005"):      "binary decode.format",
		`{"a":1,"b{"a":1,"b":2}`:     "unexpected",
		"{\"unit\":\"\xc2\x00\x00\n": "cut short",
	}
	const whole = `{"unit":"°C €\u00b0\n","on":true,"v":[-1.5e3,null]}`
	for end := 1; end < len(whole); end++ {
		hints[whole[:end]] = fmt.Sprintf("cut short, after %d bytes", end)
		assert.False(t, NeedsCharset(whole[:end]), "%q", whole[:end])
	}
	assertRefuses(t, as("json"), hints)
}

func TestLateFaultCostsNoMoreThanACutPayload(t *testing.T) {
	cost := func(payload string) int {
		p := decoderFor(t, as("json")).open(payload)
		_, err := documents(p)
		require.Error(t, err)
		return p.Budget.Spent()
	}
	assert.LessOrEqual(t, cost(filled("[", "1,", "x]")), cost(filled("[", "1,", "1,")))
	_, err := decoderFor(t, as("json")).Decode(filled("['a',", "1,", "1]"))
	assert.ErrorContains(t, err, "json5", "an early fault in a long payload keeps its hint")
}

func TestNeedsCharset(t *testing.T) {
	for payload, want := range map[string]bool{
		"{\"unit\":\"\xb0C\"}": true, "caf\xe9": true, "21 \xb0C\r\n\x00": true,
		`{"unit":"°C"}`: false, "\x08\x96\x01": false, "<?xml version=\"1.0\" encoding=\"latin1\"?><a>\xe9</a>": false,
	} {
		assert.Equal(t, want, NeedsCharset(payload), "%q", payload)
	}
}

// FuzzJSON holds all relatives of JSON to package json, and the limit of depth to the real depth.
func FuzzJSON(f *testing.F) {
	for seed := range json5Forms {
		f.Add(seed)
	}
	for _, seed := range []string{`[[[[[[[[1]]]]]]]]`, `[[[[[[[[[1]]]]]]]]]`, `["\"[[[[[[[[[", "\\", {"a":-1.5e+3}]`, "{}\n[nan]"} {
		f.Add(seed)
	}
	strict, lenient, lines := decoderFor(f, as("json")), decoderFor(f, as("json5")), decoderFor(f, as("json_lines"))
	f.Fuzz(func(t *testing.T, text string) {
		for d, maxDepth := range map[*Decoder]int{strict: testDepth, lenient: testDepth, lines: testDepth + 1} {
			if v, err := d.Decode(text); err == nil {
				requireSound(t, v, maxDepth)
			}
		}
		if !utf8.ValidString(text) || !json.Valid([]byte(text)) {
			return
		}
		want := value.FromJSON(strings.TrimSpace(text))
		// A comment keeps json5 from reading the text in place.
		rewritten, err := lenient.Decode("/**/" + text)
		if depthOf(want) > testDepth {
			require.ErrorIs(t, err, value.ErrTooDeep)
			return
		}
		require.NoError(t, err)
		require.Equal(t, spell(want), spell(rewritten))
	})
}
