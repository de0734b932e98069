package value

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// requireSame checks v against what encoding/json read, and each path to a member in all three ways to follow it.
func requireSame(t *testing.T, want any, v Value, path []Step, documents ...*Document) {
	t.Helper()
	for _, document := range documents {
		require.Equal(t, v, document.Get(path, Exact))
		require.Equal(t, v, document.Root().Get(path, Exact))
	}
	switch want := want.(type) {
	case map[string]any:
		count := 0
		for key, member := range v.DistinctMembers() {
			require.Contains(t, want, key)
			requireSame(t, want[key], member, append(path, Step{Key: key}), documents...)
			count++
		}
		require.Len(t, want, count)
	case []any:
		require.Len(t, want, v.Count())
		index := 0
		for _, member := range v.Members() {
			requireSame(t, want[index], member, append(path, Step{Index: index, IsIndex: true}), documents...)
			index++
		}
	case json.Number:
		if f, _ := strconv.ParseFloat(want.String(), 64); v.Kind() == Double {
			require.Equal(t, math.Float64bits(f), math.Float64bits(v.Float()))
		}
		require.Equal(t, want.String(), v.Digits())
	default:
		require.Equal(t, want, v.ToAny())
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		` {"a": [1, -0, 2.50e-3, true, null, {}], "b\n": "\u00e9\\", "a": []} `, `5e-324`, `1.7976931348623159e308`, `18446744073709551557`,
		``, ` `, `[1,]`, `{"a":1,}`, `{"a"}`, `01`, `1.`, `-`, `1e`, `"\x"`, `"\u12"`, "\"\t\"", `[1}`, `tru`, `1 2`, `{"a":1`, "1\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// The two differ in how much of a broken surrogate pair they replace.
		if !utf8.ValidString(text) || strings.Contains(strings.ToLower(text), `\ud`) || len(text) > 500 {
			t.Skip()
		}
		var parsed, lazy Document
		err := parsed.Parse(text, len(text))
		require.Equal(t, json.Valid([]byte(text)), err == nil)
		if err != nil {
			return
		}
		var want any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&want))
		lazy.Reset(parsed.Root())
		requireSame(t, want, parsed.Root(), nil, &parsed, &lazy)
		require.GreaterOrEqual(t, parsed.Root().Size(), encodedSize(parsed.Root()))
	})
}

func TestParseLimitsDepth(t *testing.T) {
	var d Document
	require.NoError(t, d.Parse(`[{"a":[]},[[1]]]`, 3))
	require.ErrorIs(t, d.Parse(`[{"a":[[]]}]`, 3), ErrTooDeep)
	require.ErrorIs(t, d.Parse(strings.Repeat("[", 1<<24), 64), ErrTooDeep)
	assert.Equal(t, Absent, d.Get(steps("0"), Exact).Kind())
}

func TestALongDocumentIsIndexedOnce(t *testing.T) {
	var d Document
	require.NoError(t, d.Parse(`{"list":[`+strings.Repeat("0,", 50_000)+`7]}`, 2))
	for range 1000 {
		d.Use(d.Root())
		require.Equal(t, "7", d.Get(steps("list", "-1"), Exact).String())
	}
	assert.Less(t, d.Effort, 3*d.Root().Len())
}

// encodedSize returns the bytes that v adds to a log record as its body.
func encodedSize(v Value) int {
	record := plog.NewLogRecord()
	var marshaler plog.ProtoMarshaler
	empty := marshaler.LogRecordSize(record)
	v.CopyTo(record.Body())
	return marshaler.LogRecordSize(record) - empty + 2
}

func TestSizeIsAnUpperBound(t *testing.T) {
	long := `"` + strings.Repeat("é", 1<<21) + `"`
	for name, json := range map[string]string{
		"negative":          `-1`,
		"negative integers": "[" + strings.Repeat("-1,", 1000) + "-1]",
		"in a map":          `{"":-1,"a":-1}`,
		"big integers":      "[" + strings.Repeat("9", 100) + ",-9223372036854775808]",
		"deep":              strings.Repeat(`{"k":[`, 32) + long + strings.Repeat("]}", 32),
	} {
		assert.GreaterOrEqual(t, FromJSON(json).Size(), encodedSize(FromJSON(json)), name)
	}
}

func TestOfEqualKeysOnlyTheLastIsDistinct(t *testing.T) {
	for _, others := range []int{0, 2 * smallMap} {
		var filler strings.Builder
		for i := range others {
			fmt.Fprintf(&filler, `"k%d":0,`, i)
		}
		var got []string
		for key, member := range FromJSON(`{` + filler.String() + `"a":1,"b":2,"\u0061":3}`).DistinctMembers() {
			got = append(got, key+member.String())
		}
		assert.Equal(t, []string{"b2", "a3"}, got[others:])
	}
}

func TestBytesSurviveContainersAndPdata(t *testing.T) {
	raw := []byte{0xff, 0, 0x80}
	v, err := FromAny(map[string]any{"b": raw})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"b": raw}, v.ToAny().(pcommon.Map).AsRaw())
	v, err = FromAny(v.ToAny())
	require.NoError(t, err)
	assert.Equal(t, NewBytes(string(raw)), v.Get(steps("b"), Exact))
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	for n, want := range []string{"", "a", "a", "a", "a€", "a€"} {
		assert.Equal(t, want, Cut("a€", n))
	}
}

func TestFreeKeepsASpentBudgetSpent(t *testing.T) {
	b := NewBudget(0)
	require.NoError(t, b.Allocate(1000))
	b.Free(1000)
	assert.Equal(t, 500, b.Spent())
	require.ErrorIs(t, b.Allocate(math.MaxInt), ErrBudget)
	b.Free(1000)
	assert.ErrorIs(t, b.Spend(0), ErrBudget)
}

func BenchmarkDocument(b *testing.B) {
	const payload = `{"Time":"2026-03-14T10:26:40","ENERGY":{"Total":1234.567,"Yesterday":1.25,"Today":0.731,"Period":3,"Power":45,` +
		`"ApparentPower":52,"ReactivePower":26,"Factor":0.87,"Voltage":231,"Current":0.226}}`
	var paths [][]Step
	for key := range FromJSON(payload).Get(steps("ENERGY"), Exact).Members() {
		paths = append(paths, steps("ENERGY", key))
	}
	var d Document
	b.ReportAllocs()
	for b.Loop() {
		if err := d.Parse(payload, 64); err != nil {
			b.Fatal(err)
		}
		for _, path := range paths {
			d.Get(path, Exact)
		}
	}
}

func BenchmarkLongExponent(b *testing.B) {
	for b.Loop() {
		FromJSON("5e-324")
	}
}
