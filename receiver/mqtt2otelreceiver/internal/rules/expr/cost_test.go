package expr

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func newCompiler(tb testing.TB) *Compiler {
	tb.Helper()
	return NewCompiler(func(string) (Table, error) { return NewLookup(nil) }, 64)
}

func mustCompile(tb testing.TB, source string) *Expression {
	tb.Helper()
	x, err := newCompiler(tb).Expression(config.Expression(source), Scope{Loops: 1, Captures: []string{"device"}})
	require.NoError(tb, err, source)
	return x
}

func newEnv(tb testing.TB, payload string) *Env {
	tb.Helper()
	decoder, err := decode.New(config.Decode{Format: "json"}, decode.Settings{MaxDepth: 64})
	require.NoError(tb, err)
	decoded := &decode.Payload{Decoder: decoder, Budget: value.NewBudget(0)}
	env := &Env{
		Payload: decoded, Budget: decoded.Budget,
		Message: &message.Message{Payload: payload, Received: time.Unix(1773480400, 0)},
	}
	decoded.Reset(env.Message)
	return env
}

// numbered joins count copies of a format, each with its number.
func numbered(format, separator string, count int) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", strconv.Itoa(i))
	}
	return strings.Join(parts, separator)
}

// literalArguments are those that must stand in the config.
var literalArguments = map[string]string{
	"Bytes.encoding": `"hex"`, "Compare.operator": `"=="`, "ConvertCase.to_case": `"snake"`, "ConvertZone.from": `"UTC"`,
	"ConvertZone.to": `"UTC"`, "Dissect.pattern": `"%{a} %{b}"`, "Format.format": `"%v %q"`, "JSONPath.path": `"$..*"`,
	"JSONPathAll.path": `"$..*"`, "Recase.style": `"camel"`, "Time.format": `"%Y"`, "Unpack.type": `"int8"`, "XPath.path": `"//*"`,
	"Extract.pattern": `"a"`, "FormatTime.format": `"%Y"`, "GetXML.xpath": `"a"`, "RemoveXML.xpath": `"a"`, "InsertXML.xpath": `"a"`,
	"Leaves.separator": `"."`, "Lookup.table": `"a"`,
}

// callOf writes a call in which every argument that can come from a message is one path.
func callOf(name, path string) string {
	var arguments []string
	for _, param := range converters()[name].params {
		if !strings.HasSuffix(param, "?") {
			arguments = append(arguments, cmp.Or(literalArguments[name+"."+param], path))
		}
	}
	return name + "(" + strings.Join(arguments, ", ") + ")"
}

// awkwardPayloads have about count small parts, which is where converters do the most for a byte.
func awkwardPayloads(count int) map[string]string {
	return map[string]string{
		"number":  "5e-324",
		"tiny":    `"5e-324"`,
		"words":   strconv.Quote(strings.Repeat("a B", count)),
		"pairs":   strconv.Quote(numbered("#=1", " ", count)),
		"commas":  strconv.Quote(strings.Repeat(",", count)),
		"control": `"` + strings.Repeat(`\u0001`, count) + `"`,
		"json":    strconv.Quote("[" + numbered("{}", ",", count) + "]"),
		"xml":     strconv.Quote("<a>" + numbered(`<a b=""/>c`, "", count) + "</a>"),
		"list":    "[" + numbered("#", ",", count) + "]",
		"lists":   "[" + numbered("[]", ",", count) + "]",
		"doubles": "[" + numbered("#e-324", ",", count) + `,""]`,
		"map":     "{" + numbered(`"#":{}`, ",", count) + "}",
	}
}

func eachConverter(tb testing.TB, path string, visit func(name string, x *Expression)) {
	tb.Helper()
	compiler := newCompiler(tb)
	for _, name := range slices.Sorted(maps.Keys(converters())) {
		x, err := compiler.Expression(config.Expression(callOf(name, path)), Scope{Loops: 1})
		require.NoError(tb, err, "add to literalArguments for %s", name)
		visit(name, x)
	}
}

// probe is an element that notes what had been spent when it was first read.
type probe struct {
	Record
	spent *int
}

func (p probe) Value(budget *value.Budget) (value.Value, error) {
	*p.spent = cmp.Or(*p.spent, budget.Spent())
	return value.NewText("a"), nil
}

func TestEveryConverterPaysBeforeItReadsAnArgument(t *testing.T) {
	eachConverter(t, "element.value", func(name string, x *Expression) {
		env, spent := newEnv(t, "{}"), 0
		env.Elements = []Element{{Record: probe{spent: &spent}}}
		_, _ = x.Eval(env)
		assert.Greater(t, cmp.Or(spent, env.Budget.Spent()), x.cost, name)
	})
}

func TestPricesNameConverters(t *testing.T) {
	for name := range prices {
		assert.Contains(t, converters(), name)
	}
	for name := range guards {
		assert.Contains(t, converters(), name)
	}
}
