package decode

import (
	"errors"
	"strconv"
	"testing"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var influxLines = map[string]string{
	// From InfluxData's client for JavaScript.
	`air\ quality\,x,p=C:\tmp,room\ \==a\,b\ c m="say \"hi\"\\` + "\n" + `now",n=-5i,ok=T,s=1e-7,t=1e+21,u=7u 1773480400000000001`: `[{` +
		`"measurement":"air quality,x","tags":{"p":"C:\\tmp","room =":"a,b c"},` +
		`"fields":{"m":"say \"hi\"\\\nnow","n":-5,"ok":true,"s":0.0000001,"t":1e+21,"u":7},"timestamp":1773480400000000001}]`,
	"# DML\n\na v=1.\n  b v=FALSE,w=-.5  -1 \n": `[{"measurement":"a","tags":{},"fields":{"v":1},"timestamp":null},` +
		`{"measurement":"b","tags":{},"fields":{"v":false,"w":-0.5},"timestamp":-1}]`,
	"a i=9007199254740993i,u=18446744073709551615u 1773480400": `[{"measurement":"a","tags":{},` +
		`"fields":{"i":9007199254740993,"u":"18446744073709551615"},"timestamp":1773480400}]`,
	`°="a v=007,w=-0.25,s="\t\q"`:          `[{"measurement":"°=\"a","tags":{},"fields":{"v":7,"w":-0.25,"s":"\t\\q"},"timestamp":null}]`,
	"a t=nan,u=-NaN,v=inf,w=-Infinity,x=1": `[{"measurement":"a","tags":{},"fields":{"t":null,"u":null,"v":null,"w":null,"x":1},"timestamp":null}]`,
	"# nothing":                            "[]",
}

func TestLineProtocol(t *testing.T) {
	assertReads(t, as("line_protocol"), influxLines)
	assertRefuses(t, as("line_protocol"), map[string]string{
		"a": "cut short", "a,t=1": "cut short", `a v="cut`: "a closing quote", "a v=1,": "cut short", `a v=1\`: "needs a number",
		"a v=1\nb v=\nc v=1": "line 2 needs a number", "a,t= v=1": "the value of a tag", ",t=1 v=1": "a measurement",
		"a v=1.5i": `found "1.5i"`, "a v=on": `found "on"`, "a v=1,5": `needs "="`, "a v=1e999": "needs a number",
		`a v="x"y`:           "the end of the line",
		"a v=1 1773480400.5": "timestamp", "a v=1 99999999999999999999": "64-bit", "a v=1 1 2": "the end of the line",
		"a v=1 w=2": "timestamp",
		`{"a": 1}`:  "not line protocol",
	})
}

// FuzzLineProtocol shows that whatever InfluxData's decoder reads is read the same.
func FuzzLineProtocol(f *testing.F) {
	for payload := range influxLines {
		f.Add(payload)
	}
	d := decoderFor(f, as("line_protocol"))
	f.Fuzz(func(t *testing.T, payload string) {
		p := d.open(payload)
		got, err := p.Get(nil)
		if err == nil {
			requireSound(t, got, testDepth)
		}
		text, _ := p.Text()
		if want, ok := readWithLibrary(text); ok {
			require.NoError(t, err)
			var parts []value.Value
			for _, line := range got.Members() {
				parts = appendParts(parts, line)
			}
			require.Len(t, parts, len(want))
			for i := range want {
				requireAgrees(t, want[i], parts[i])
			}
		}
	})
}

// appendParts lists a line as readWithLibrary does.
func appendParts(parts []value.Value, line value.Value) []value.Value {
	for _, member := range line.Members() {
		if !member.IsContainer() {
			parts = append(parts, member)
		}
		for key, v := range member.Members() {
			parts = append(parts, value.NewText(key), v)
		}
	}
	return parts
}

// readWithLibrary lists the measurement, each key and value, and the timestamp of each line.
func readWithLibrary(text string) (parts []any, ok bool) {
	for lines := lineprotocol.NewDecoderWithBytes([]byte(text)); lines.Next(); {
		measurement, measurementErr := lines.Measurement()
		parts = append(parts, string(measurement))
		key, tag, tagErr := lines.NextTag()
		for ; key != nil; key, tag, tagErr = lines.NextTag() {
			parts = append(parts, string(key), string(tag))
		}
		key, field, fieldErr := lines.NextField()
		hasFields := key != nil
		for ; key != nil; key, field, fieldErr = lines.NextField() {
			parts = append(parts, string(key), field.Interface())
		}
		digits, timeErr := lines.TimeBytes()
		if parts = append(parts, nil); digits != nil {
			parts[len(parts)-1], timeErr = strconv.ParseInt(string(digits), 10, 64)
		}
		if errors.Join(measurementErr, tagErr, fieldErr, timeErr) != nil || !hasFields {
			return nil, false
		}
	}
	return parts, true
}
