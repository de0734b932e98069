package value

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

func steps(keys ...string) []Step {
	var path []Step
	for _, key := range keys {
		if index, err := strconv.Atoi(key); err == nil {
			path = append(path, Step{Index: index, IsIndex: true})
		} else {
			path = append(path, Step{Key: key})
		}
	}
	return path
}

func TestPathsGiveTheSameByScanAndByIndex(t *testing.T) {
	root := FromJSON(`{"a.b":1,"list":[10,{"x":"y"}],"none":null,"twice":1,"twice":2,"e\u0073c":"\n",` +
		`"long":[` + strings.Repeat("0,", maxIndexed) + `7]}`)
	var document Document
	document.Reset(root)
	for _, test := range []struct {
		path    []string
		dialect Dialect
		kind    Kind
		want    string
	}{
		{[]string{"a.b"}, Exact, Double, "1"},
		{[]string{"a", "b"}, Exact, Absent, ""},
		{[]string{"list", "1", "x"}, Exact, Text, "y"},
		{[]string{"list", "2"}, Exact, Absent, ""},
		{[]string{"list", "-2"}, Exact, Double, "10"},
		{[]string{"list", "-3"}, Exact, Absent, ""},
		{[]string{"long", "-1"}, Exact, Double, "7"},
		{[]string{"esc", "-1"}, Markup, Text, "\n"},
		{[]string{"list", "x"}, Exact, Absent, ""},
		{[]string{"none", "below", "0"}, Exact, Null, ""},
		{[]string{"twice"}, Exact, Double, "2"},
		{[]string{"long", strconv.Itoa(maxIndexed)}, Exact, Double, "7"},
		{[]string{"esc", "0"}, Exact, Absent, ""},
		{[]string{"esc", "0", "#text"}, Markup, Text, "\n"},
		{[]string{"esc", "1"}, Markup, Absent, ""},
	} {
		got := document.Get(steps(test.path...), test.dialect)
		assert.Equal(t, root.Get(steps(test.path...), test.dialect), got, test.path)
		assert.Equal(t, test.kind, got.Kind(), test.path)
		assert.Equal(t, test.want, got.String(), test.path)
	}
	assert.LessOrEqual(t, len(document.nodes), maxIndexed)
}

func TestIntegersStayExact(t *testing.T) {
	assert.Equal(t, Double, FromJSON("42").Kind())
	assert.Equal(t, NewInt(-9007199254740993), FromJSON("-9007199254740993"))
	assert.Equal(t, NewText("18446744073709551557"), FromJSON("18446744073709551557"))
	assert.Equal(t, Double, FromJSON("1e30").Kind())
	rebuilt, err := FromAny([]any{1e30})
	require.NoError(t, err)
	assert.Equal(t, 1e30, rebuilt.Get(steps("0"), Exact).Float())
}

func TestWholeNumbersAreIntegersInPdata(t *testing.T) {
	v := FromJSON(`{"a":[1,2.5,null,true]}`)
	dest := pcommon.NewValueEmpty()
	v.CopyTo(dest)
	assert.Equal(t, map[string]any{"a": []any{int64(1), 2.5, nil, true}}, dest.AsRaw())
	assert.Equal(t, map[string]any{"a": []any{int64(1), 2.5, nil, true}}, v.ToAny().(pcommon.Map).AsRaw())
}

func TestFromAny(t *testing.T) {
	v, err := FromAny(map[string]any{
		"b": []string{"x:", "\xff"}, "a": math.NaN(), "c": []byte("hi"), "d": 1500 * time.Millisecond, "e": []any{},
		"f": time.Unix(0, 0).UTC(),
	})
	require.NoError(t, err)
	assert.JSONEq(t, `{"a":null,"b":["x:","\ufffd"],"c":"aGk=","d":1.5,"e":[],"f":"1970-01-01T00:00:00Z"}`, v.String())
	_, err = FromAny([]any{struct{}{}})
	assert.ErrorContains(t, err, "neither a number")
}

func TestWideMapsAreNotCopied(t *testing.T) {
	assert.NoError(t, FromJSON("["+strings.Repeat(`{"a":1},`, 2*maxMapMembers)+"1]").CheckWidth())
	assert.ErrorContains(t, FromJSON(`[{`+strings.Repeat(`"a":1,`, maxMapMembers)+`"z":1}]`).CheckWidth(), "more than 4096")
}

func TestNumber(t *testing.T) {
	german, english, french := Separators{',', '.'}, Separators{Group: ','}, Separators{',', ' '}
	const null, wrong, separators = "null", "wrong", "separators"
	for _, test := range []struct {
		text string
		as   Separators
		want string
	}{
		{" 12.50\r\n", Separators{}, "12.5"},
		{"+1e3", Separators{}, "1000"},
		{"−.5", Separators{}, "-0.5"},
		{"9007199254740993", Separators{}, "9007199254740993"},
		{"oN", Separators{}, "1"},
		{"Offline", german, "0"},
		{"OPEN", Separators{}, "1"},
		{"NaN", Separators{}, null},
		{"None", english, null},
		{" ", Separators{}, null},
		{"1.234,5", german, "1234.5"},
		{"12,34,567.5", english, "1234567.5"},
		{"-1\u202f234,5", french, "-1234.5"},
		{"1,250", Separators{}, separators},
		{"1.234,5", Separators{}, separators},
		{"1 234", Separators{}, separators},
		{"1,5", english, separators},
		{"0,125", english, separators},
		{"1.5", german, separators},
		{"1.5", Separators{Decimal: ','}, separators},
		{"1.2.3", Separators{}, wrong},
		{"0x10", Separators{}, wrong},
		{"1_0", Separators{}, wrong},
		{"Inf", Separators{}, wrong},
		{"1e999", Separators{}, wrong},
		{"21 C", Separators{}, wrong},
	} {
		got, err := test.as.Number(NewText(test.text))
		switch test.want {
		case null:
			assert.Equal(t, NewNull(), got, test.text)
		case separators:
			assert.ErrorIs(t, err, ErrSeparators, test.text)
		case wrong:
			assert.ErrorContains(t, err, "not a number", test.text)
			assert.NotErrorIs(t, err, ErrSeparators, test.text)
		default:
			assert.Equal(t, test.want, got.String(), test.text)
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"12.5", "-1e-3", "1.234,5", "1,250", "ON", "nan", "0x1p2", "9223372036854775808"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, separators := range []Separators{{}, {',', '.'}, {Group: ','}, {',', ' '}} {
			if v, err := separators.Number(NewText(text)); err == nil && !v.IsNil() {
				require.True(t, isFinite(v.Float()))
			}
		}
		var want *float64
		if json.Unmarshal([]byte(text), &want) == nil && want != nil {
			got, err := Separators{}.Number(NewText(text))
			require.NoError(t, err)
			require.Equal(t, *want, got.Float())
		}
	})
}
