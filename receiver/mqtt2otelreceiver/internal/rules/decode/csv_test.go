package decode

import (
	"testing"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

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
	const key = "set decode.skip_lines"
	assertRefuses(t, as("csv"), map[string]string{
		"Report,,\n,,\nprobe,t,note\nnorth,4.5,a": key,
		"Report,\nt,50\n2,3":                      key,
		"Report\nt\n2":                            key,
		"Site,North,\nprobe,note,t\nnorth,a,4.5":  key,
		"Station north,March\nt,p\n2,3":           key,
		"Exported,2026-03-14\nprobe,t\nnorth,4.5": key,
	})
	assertReads(t, as("csv"), map[string]string{",t\n0,4.5": `[{"t":"4.5"}]`})
}

func TestCSVWithARowOfUnitsNamesTheKeys(t *testing.T) {
	const toa5 = `"TOA5","Mast","CR1000"
"TIMESTAMP","RECORD","AirT"
"TS","RN","Deg C"
"","","Avg"
"2026-03-14 09:26:00",7,4.5`
	const keys = "set decode.skip_lines to 2, and name the columns in decode.columns"
	assertRefuses(t, as("csv"), map[string]string{
		"time,t,p\ns,°C,hPa\n1,2,3":        keys,
		"probe,t\n,°C\nnorth,4.5":          keys,
		"probe,note,h\n-,text,%\nn,ok,4.5": keys,
		"probe,t\nname,[°C]\nnorth,4.5":    keys,
		"time,e\ns,Wh\nnow,\"1,234.5\"":    keys,
		toa5:                               "set decode.skip_lines to 4",
	})
	assertRefuses(t, config.Decode{Format: "csv", SkipLines: 1}, map[string]string{toa5: "set decode.skip_lines to 4"})
	assertReads(t, config.Decode{Format: "csv", SkipLines: 4, Columns: []config.Text{"time", "", "t"}}, map[string]string{
		toa5: `[{"time":"2026-03-14 09:26:00","t":"4.5"}]`,
	})
}

func TestCSVWhoseFirstRowHasNoNumber(t *testing.T) {
	assertReads(t, as("csv"), map[string]string{
		"probe,t\nnorth,ERR\nsouth,5":   `[{"probe":"north","t":"ERR"},{"probe":"south","t":"5"}]`,
		"t,h\nNaN,--\n4,5":              `[{"t":"NaN","h":"--"},{"t":"4","h":"5"}]`,
		"t,h\nn/a,#N/A\n4,5":            `[{"t":"n/a","h":"#N/A"},{"t":"4","h":"5"}]`,
		"fan\noff\n1200":                `[{"fan":"off"},{"fan":"1200"}]`,
		"key,value\nname,pump\nrpm,900": `[{"key":"name","value":"pump"},{"key":"rpm","value":"900"}]`,
		"d,a,b\n1-Mar-26,OL,OL\nx,1,2":  `[{"d":"1-Mar-26","a":"OL","b":"OL"},{"d":"x","a":"1","b":"2"}]`,
		"at,a,b\n9:00,LO,LO\n9:01,1,2":  `[{"at":"9:00","a":"LO","b":"LO"},{"at":"9:01","a":"1","b":"2"}]`,
	})
}

func TestCSVWithADelimiterAtTheEndOfALine(t *testing.T) {
	const want = `[{"t":"2","p":"3"}]`
	assertReads(t, as("csv"), map[string]string{"t,p\n2,3,": want, "t,p,\n2,3": want, "t,p,,\n2,3,,": want})
	assertRefuses(t, as("csv"), map[string]string{"t,p,\n2": "1 cells for the 2 columns"})
}
