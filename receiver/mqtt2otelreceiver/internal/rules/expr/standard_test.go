package expr

import (
	"context"
	"strconv"
	"testing"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"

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

func TestStandInsAgreeWithOTTL(t *testing.T) {
	parser, err := newParser(ottlfuncs.StandardConverters[*Env](), func(*path) {})
	require.NoError(t, err)
	xml := strconv.Quote(`<a k="v &amp; w" l="2"><b n="1">x &lt; y</b> mixed <b/><!-- c --><c><![CDATA[<raw>]]></c></a>`)
	sources := []string{
		`IsMatch(12, "^1")`, `IsMatch(nil, "")`, `IsMatch("ab", Concat(["^", "b"], ""))`, `IsMatch("a", String("("))`,
		`ExtractPatterns("a=1", "(?P<k>\\w)(=)(?P<v>\\d)(?P<no>x)?")`, `ExtractPatterns("", "(?P<k>x)")`, `ExtractPatterns("a", "(a)")`,
		`ExtractGrokPatterns("a 12 1.5", "%{WORD:w} %{INT:i:int} %{NUMBER:f:float}", true)`, `ExtractGrokPatterns("a", "%{WORD}")`,
		`ExtractGrokPatterns("7", "%{INT:i:int}")["i"] / 2`, `ExtractGrokPatterns("-", "%{WORD:w}")`,
		`ExtractGrokPatterns("aa", String("%{MINE:m}"), true, ["MINE=a+"])`, `ExtractGrokPatterns("a", String("%{WORD}"), true)`,
		`ParseJSON(" {\"a\":[1.5,null,\"\\u00e9\"],\"a\":{\"b\":true}} ")`, `ParseJSON("1")`, `ParseJSON("{")`, `ParseJSON("")`,
		`ParseJSON("[\"a\tb\"]")`, `ParseJSON("[1]")[1]`, `ParseJSON("{}")["a"]`, `ParseJSON("[1]")["a"]`, `ParseJSON("[null]")[0]`,
		`Format("%s %5.2f %q %t %x %v %T", ["a", 1.5, "b", true, "hi", [1, "a"], 1])`, `Format("%[2]s %[1]s %s", ["a", "b"])`,
		`Format("100%% %%d %", [])`, `Format("%s", ["a", "b"])`, `Format("%-4s|%+d", ["é", 1])`,
		`ContainsValue([1, "a", true], "a")`, `ContainsValue([1], 1.0)`, `ContainsValue([nil], nil)`, `ContainsValue(String("a"), "a")`,
		`ContainsValue(Split("a b", " "), "c")`, `Index("abc", "c")`, `Index("abc", 1)`, `Index([true, false], false)`, `Index([1], 2)`,
		`Len("é")`, `Len(0x0102)`, `Len(ParseJSON("{\"a\":1,\"a\":[2,3]}"))`, `Len(Split("a b", " "))`, `Len(1)`, `Len(nil)`, `Len(Now())`,
		`[IsList([]), IsList(0x01), IsList(nil), IsList(Keys({})), IsMap(URL("a")), IsMap(String("{}")), IsMap(Now())]`,
		`Double("1e-320")`, `Double("0x1p-2")`, `Double(String("1,5"))`, `URL("http://a:81/")["url.port"] / 2`,
		`GetXML("", "/a")`, `GetXML("<a>", "/a")`, `InsertXML("", "/", "<a/>")`, `RemoveXML("<?xml version=\"1.0\"?><a><b/></a>", "//b")`,
		`InsertXML(` + xml + `, "/a/c", "<n>1</n>t")`, `InsertXML(` + xml + `, "//@k", "<n/>")`,
		`ConvertAttributesToElementsXML(` + xml + `)`, `ConvertAttributesToElementsXML(` + xml + `, "//b/@*")`,
		`ConvertTextToElementsXML(` + xml + `)`, `ConvertTextToElementsXML(` + xml + `, "/a", "t")`,
	}
	for _, query := range []string{"/a", "//b", "//@k", "//b/text()", "//c/text()", "//comment()", "//gone"} {
		sources = append(sources, `GetXML(`+xml+`, "`+query+`")`, `RemoveXML(`+xml+`, "`+query+`")`)
	}
	for _, source := range sources {
		standard, err := parser.ParseValueExpression(source)
		require.NoError(t, err, source)
		raw, err := standard.Eval(context.Background(), nil)
		want, _ := value.FromAny(raw)
		assert.Equal(t, comparableForm(want, err), comparableForm(mustCompile(t, source).Eval(newEnv(t, "{}"))), source)
	}
}

func TestComparisonsAgreeWithOTTL(t *testing.T) {
	parser, err := newParser(ottlfuncs.StandardConverters[*Env](), func(*path) {})
	require.NoError(t, err)
	operands := []string{
		`nil`, `true`, `false`, `1`, `1.0`, `2.5`, `Double("NaN")`, `""`, `"a"`, `"b"`, `0x01`, `0x02`,
		`Unix(1)`, `Unix(2)`, `Duration("1s")`, `Duration("2s")`, `["a"]`, `["b"]`, `{"a": "b"}`,
	}
	compiler, env := newCompiler(t), newEnv(t, "{}")
	for _, left := range operands {
		for _, right := range operands {
			for operator := range relations {
				source := left + " " + operator + " " + right
				standard, err := parser.ParseCondition(source)
				require.NoError(t, err)
				want, err := standard.Eval(context.Background(), nil)
				require.NoError(t, err)
				ours, err := parse(compiler, source, (*ottl.Parser[*Env]).ParseCondition)
				require.NoError(t, err)
				got, err := (&Condition{program: *ours}).Eval(env)
				require.NoError(t, err)
				assert.Equal(t, want, got, source)
			}
		}
	}
}

func TestAMissingArgumentIsAnError(t *testing.T) {
	check := func(_ *Env, text string) (string, error) { return text, nil }
	for _, name := range []string{"Gone", "Target"} {
		_, err := inspect(name, check)(&struct{ Target getter }{}, nil)
		assert.ErrorContains(t, err, "no argument "+name)
	}
}
