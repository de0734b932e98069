package worker

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheKeyToSetIsShownWithoutTheMessage(t *testing.T) {
	const csv = `decode: {format: csv}, for_each: data, items: [{name: n, value: "1"}]`
	for _, c := range []struct{ keys, payload, advice string }{
		{csv, "SECRET;b\n1;2", "decode.delimiter"},
		{csv, "\"SECRET\"\t\"b\"\n1\t2", "decode.delimiter"},
		{csv, "SECRET\na,b\n1,2", "decode.skip_lines"},
		{csv, "a,SECRET\ns,°C\n1,2", "decode.columns"},
		{csv, "SECRET,4.5", "decode.columns"},
		{`items: [{name: n}]`, "SECRET", "decode.format: text"},
		{`items: [{name: n}]`, "{SECRET: 1}", "decode.format: json5"},
		{`items: [{name: n}]`, "\x1f\x8bSECRET", "decode.compression: gzip"},
		{`items: [{name: n}]`, `"1,5"`, "decode.decimal_separator"},
		{`items: [{name: n, value: data / 2}]`, `"SECRET"`, "wrap it in Number"},
		{`items: [{name: n, value: Duration(data)}]`, `"2:15"`, `Duration(x, "h")`},
		{`timestamp: {value: data}, items: [{name: n, value: "1"}]`, `"SECRET"`, "timestamp.layout"},
		{`timestamp: {value: data}, items: [{name: n, value: "1"}]`, `"2026-03-14 09:26 SECRET"`, "set location"},
		{`items: [{name: n, value: 'Lookup("l", data)'}]`, `"0102"`, "lookups.l"},
	} {
		h := start(t, "lookups: {l: {0102: 1}}\n"+oneRule(c.keys))
		h.send("d/a", c.payload)
		blocks := slices.Collect(h.Stats()[0].Blocks())
		require.Len(t, blocks, 1, c.payload)
		assert.Contains(t, blocks[0].Why.Reason, c.advice, c.payload)
		assert.NotContains(t, blocks[0].Why.Reason, "SECRET")
	}
}
