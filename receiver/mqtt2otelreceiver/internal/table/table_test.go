package table

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const assets = "site,device_id,line\nKöln,007,2\n\"Lyon\",kiln,\n"

func rowsOf(t *testing.T, content string, keys ...string) (rows []string) {
	t.Helper()
	table, err := Parse(strings.NewReader(content), "device_id")
	require.NoError(t, err)
	require.Equal(t, len(keys), table.Len())
	for _, key := range keys {
		row, found := table.Find(key)
		require.True(t, found, key)
		rows = append(rows, row.Raw())
	}
	return rows
}

func TestEveryWayOfSavingGivesTheSameRows(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(assets, ",", "\t"))
		require.NoError(t, err)
		return text
	}
	for name, content := range map[string]string{
		"plain":             assets,
		"byte order mark":   "\ufeff" + assets,
		"UTF-16 LE":         utf16(unicode.LittleEndian),
		"UTF-16 BE":         utf16(unicode.BigEndian),
		"CRLF":              strings.ReplaceAll(assets, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(assets, "\n", "\r"),
		"semicolons":        "sep=;\n" + strings.ReplaceAll(assets, ",", ";"),
		"a title":           "Assets by device_id, \"2026\n,,\n\n" + assets,
		"empty rows":        "\n" + strings.ReplaceAll(assets, "\n", "\n,,\n \n\n"),
		"empty columns":     strings.ReplaceAll(assets, "\n", ",,\n"),
		"another case":      strings.Replace(assets, "device_id", "Device_ID", 1),
		"spaces":            strings.ReplaceAll(assets, ",", ", \u00a0"),
		"invisible marks":   "\ufeff\ufeff" + strings.Replace(assets, "007", "007\u200b", 1),
		"a text formula":    strings.Replace(assets, "007", `="007"`, 1),
		"a quoted formula":  strings.Replace(assets, "007", `"=""007"""`, 1),
		"CR, and LF inside": "\"Assets\n2026\"\r" + strings.ReplaceAll(assets, "\n", "\r"),
		"a short last line": strings.TrimSuffix(assets, ",\n"),
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, []string{`{"site":"Köln","line":"2"}`, `{"site":"Lyon"}`}, rowsOf(t, content, "007", "kiln"))
		})
	}
}

func TestCellsKeepTheirQuotesAndSeparators(t *testing.T) {
	rows := rowsOf(t, "device_id;part\na;pipe 3\" dia\nb;\"a;b, c\"\n", "a", "b")
	assert.Equal(t, []string{`{"part":"pipe 3\" dia"}`, `{"part":"a;b, c"}`}, rows)
}

func TestFaultsNameTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		"":                                    `line 1: no line has the column "device_id"`,
		"PK\x03\x04\x14\x00":                  "line 1: the text is not UTF-8",
		"id,site\na,b":                        `line 1: no line has the column "device_id"`,
		"title\n\n" + assets + "\nBonn,007,3": `line 7: the key "007" is also in line 4`,
		assets + "K\xf6ln,x,3":                "line 4: the text is not UTF-8",
		assets + "Bonn,,3":                    `line 4: the row has nothing in the column "device_id"`,
		assets + "Bonn,x,3,5":                 "line 4: cell 4 has no column",
		assets + "Bonn;x;3":                   "line 4: the row does not use the separator",
		assets + "Bonn;x;3,5":                 "line 4: the row does not use the separator",
		"device_id\n" + assets:                "line 2: cell 2 has no column",
		"device_id\ndevice_id;site\na;b":      "line 2: the row does not use the separator",
		assets + "\"Bonn,x,3\nUlm,y,4\n":      "line 4: a cell starts with a double quote",
		"title\ndevice_id,site,site\na,b,c":   `line 2: two columns are named "site"`,
		"device_id,site,DEVICE_ID\na,b,c":     `line 1: two columns are named "DEVICE_ID"`,
	} {
		_, err := Parse(strings.NewReader(content), "device_id")
		assert.ErrorContains(t, err, want)
	}
}

func manyRows(count int) string {
	var content strings.Builder
	content.WriteString("site,device_id,line,model\n")
	for i := range count {
		fmt.Fprintf(&content, "site-%d,meter-%d,line-%d,%d\" pipe\n", i%400, i, i%12, i%30)
	}
	return content.String()
}

func TestEveryRowOfALongTableIsFound(t *testing.T) {
	const count = 20_000
	table, err := Parse(strings.NewReader(manyRows(count)), "device_id")
	require.NoError(t, err)
	for i := range count {
		row, _ := table.Find(fmt.Sprint("meter-", i))
		require.JSONEq(t, fmt.Sprintf(`{"site":"site-%d","line":"line-%d","model":"%d\" pipe"}`, i%400, i%12, i%30), row.Raw())
		_, found := table.Find(fmt.Sprint("other-", i))
		require.False(t, found)
	}
}

func TestAReadThatFailsGivesNoTable(t *testing.T) {
	for _, start := range []string{assets, manyRows(20_000)} {
		_, err := Parse(io.MultiReader(strings.NewReader(start), iotest.ErrReader(io.ErrUnexpectedEOF)), "device_id")
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	}
}

func BenchmarkHalfAMillionRows(b *testing.B) {
	content := strings.ReplaceAll(manyRows(500_000), `"`, "")
	b.ReportAllocs()
	for b.Loop() {
		_, err := Parse(strings.NewReader(content), "device_id")
		require.NoError(b, err)
	}
}
