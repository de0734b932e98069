package expr

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// comparableForm gives a result in a form in which the order of keys does not count.
func comparableForm(v value.Value, err error) any {
	if err != nil {
		return "an error"
	}
	dest := pcommon.NewValueEmpty()
	v.CopyTo(dest)
	return dest.AsRaw()
}

// newOTTLParser returns OTTL's own parser, with its standard converters and no paths.
func newOTTLParser(t *testing.T) *ottl.Parser[any] {
	t.Helper()
	noPaths := func(ottl.Path[any]) (ottl.GetSetter[any], error) { return ottl.StandardGetSetter[any]{}, nil }
	parser, err := ottl.NewParser(ottlfuncs.StandardConverters[any](), noPaths, componenttest.NewNopTelemetrySettings())
	require.NoError(t, err)
	return &parser
}

// syntaxSamples use each rule of OTTL's grammar.
var syntaxSamples = []string{
	`1 + 2 * 3 - 4`, `(1 + 2) * -3`, `10 - 2 - 3`, `8.0 / 2 / 2`, `-(1.5e-3) + +.5 * 2.`, `1-1`, `-Len("ab")`, `"a\"\\\n\u00e9\x41"`,
	"\"a\nb\"",
	`0x0aFF`, `nil`, `[]`, `[1, "a", [true, nil]]`, `{}`, `{"a": {"b": [1]} "c": Len("x"),}`, ` Split ( "a/b" , "/" ) [ 1 ] `,
	`Split("a/b", "/")[Len("a") - 1]`, `Split(delimiter = "/", target = "a/b")`, `Sort([2, 1], order = "desc")`,
	`Unix(3) - Unix(1) + Duration("1s")`, `Duration("1s") + Unix(1) - Duration("2s")`,
}

func assertAgreesWithOTTL(t *testing.T, sources []string) {
	t.Helper()
	parser := newOTTLParser(t)
	for _, source := range sources {
		standard, err := parser.ParseValueExpression(source)
		require.NoError(t, err, source)
		raw, err := standard.Eval(context.Background(), nil)
		want, _ := value.FromAny(raw)
		assert.Equal(t, comparableForm(want, err), comparableForm(mustCompile(t, source).Eval(newEnv(t, "{}"))), source)
	}
}

func TestTheParserAgreesWithOTTL(t *testing.T) { assertAgreesWithOTTL(t, syntaxSamples) }

// These calls pass each kind of argument that the adapter knows, both as a literal and worked out.
func TestTheAdapterAgreesWithOTTL(t *testing.T) {
	assertAgreesWithOTTL(t, []string{
		`ToUpperCase(String("a"))`, `Substring("abc", Len("a"), 1)`,
		`[IsDouble(1.0), IsDouble(Len("a")), IsInt(1), IsInt(Double(1)), IsString(Len("a"))]`,
		`[IsBool(true), IsBool(String("true")), Bool("true")]`, `Hour(Time("07", "%H", "Asia/Tokyo") + Duration("1h"))`,
		`Seconds(Duration("1m"))`,
		`FormatTime(Time("2026-03-29", "%F", "Europe/Berlin") + Duration("5h"), "%H %Z")`, `UnixNano(Unix(1, Len("ab")))`,
		`Keys({"a": 1})`, `Values({"a": Len("a")})`, `SliceToMap(Values({"x": {"k": "a", "v": 1}}), ["k"], ["v"])`, `Int("12")`,
		`Double("1.5")`,
		`Hex(1)`, `Hex(1.0)`, `Log(1)`, `String(2.5)`, `ParseCSV("1;2", "a;b", ";")`, `ToKeyValueString({"a": 1}, sort_output = true)`,
		`ParseSeverity(2, {"warn": [{"range": {"min": 1, "max": 3}}]})`, `Decode("YQ==", "base64")`, `Base64Encode("a", "base64")`,
		`Hex(Substring("é", 0, 1))`, `SHA256("a")`, `TruncateTime(Unix(61), Duration("1m"))`,
	})
}

func TestTheAdapterCanPassEveryParameter(t *testing.T) {
	for name, factory := range ottlfuncs.StandardConverters[frame]() {
		// A stand-in of ours may have taken the place of this one, but then with the same parameters first.
		ours, exists := converters()[name]
		if !exists {
			assert.Equal(t, strings.ToLower(name), name, "only editors are left out")
			continue
		}
		for i, param := range paramsOf(factory) {
			assert.True(t, isSameName(paramName(param), paramName(ours.params[i])), "%s of %s", param, name)
			assert.Equal(t, strings.HasSuffix(param, "?"), strings.HasSuffix(ours.params[i], "?"), "%s of %s", param, name)
			_, err := newCompiler(t).Expression(config.Expression(name+"("+repeat("data,", len(ours.params))+")"), Scope{})
			assert.NotContains(t, fmt.Sprint(err), "cannot pass", name)
		}
	}
}

func TestConditionsAgreeWithOTTL(t *testing.T) {
	parser := newOTTLParser(t)
	for _, source := range []string{
		`true or false and false`, `(true or false) and false`, `not true or true`, `not (1 < 2 and 2 < 1)`, `not 1 == 2`,
		`(1 + 1) * 2 == 4 and not IsList(1)`, `IsString("a")and"a"!="b"`, `IsMatch(nil, "")`, `ContainsValue([nil], nil)`,
		`IsList(nil)`, `IsEmpty(nil)`, `Split("a", " ")[0] == "a"`,
	} {
		assertSameCondition(t, parser, source)
	}
}

func assertSameCondition(t *testing.T, parser *ottl.Parser[any], source string) {
	t.Helper()
	standard, err := parser.ParseCondition(source)
	require.NoError(t, err, source)
	want, err := standard.Eval(context.Background(), nil)
	require.NoError(t, err, source)
	ours, err := newCompiler(t).Condition(config.Expression(source), Scope{})
	require.NoError(t, err, source)
	got, err := ours.Eval(newEnv(t, "{}"))
	require.NoError(t, err, source)
	assert.Equal(t, want, got, source)
}

func TestStandInsAgreeWithOTTL(t *testing.T) {
	xml := strconv.Quote(`<a k="v &amp; w" l="2"><b n="1">x &lt; y</b> mixed <b/><!-- c --><c><![CDATA[<raw>]]></c></a>`)
	sources := []string{
		`IsMatch(12, "^1")`, `IsMatch("ab", Concat(["^", "b"], ""))`, `IsMatch("a", String("("))`,
		`ExtractPatterns("a=1", "(?P<k>\\w)(=)(?P<v>\\d)(?P<no>x)?")`, `ExtractPatterns("", "(?P<k>x)")`, `ExtractPatterns("a", "(a)")`,
		`ExtractGrokPatterns("a 12 1.5", "%{WORD:w} %{INT:i:int} %{NUMBER:f:float}", true)`, `ExtractGrokPatterns("a", "%{WORD}")`,
		`ExtractGrokPatterns("7", "%{INT:i:int}")["i"] * 2`, `ExtractGrokPatterns("-", "%{WORD:w}")`,
		`ExtractGrokPatterns("aa", String("%{MINE:m}"), true, ["MINE=a+"])`, `ExtractGrokPatterns("a", String("%{WORD}"), true)`,
		`ParseJSON(" {\"a\":[1.5,null,\"\\u00e9\"],\"a\":{\"b\":true}} ")`, `ParseJSON("1")`, `ParseJSON("{")`, `ParseJSON("")`,
		`ParseJSON("[\"a\tb\"]")`, `ParseJSON("[1]")[1]`, `ParseJSON("{}")["a"]`, `ParseJSON("[1]")["a"]`, `ParseJSON("[null]")[0]`,
		`Format("%s %5.2f %q %t %x %v", ["a", 1.5, "b", true, "hi", 1])`, `Format("%[2]s %[1]s %s", ["a", "b"])`,
		`Format("100%% %%d %", [])`, `Format("%-4s|%+d", ["é", 1])`,
		`ContainsValue([1, "a", true], "a")`, `ContainsValue([1], 1.0)`, `ContainsValue(String("a"), "a")`,
		`ContainsValue(Split("a b", " "), "c")`, `Index("abc", "c")`, `Index("abc", 1)`, `Index([true, false], false)`, `Index([1], 2)`,
		`Len("é")`, `Len(0x0102)`, `Len(ParseJSON("{\"a\":1,\"a\":[2,3]}"))`, `Len(Split("a b", " "))`, `Len(1)`, `Len(Now())`,
		`[IsList([]), IsList(0x01), IsList(Keys({})), IsMap(URL("a")), IsMap(String("{}")), IsMap(Now())]`,
		`Double("1e-320")`, `Double("0x1p-2")`, `Double(String("1,5"))`, `URL("http://a:81/")["url.port"]`,
		`Concat(["a", 1, 2.5, true, 0x01, ["b"], {"c": 1}, Len("a")], "-")`, `Concat([], "-")`,
		`Split("a//é", "/")`, `Split("aé", "")`, `Split("", ",")`, `Split(Len("a"), ",")`,
		`IsInCIDR("10.1.2.3", ["192.168.0.0/16", "10.0.0.0/8"])`, `IsInCIDR("::1", ["10.0.0.0/8"])`, `IsInCIDR("x", ["0.0.0.0/0"])`,
		`ParseInt("-ff", 16)`, `ParseInt("0x1F", 0)`, `ParseInt("0b1", 16)`, `ParseInt("9", 8)`, `ParseInt("1", -1)`,
		`ParseKeyValue("a=1  b=\"x y\" 'c d'='=' a=2 e=")`, `ParseKeyValue("a: 1; b : 2;", ":", ";")`, `ParseKeyValue("a=\"1")`,
		`GetXML("", "/a")`, `GetXML("<a>", "/a")`, `InsertXML("", "/", "<a/>")`, `RemoveXML("<?xml version=\"1.0\"?><a><b/></a>", "//b")`,
		`InsertXML(` + xml + `, "/a/c", "<n>1</n>t")`, `InsertXML(` + xml + `, "//@k", "<n/>")`,
		`ConvertAttributesToElementsXML(` + xml + `)`, `ConvertAttributesToElementsXML(` + xml + `, "//b/@*")`,
		`ConvertTextToElementsXML(` + xml + `)`, `ConvertTextToElementsXML(` + xml + `, "/a", "t")`,
	}
	for _, query := range []string{"/a", "//b", "//@k", "//b/text()", "//c/text()", "//comment()", "//gone"} {
		sources = append(sources, `GetXML(`+xml+`, "`+query+`")`, `RemoveXML(`+xml+`, "`+query+`")`)
	}
	assertAgreesWithOTTL(t, sources)
}

func TestComparisonsAgreeWithOTTL(t *testing.T) {
	parser := newOTTLParser(t)
	// Here a duration and written bytes are also numbers, so neither is compared with one.
	for _, operands := range [][]string{
		{`nil`, `true`, `false`, `1`, `1.0`, `2.5`, `Double("NaN")`, `""`, `"a"`, `"b"`, `["a"]`, `["b"]`, `{"a": "b"}`},
		{`nil`, `true`, `"a"`, `0x01`, `0x02`, `["a"]`},
		{`nil`, `"a"`, `["a"]`, `Unix(1)`, `Unix(2)`, `Duration("1s")`, `Duration("2s")`},
	} {
		for _, left := range operands {
			for _, right := range operands {
				for operator := range relations {
					assertSameCondition(t, parser, left+" "+operator+" "+right)
				}
			}
		}
	}
}
