package decode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

func TestFormats(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"a":"ü"}`)
	require.NoError(t, err)
	for _, test := range []struct {
		cfg           config.Decode
		payload, want string
	}{
		{as("json"), "\ufeff {\"a\":1}\r\n\x00", `{"a":1}`},
		{as("json"), utf16, `{"a":"ü"}`},
		{as("json"), "{\"a\":\"\xff\"}", "{\"a\":\"\ufffd\"}"},
		{config.Decode{Format: "json", Charset: "latin1"}, "{\"a\":\"\xfc\"}", `{"a":"ü"}`},
		{as("text"), "\t58.25 \r\n", "58.25"},
		{
			as("json5"), "/* [[[[[[[[[ */ {z: 'it\\'s', b: [+1, .5 , 0x10, NaN, null, 9007199254740993,], // }\n a: {y: true},} // end",
			`{"z":"it's","b":[1,0.5,16,null,null,9007199254740993],"a":{"y":true}}`,
		},
		{
			as("xml"), `<r xmlns:m="u" m:at=" 1 "><!-- c --><m:a>1</m:a><b/><a u="V"> 2 </a><c u="V"/><d><![CDATA[<x>]]>&amp;</d></r>`,
			`{"r":{"@at":"1","a":["1",{"@u":"V","#text":"2"}],"b":"","c":{"@u":"V","#text":""},"d":"<x>&"}}`,
		},
		{as("xml"), "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><r>\xfc</r>", `{"r":"ü"}`},
		{as("xml"), `<?xml version="1.0" encoding="utf-16"?><r>ü</r>`, `{"r":"ü"}`},
		{as("csv"), "\na, b ,\r\n1, \"x,y\",\r\n,,\r\n2,,\r\n", `[{"a":"1","b":"x,y"},{"a":"2","b":""}]`},
		{
			config.Decode{Format: "csv", Delimiter: `\t`, Columns: []config.Text{"a", "b"}},
			"a\tb\n\t2\n1\t",
			`[{"a":"","b":"2"},{"a":"1","b":""}]`,
		},
		{config.Decode{Format: "regex", Pattern: `(?P<t>\d+)C(?: (?P<h>\d+)%)?`}, "now 21C\n", `{"t":"21"}`},
		{config.Decode{Format: "grok", Pattern: `%{WORD:level}: %{NUMBER:t:float}`}, "warn: 2.5", `{"level":"warn","t":2.5}`},
		{config.Decode{Format: "dissect", Pattern: `%{a} [%{b}]`}, "x [y z]", `{"a":"x","b":"y z"}`},
	} {
		got, err := decoderFor(t, test.cfg).Decode(test.payload)
		require.NoError(t, err, test.payload)
		assert.Equal(t, test.want, strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(got.String()), test.payload)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, test := range []struct{ format, payload, want string }{
		{"json", `{"a":1`, "cut short"},
		{"json", "ON", "format: text"},
		{"json", `{a:1}`, "json5"},
		{"json", "<a/>", "format: xml"},
		{"json", strings.Repeat("[", 2<<20), "payload_depth"},
		{"json5", strings.Repeat("{a:", testDepth+1), "payload_depth"},
		{"json5", "{a:}", "not JSON5"},
		{"xml", strings.Repeat("<a>", testDepth+1), "payload_depth"},
		{"xml", "<a/><b/>", "more than one root"},
		{"xml", "21.5", "outside the root"},
		{"xml", "<a><b></a>", "closed by"},
		{"csv", "a;b\n1;2", "decode.delimiter"},
		{"csv", "Title\na,b\n1,2", `line 1: "Title" looks like a title`},
		{"csv", "a,b\n1,2\n1,2,3", "line 3: 3 cells for the 2 columns"},
		{"csv", "21.5,40", "decode.columns"},
		{"csv", "a,a\n1,2", "twice"},
		{"csv", strings.Repeat("h", 1<<16) + strings.Repeat("\n1", 1<<10), "more than"},
	} {
		_, err := decoderFor(t, as(test.format)).Decode(test.payload)
		assert.ErrorContains(t, err, test.want, "%s %.40s", test.format, test.payload)
	}
}

func TestXMLExpandsNoEntityAndOpensNoFile(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	require.NoError(t, os.WriteFile(secret, []byte("1"), 0o600))
	d := decoderFor(t, as("xml"))
	for _, definition := range []string{`"1"`, `SYSTEM "file://` + secret + `"`} {
		_, err := d.Decode(`<!DOCTYPE r [<!ENTITY e ` + definition + `>]><r>&e;</r>`)
		assert.ErrorContains(t, err, "invalid character entity &e;")
	}
}
