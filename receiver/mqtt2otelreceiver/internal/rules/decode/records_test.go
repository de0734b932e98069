package decode

import (
	"testing"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

func TestSenML(t *testing.T) {
	assertReads(t, as("senml"), map[string]string{
		// From section 5.1.6 of RFC 8428: a base name holds until the next.
		`[{"bn":"2001:db8::2/","bt":1.320078429e+09,"n":"temperature","u":"Cel","v":25.2},{"n":"humidity","u":"%RH","v":30},
		  {"bn":"2001:db8::1/","n":"temperature","u":"Cel","v":12.3}]`: `[` +
			`{"name":"2001:db8::2/temperature","unit":"Cel","value":25.2,"sum":null,"timestamp":1320078429},` +
			`{"name":"2001:db8::2/humidity","unit":"%RH","value":30,"sum":null,"timestamp":1320078429},` +
			`{"name":"2001:db8::1/temperature","unit":"Cel","value":12.3,"sum":null,"timestamp":1320078429}]`,
		`[{"bn":"a:","bv":10,"bver":5},{"n":"open","vb":false},{"n":"label","vs":"5"},{"n":"nfc","vd":"aGkgCg"},{"vd":"+/8="}]`: `[` +
			`{"name":"a:open","unit":null,"value":false,"sum":null,"timestamp":1773480400},` +
			`{"name":"a:label","unit":null,"value":"5","sum":null,"timestamp":1773480400},` +
			`{"name":"a:nfc","unit":null,"value":h'6869200a',"sum":null,"timestamp":1773480400},` +
			`{"name":"a:","unit":null,"value":h'fbff',"sum":null,"timestamp":1773480400}]`,
		// A base field counts for its own record, wherever it stands.
		`[{"n":"e","s":2.5,"t":-0.25,"bs":9000,"bu":"J","bt":-60,"ut":9,"x":[]}]`: `[{"name":"e","unit":"J","value":null,"sum":9002.5,"timestamp":1773480339.75}]`,
		`[{"n":"n","bv":9007199254740992,"v":1,"t":268435456}]`:                   `[{"name":"n","unit":null,"value":9007199254740993,"sum":null,"timestamp":268435456}]`,
		`[{"n":"t","bv":20,"v":nan}]`:                                             `[{"name":"t","unit":null,"value":null,"sum":null,"timestamp":1773480400}]`,
		"[]":                                                                      "[]",
	})
	assertRefuses(t, as("senml"), map[string]string{
		`{"e":[]}`: "not a list of records", `[{},1]`: "record 2: it is a number", `[{"v":"21.5"}]`: "v is text, and not a number",
		`[{"vd":"!"}]`: "vd is not base64", `[{"bver":11}]`: "version", `[{"v":1,"scale_":10}]`: "must be understood",
		`[{"v":1`: "cut short",
	})
	assertReads(t, as("senml_cbor"), hexKeys(map[string]string{
		"82 a4 216161 22fb41da6d4a74100000 006174 02c48220 18d7  a2 006172 0842ff00": `[` +
			`{"name":"at","unit":null,"value":21.5,"sum":null,"timestamp":1773480400.25},` +
			`{"name":"ar","unit":null,"value":h'ff00',"sum":null,"timestamp":1773480400.25}]`,
	}))
}

func TestCSVPreambles(t *testing.T) {
	const row = `[{"a":"1","b":"2"}]`
	assertReads(t, as("csv"), map[string]string{
		"sep=;\r\na;b\r\n1;2\r\n": row, "\ufeff\"sep=|\"\ra|b\r1|2": row, "SEP=\t\na\tb\n1\t2": row,
		"a,b\r1,\"x\ry\"\r": `[{"a":"1","b":"x\ry"}]`,
	})
	assertReads(t, config.Decode{Format: "csv", Delimiter: "|"}, map[string]string{"sep=;\na|b\n1|2": row})
	skipping := config.Decode{Format: "csv", SkipLines: 2}
	assertReads(t, skipping, map[string]string{
		"Logger \"7\r\n\r\na,b\r\n1,2": row, "x\ry\ra,b\r1,2": row, "sep=;\ntitle\na;b\n1;2": row, "x\ny\nsep=;\na;b\n1;2": row,
	})
	assertRefuses(t, skipping, map[string]string{"title": "decode.skip_lines", "x\ny\na,b\n1": "line 4: 1 cells"})
}

// FuzzRecords takes the formats whose documents have a shape of our making.
func FuzzRecords(f *testing.F) {
	var decoders []*Decoder
	for _, name := range []string{"senml", "senml_cbor", "line_protocol", "csv", "xml", "dissect"} {
		cfg := samples[name].keys
		cfg.Format = name
		decoders = append(decoders, decoderFor(f, cfg))
		f.Add(samples[name].payload(2))
	}
	f.Add(`[{"bn":"a","bt":1e9,"bv":1,"bs":2,"bver":10,"vd":"AA","vb":true,"vs":"","s":1,"t":-1}]`)
	f.Add("sep=;\ra;b\r1;\"2\"")
	f.Fuzz(func(t *testing.T, payload string) {
		for _, d := range decoders {
			if v, err := d.Decode(payload); err == nil {
				// A level of XML may be both a list and a map.
				requireSound(t, v, 2*testDepth+1)
			}
		}
	})
}
