package rewrite

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/ncalc"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const document = `{n: 7, s: "7", word: "abc", on: true, none: null, 'a-b': [{id: 'x', v: 1}, {id: 'y', v: 2}], t: "2026-01-31T15:42:00"}`

func text(value string) manifest.Text { return manifest.Text{Value: value} }

func newScope() Scope {
	return Scope{
		Report: &manifest.Report{}, Filter: "a/+/c/#", Cache: NewCache(),
		Uses: &Uses{Vars: map[string]string{}, Mappings: map[string]bool{}},
		Variables: []manifest.Pair{
			{Key: text("room"), Value: text("outer")},
			{Key: text("room"), Value: text("inner")},
			{Key: text("path"), Value: text("$.n")},
		},
		Mappings: []manifest.Mapping{{Named: manifest.Named{Name: text("rooms")}}},
	}
}

// evaluation is a message, and what is needed to run OTTL on it.
type evaluation struct {
	*expr.Compiler
	scope expr.Scope
	env   expr.Env
}

func newEvaluation(t *testing.T, scope Scope, payload string) *evaluation {
	t.Helper()
	require.NoError(t, scope.Report.Err())
	rooms := func(string) (expr.Table, error) { return expr.NewLookup([]config.LookupEntry{{From: "b", To: "bath"}}) }
	compiler := expr.NewCompiler(rooms, 64)
	decoder, err := decode.New(config.Decode{Format: "json5"}, decode.Settings{MaxDepth: 64})
	require.NoError(t, err)
	decoded := &decode.Payload{Decoder: decoder, Budget: value.NewBudget(0)}
	e := &evaluation{Compiler: compiler, env: expr.Env{
		Payload: decoded, Budget: decoded.Budget, Vars: scope.Uses.Vars,
		Message: &message.Message{
			Topic: "a/b/c/d", Received: time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC),
			UserProperties: []message.UserProperty{{Key: "k", Value: "first"}, {Key: "k", Value: "second"}},
		},
	}}
	decoded.Reset(&message.Message{Payload: payload})
	for name := range scope.Uses.Vars {
		e.scope.Vars = append(e.scope.Vars, name)
	}
	return e
}

func (e *evaluation) value(t *testing.T, v Value) string {
	t.Helper()
	compiled, err := e.Expression(config.Expression(v.Expression()), e.scope)
	require.NoError(t, err, v.Expression())
	result, err := compiled.Eval(&e.env)
	require.NoError(t, err, v.Expression())
	require.False(t, result.IsNil(), v.Expression())
	return result.String()
}

var results = map[string]string{
	"5/9 * 9": "5", "7/2": "3.5", "ToInt(7)/ToInt('2')": "3.5", "(1|6)/(1<<1)": "3.5", "10 - (4 - 3)": "9", "12 / (2 * 3)": "2",
	"-2 ** 2": "-4", "2 ** 3 ** 2": "512", "1 - -1": "2", "-JsonPath('n') * 2": "-14", "5!": "120", "-7 % 4": "-3", "1e3 + 0x10": "1016",
	"~5": "-6", "6 & 3": "2", "6 ^ 3": "5", "16 >> 2": "4", "Round([Pi] + e, 2)": "5.86",
	"'1' + '2'": "3", "'a' + 'b' + 1": "ab1", "JsonPath('$.s') + JsonPath('$.n')": "14", "JsonPath('$.s') * 2": "14",
	"JsonPath('$.word') + JsonPath('$.s')": "abc7", "JsonPath('$.s') + '_' + JsonPath('$.s')": "7_7",
	"JsonPath('$.none') ?? 3": "3", "JsonPath('$.on') ? 'y' : 'n'": "y", "if(1 > 2, JsonPath('$.no'), 2)": "2",
	"ifs(1 > 2, 'a', 2 > 1, 'b', 'c')": "b",

	"Abs(-2)": "2", "Ceiling(1.2)": "2", "Floor(-1.2)": "-2", "Truncate(-1.7)": "-1", "Round(2.5)": "2", "Round(0.125, 2)": "0.12",
	"Max(1, 2) + Min(1, 2)": "3", "Pow(2, 3) + Sqrt(16)": "12", "Sign(-3)": "-1", "IEEERemainder(11, 4)": "-1",
	"Log(8, 2)": "3", "Log10(1000)": "3", "Ln(Exp(2))": "2", "Round(Sin(1) + Cos(1) * 10 + Tan(1) * 100, 2)": "161.99",
	"Round(Asin(1) + Acos(0.5) * 10 + Atan(1) * 100, 2)": "90.58",

	"JsonPath('$.a-b[1].v')": "2", `JsonPath("$['a-b'][0]['id']")`: "x", `JsonPath("$.a-b[?(@.id === 'y')].v")`: "2",
	"JsonPath('$..word')": "abc", "JsonPath('..a-b[-1].id')": "y", "JSONPATH('int', '$.s') / 2": "3.5", "JsonPath(Var('path'))": "7",
	"Const('float', '1.5') * 2": "3",
	`RegEx('word: "(\w+)')`:     "abc", `RegEx('\d{4}')`: "2026", "RegEx('zzz')": "",
	"Var('room')": "outer", "UserProperty('k')": "first", "UserProperty('K')": "",
	"TopicPath('[0]')": "a", "TopicPath('b')": "c", "TopicPath('/b//[1]')": "d", "TopicPath('[9]')": "", "TopicPath('z')": "",
	"TopicPath('d')":                 "",
	"Map(TopicPath('[1]'), 'rooms')": "bath", "Map('z', 'rooms')": "z", "Map('b', 'nowhere')": "b",

	"ToInt(2.5) + ToLong(3.5)": "6", "ToDouble('1.5') + ToFloat(true)": "2.5", "ToString(1 < 2)": "True", "ToString(1.5) + 'V'": "1.5V",
	"ToLower('Ab') + '.' + ToUpper('Ab')": "ab.AB", `Trim('\t a ')`: "a", "TrimStart(' a ')": "a ", "TrimEnd(' a ')": " a",
	"Replace('a.b.c', '.', '$1')": "a$1b$1c", "ToPascalCase('sensor_id.raw')": "SensorIdRaw", "ToCamelCase('Sensor-id')": "sensorId",
	"ToSnakeCase('ESP Sensor')": "e_s_p_sensor", "ToKebabCase('abCd')": "ab-cd", "ToTrainCase('ab cd')": "Ab-Cd",

	"ParseDateTime('2026-01-31 15:42+01:00')":                         "2026-01-31T14:42:00Z",
	"ParseDateTime('31.1.2026 3:04 PM', 'dd.M.yyyy h:mm tt')":         "2026-01-31T15:04:00Z",
	`ParseDateTime('20260131 at 1.250', 'yyyyMMdd \'at\' s.fff')`:     "2026-01-31T00:00:01.25Z",
	"ParseDateTime('08:15', 'HH:mm')":                                 "2026-07-01T08:15:00Z",
	"AddMonths(JsonPath('$.t'), 1)":                                   "2026-02-28T15:42:00Z",
	"AddYears(#2024/02/29#, -1)":                                      "2023-02-28T00:00:00Z",
	"AddDays(#2026/01/31#, JsonPath('$.n'))":                          "2026-02-07T00:00:00Z",
	"AddSeconds(AddMinutes(AddHours(#2026/01/31#, -1), 2), 3)":        "2026-01-30T23:02:03Z",
	"#2026/01/31# + #20:42:00#":                                       "2026-01-31T20:42:00Z",
	"ConvertTimezone(JsonPath('$.t'), 'Europe/Berlin', 'Asia/Tokyo')": "2026-01-31T23:42:00Z",
	"JsonPath('$.t') + #01:00:00#":                                    "2026-01-31T16:42:00Z",
	"ToString(#2026/01/31#)":                                          "01/31/2026 00:00:00",
}

func TestExpressionsKeepTheirMeaning(t *testing.T) {
	for source, want := range results {
		t.Run(source, func(t *testing.T) {
			scope := newScope()
			v := scope.Expression(text(source))
			assert.Equal(t, want, newEvaluation(t, scope, document).value(t, v), v.Expression())
		})
	}
}

func TestDeepestExpressionCompiles(t *testing.T) {
	scope := newScope()
	v := scope.Expression(text(strings.Repeat("Abs(", ncalc.MaxNesting) + "0" + strings.Repeat(") + 1", ncalc.MaxNesting)))
	assert.Equal(t, "32", newEvaluation(t, scope, document).value(t, v))
}

func TestBooleansAgreeInBothForms(t *testing.T) {
	for source, want := range map[string]bool{
		"JsonPath('$.s') > 10": false, "JsonPath('$.n') == '7'": true, "JsonPath('$.n') < '10'": true, "JsonPath('$.word') = 'ABC'": false,
		"JsonPath('$.on')": true, "!JsonPath('$.on')": false, "JsonPath('$.on') == true": true, "JsonPath('$.t') >= #2026/01/31#": true,
		"(1 < 2 or 2 < 1) and 2 < 1": false, "1 < 2 or 2 < 1 and 2 < 1": true, "not (1 < 2 and 2 < 1)": true, "!!(1 < 2)": true,
		"(1 < 2) == (2 < 3)": true, "1 > 2 and JsonPath('$.word') * 2 > 1": false, "(1 + 2) * 3 <> 9": false,
		"JsonPath('$.n') in (1, 2, '7')": true, "'b' not in ('a', 'c')": true, "'b' in 'abc'": true, "in(3, 1, 2)": false,
		"'a.c' like 'a._'": true, "'abc' like 'a.%'": false, "'abc' not like 'A%'": true,
		"StartsWith('Abc', 'a')": false, "StartsWith('Abc', 'a', false)": true, "EndsWith('abc', 'bc')": true,
		"Contains('abc', 'B', 1 > 2)": true,
		`MatchesRegEx('a12', '\d+')`:  true, `MatchesRegEx('abc', '^A\D', false)`: true, "MatchesWildcard('Abc', 'a?*')": true,
		"MatchesWildcard('abc', 'b*')": false,
	} {
		t.Run(source, func(t *testing.T) {
			scope := newScope()
			v := scope.Expression(text(source))
			e := newEvaluation(t, scope, document)
			assert.Equal(t, want, e.value(t, v) == "true", v.Expression())
			condition, err := e.Condition(config.Expression(v.Condition()), e.scope)
			require.NoError(t, err, v.Condition())
			holds, err := condition.Eval(&e.env)
			require.NoError(t, err)
			assert.Equal(t, want, holds, v.Condition())
		})
	}
}

func TestPayloadReaders(t *testing.T) {
	for _, c := range []struct{ source, payload, want string }{
		{"Payload() * 2", " 21\n", "42"},
		{"Payload() == 'ON'", "ON", "true"},
		{"Payload() ? 1 : 2", "False", "2"},
		{"XmlPath('/a/b[2]') / 2", "<a><b>1</b><b>5</b></a>", "2.5"},
		{"XmlPath('/a/c') ?? 3", "<a/>", "3"},
		{"Dissect('%{a} %{b:int}')", "x 1", `{"a":"x","b":1,"original_value":"x 1"}`},
	} {
		scope := newScope()
		v := scope.Expression(text(c.source))
		assert.Equal(t, c.want, newEvaluation(t, scope, c.payload).value(t, v), c.source)
	}
}

func TestTemplates(t *testing.T) {
	for _, c := range []struct {
		source, want string
		legacy       bool
	}{
		{source: "in $room now", want: "in inner now"},
		{source: "<$room.x >", want: "< >"},
		{source: "5 $ or 5$", want: "5 $ or 5$"},
		{source: `$((1 + 2) * 2)/$(Replace('(a', '(', '\)'))/$(1 < 2)/$(JsonPath('$.n'))`, want: "6/)a/True/7"},
		{source: `$(RegEx('\\d'))`, want: "7"},
		{source: "$room.$other", want: "inner.$other", legacy: true},
	} {
		scope := newScope()
		scope.Legacy = c.legacy
		v := scope.Template(text(c.source))
		assert.Equal(t, c.want, newEvaluation(t, scope, document).value(t, v), c.source)
	}
}

func TestOutputIsPlain(t *testing.T) {
	for source, want := range map[string]string{
		"JsonPath('$.a.b')":           `data["a"]["b"]`,
		"(JsonPath('a') - 32) * 5/9":  `(Number(data["a"]) - 32) * 5 / 9`,
		"5/9":                         `5 / 9`,
		"TopicPath('[1]') + '.power'": `Concat([topic_levels[1], ".power"], "")`,
	} {
		assert.Equal(t, want, newScope().Expression(text(source)).Expression())
	}
	assert.Equal(t, `data["u"] == "F" and Contains(topic_levels[0], "x")`,
		newScope().Expression(text("JsonPath('u') = 'F' && Contains(TopicPath('[0]'), 'x')")).Condition())
}

func TestRefusals(t *testing.T) {
	for source, want := range map[string]string{
		"Frob(1)":                   "there is no function Frob",
		"Abs(1, 2)":                 "does not take 2 arguments",
		"[Value]":                   "no parameter [Value]",
		"(1, 2)":                    "only stand after in",
		"ifs(true, 1, false, 2)":    "needs a default",
		"RegEx('(?<=a)b')":          "no lookaround",
		"JsonPath(Payload())":       "must be text in quotes",
		"Payload('complex')":        "is not a type",
		"ParseDateTime('1', 'ggg')": "has no equal",
		"Dissect('%{a:money}')":     "not one of the types",
		strings.Repeat("Map(", 20) + "'a'" + strings.Repeat(", 'rooms')", 20): "more than 32768 bytes",
	} {
		scope := newScope()
		scope.Expression(text(source))
		assert.ErrorContains(t, scope.Report.Err(), want, source)
	}
	scope := newScope()
	scope.Template(text("$(1"))
	assert.ErrorContains(t, scope.Report.Err(), "not closed")
}

func FuzzRewrite(f *testing.F) {
	for source := range results {
		f.Add(source)
	}
	f.Add("Dissect('%{+[,]a/2->} %{*k}=%{&k:float[de-DE]}')")
	f.Fuzz(func(t *testing.T, source string) {
		scope := newScope()
		assert.LessOrEqual(t, len(scope.Expression(text(source)).Expression()), maxOutput)
		assert.NotEmpty(t, scope.Template(text(source)).Expression())
		assert.NotEmpty(t, scope.Transform(text(source), true).PayloadText().Expression())
	})
}
