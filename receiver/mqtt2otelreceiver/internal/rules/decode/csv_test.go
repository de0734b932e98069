package decode

import "testing"

func TestCSVWithAQuoteInsideACell(t *testing.T) {
	const want = `[{"part":"pipe 3\" dia","n":"1"},{"part":"a, b","n":"2"}]`
	assertReads(t, as("csv"), map[string]string{
		"part,n\npipe 3\" dia,1\n\n\"a, b\",2": want,
		"part,n\rpipe 3\" dia,1\r\"a, b\",2":   want,
		"size \",n\r1,2":                       `[{"size \"":"1","n":"2"}]`,
	})
	assertRefuses(t, as("csv"), map[string]string{"a,b\n1,\"cut\n2,3": "line 2: a cell in quotes is not closed"})
}

func TestCSVWithNumbersInTheHeader(t *testing.T) {
	assertReads(t, as("csv"), map[string]string{
		"name,50,Inf\na,1,2":     `[{"name":"a","50":"1","Inf":"2"}]`,
		"Inf,NaN\n1,2":           `[{"Inf":"1","NaN":"2"}]`,
		"time,2.5\n1773480400,7": `[{"time":"1773480400","2.5":"7"}]`,
	})
	const hint = "set decode.columns"
	assertRefuses(t, as("csv"), map[string]string{
		"north,4": hint, "1,2\n3,4": hint, "north,4.5\nsouth,6": hint, "2026-03-14T09:26:40Z,4\n2026-03-14T09:26:41Z,6": hint,
	})
}

func TestCSVWithAnotherDelimiterNamesTheKey(t *testing.T) {
	const key = "decode.delimiter"
	assertRefuses(t, as("csv"), map[string]string{
		"a;b\n1;2": key, "a\tb\n1\t2": key, "\"a\";\"b\"\n1;2": key, "\"a\"\t\"b\"\n1\t2": key, "a;\"b\"\n1;2": key,
		"a;b\n1,5;2,5": key, "level, m;volume\n4,5;12": key, "1,5;2,5": key, "a\t\"b\"\n1\t2": key,
	})
}

func TestCSVWithATitleNamesTheKey(t *testing.T) {
	assertRefuses(t, as("csv"), map[string]string{"Report,,\n,,\nprobe,t,note\nnorth,4.5,a": "set decode.skip_lines"})
	assertReads(t, as("csv"), map[string]string{",t\n0,4.5": `[{"t":"4.5"}]`})
}
