package expr_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const sample = `{"n":90210,"neg":-2.5,"text":"1,5","word":"heat","nan":"nan","none":null,"key":"n","i":1,
	"list":[{"id":"a","v":1},{"id":"b","v":2}],"big":9007199254740993}`

var sampleScope = expr.Scope{Captures: []string{"device"}, Vars: []string{"site"}}

func setUp(t *testing.T, payload string) (*expr.Compiler, *expr.Env) {
	t.Helper()
	compiler := expr.NewCompiler(func(name string) (expr.Table, error) {
		if name != "modes" {
			return expr.NoTables(name)
		}
		return expr.NewLookup([]config.LookupEntry{{From: "heat", To: 1}, {From: "1", To: "one"}})
	}, 64)
	decoder, err := decode.New(config.Decode{Format: "json"}, decode.Settings{MaxDepth: 64})
	require.NoError(t, err)
	pattern, err := topic.ParsePattern("tele/{device}/#")
	require.NoError(t, err)
	decoded := &decode.Payload{Decoder: decoder, Budget: value.NewBudget(0)}
	env := &expr.Env{
		Message: &message.Message{
			Topic: "tele/plug/SENSOR", Payload: payload, QoS: 1, ContentType: "text/plain", Received: time.Unix(1773480400, 0),
			UserProperties: []message.UserProperty{{Key: "a", Value: "1"}, {Key: "a", Value: "2"}},
		},
		Payload: decoded, Budget: decoded.Budget, Captures: pattern.Captures,
		Vars: map[string]string{"site": "north"}, Separators: value.Separators{Decimal: ','},
	}
	decoded.Reset(&message.Message{Payload: payload})
	return compiler, env
}

// evaluate gives the result as text, with nil and errors spelled out.
func evaluate(t *testing.T, payload, source string) string {
	t.Helper()
	compiler, env := setUp(t, payload)
	x, err := compiler.Expression(config.Expression(source), sampleScope)
	require.NoError(t, err, source)
	switch v, err := x.Eval(env); {
	case err != nil:
		return "error: " + err.Error()
	case v.Kind() == value.Null:
		return "<null>"
	case v.Kind() == value.Absent:
		return "<" + env.Miss().String() + ">"
	default:
		return v.String()
	}
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		`data["n"] / 60`:                "1503.5",
		`data[data["key"]]`:             "90210",
		`data["list"][data["i"]]["id"]`: "b",
		`data["big"] + 1`:               "9007199254740994",
		`Len(data["list"])`:             "2",
		`topic_levels[-1]`:              "SENSOR",
		`topic_levels`:                  `["tele","plug","SENSOR"]`,
		`captures`:                      `{"device":"plug"}`,
		`user_properties`:               `{"a":"1"}`,
		`UnixSeconds(received_time)`:    "1773480400",
		`Concat([captures["device"], vars["site"], user_properties["a"], content_type, qos, retained], " ")`: "plug north 1 text/plain 1 false",

		`data["gone"] * 2`:                           `<data["gone"] is absent>`,
		`Concat(["x", data["gone"]], ".")`:           `<data["gone"] is absent>`,
		`Concat(["x", data["none"]], ".")`:           "<null>",
		`Concat(["x", Abs(data["none"])], ".")`:      "<null>",
		`data["nan"] * 2`:                            "<null>",
		`Coalesce([data["gone"] / 1000, data["i"]])`: "1",
		`Coalesce([data["none"], data["gone"]])`:     "<null>",
		`Coalesce([data["lost"], data["gone"]]) + 1`: `<data["gone"] is absent>`,

		`Number(data["text"]) * 2`:                  "3",
		`Abs(data["neg"]) + Floor(1.9) + Ceil(0.1)`: "4.5",
		`Round(data["neg"])`:                        "-2",
		`Round(1234.567, 2)`:                        "1234.57",
		`Round(1251, -2)`:                           "1300",
		`Pow(2, 10) + Sqrt(9) + Mod(7, 4)`:          "1030",
		`Min(1, 2) + Max(10, "ON")`:                 "11",
		`Bit(data["n"], 1)`:                         "true",
		`BitAnd(ShiftRight(data["big"], 53), 3)`:    "1",
		`BitXOR(BitOr(ShiftLeft(1, 4), 1), 3)`:      "18",
		`Replace(data["word"], "h", "m")`:           "meat",
		`Contains(topic, "plug")`:                   "true",
		`Omit(data["list"][0], ["id"])`:             `{"v":1}`,
		`Lookup("modes", data["word"]) + 1`:         "2",
		`Lookup("modes", data["i"])`:                "one",
		`Lookup("modes", "cool", 0)`:                "0",
		`Lookup("modes", "cool")`:                   `<the key is absent from the lookup table "modes">`,
		`JSONPath("$.list[?@.id == 'b'].v")`:        "2",
		`JSONPath("$.list[*].id")`:                  `["a","b"]`,
		`JSONPath("$.gone")`:                        `<JSONPath("$.gone") matches nothing>`,
	} {
		assert.Equal(t, want, evaluate(t, sample, source), source)
	}
}

func TestXPath(t *testing.T) {
	const payload = `<r xmlns="urn:a" xmlns:m="urn:m"><m:v n="x"> 1.5 </m:v><m:v n="y">2</m:v></r>`
	assert.Equal(t, "1.5", evaluate(t, payload, `XPath("/r/v")`))
	assert.Equal(t, "y", evaluate(t, payload, `XPath("//v[2]/@n")`))
	assert.Equal(t, "2", evaluate(t, payload, `XPath("count(//v)")`))
	assert.Contains(t, evaluate(t, payload, `XPath("//w")`), "matches nothing")
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		`data["word"] * 2`:     "wrap it in Number",
		`Sqrt(data["neg"])`:    "not a finite number",
		`Bit(data["neg"], 0)`:  "whole numbers",
		`Omit(data["n"], [])`:  "takes a map",
		`Number(data["word"])`: "not a number",
	} {
		assert.Contains(t, evaluate(t, sample, source), want, source)
	}
}

func TestStandardParsersObeyTheDepthLimit(t *testing.T) {
	for source, opening := range map[string]string{
		"ParseJSON(payload)": "[", "ParseXML(payload)": "<a>", "ParseSimplifiedXML(payload)": "<a>",
		`InsertXML("<r/>", "/r", payload)`: "<a>",
	} {
		assert.Equal(t, "error: "+value.ErrTooDeep.Error(), evaluate(t, strings.Repeat(opening, 1<<20), source), source)
	}
	assert.Equal(t, "1", evaluate(t, `{"a":1}`, `ParseJSON(payload)["a"]`))
}

func TestConditions(t *testing.T) {
	compiler, env := setUp(t, sample)
	for source, want := range map[config.Expression]bool{
		`data["gone"] == nil and data["none"] == nil`: true,
		`data["n"] == 90210`:                          true,
		`data["gone"] > 1`:                            false,
		`data["none"] * 2 > 1`:                        false,
		`Abs(data["gone"]) == nil`:                    true,
		`not HasSuffix(topic, "/set")`:                true,
		`true`:                                        true,

		`data["text"] < 2 and 1.5 == data["text"]`:                          true,
		`data["n"] == "90210"`:                                              true,
		`data["word"] < 2 or data["word"] >= 2 or data["word"] == 2`:        false,
		`data["word"] != 2 and data["nan"] != 2`:                            true,
		`"10" < "9"`:                                                        true,
		`data["big"] > 9007199254740992`:                                    true,
		`data["list"][0] == {"v": 1, "id": "a"}`:                            true,
		`received_time - Unix(0) > Duration("1h")`:                          true,
		`not(data["i"]>1 or (data["i"] + 1) * 2 != 4)and"a < b" == "a < b"`: true,
		`not Split(topic, "/")[-1] == "x or y" and (Len(topic) > -1)`:       true,
	} {
		condition, err := compiler.Condition(source, sampleScope)
		require.NoError(t, err)
		got, err := condition.Eval(env)
		require.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
	condition, err := compiler.Condition(`data["gone"] * 2 > 1`, sampleScope)
	require.NoError(t, err)
	_, err = condition.Eval(env)
	assert.ErrorContains(t, err, `data["gone"] is absent`)
}

func TestCompileErrorsSayWhatToDo(t *testing.T) {
	compiler, _ := setUp(t, sample)
	for source, want := range map[config.Expression]string{
		`data['a']`:          "straight double quotes",
		`kitchen`:            `'"kitchen"'`,
		`Living Room`:        `'"Living Room"'`,
		`KITCHEN`:            `'"KITCHEN"'`,
		`data.power`:         `data["power"]`,
		`topic[0]`:           "too many keys",
		`captures["devise"]`: "none of the rule's topics",
		`element.value`:      "only under for_each",
		`item.name`:          "in overrides",
		`Lookup("x", 1)`:     `neither lookups nor tables has "x"`,
	} {
		_, err := compiler.Expression(source, sampleScope)
		assert.ErrorContains(t, err, want, source)
	}
	_, err := compiler.Condition(`data["ok"]`, sampleScope)
	assert.ErrorContains(t, err, `data["ok"] == true`)
}

func TestEqualExpressionsAreSharedButKeepTheirScope(t *testing.T) {
	compiler, _ := setUp(t, sample)
	for _, source := range []config.Expression{`captures["device"]`, `Len(captures["device"])`} {
		first, err := compiler.Expression(source, sampleScope)
		require.NoError(t, err)
		second, err := compiler.Expression(source, sampleScope)
		require.NoError(t, err)
		assert.Same(t, first, second)
		_, err = compiler.Expression(source, expr.Scope{})
		assert.ErrorContains(t, err, "none of the rule's topics")
	}
}

func TestPlainPathsAndComparisonsAllocateNothing(t *testing.T) {
	compiler, env := setUp(t, sample)
	env.Elements = []expr.Element{{Value: value.FromJSON(sample)}}
	scope := expr.Scope{Captures: sampleScope.Captures, Vars: sampleScope.Vars, Loops: 1}
	for _, source := range []config.Expression{
		`data["list"][-1]["v"]`, `element.value["word"]`, `topic_levels[-2]`, `captures["device"]`, `vars["site"]`, `user_properties["a"]`,
	} {
		x, err := compiler.Expression(source, scope)
		require.NoError(t, err)
		condition, err := compiler.Condition(source+` != nil and `+source+` != "x" and data["n"] > 1000.5`, scope)
		require.NoError(t, err)
		var v value.Value
		var holds bool
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			v, _ = x.Eval(env)
			holds, _ = condition.Eval(env)
		}), source)
		assert.True(t, holds && !v.IsNil(), source)
	}
}

func TestAHintLeavesTheBudgetToTheRule(t *testing.T) {
	compiler, env := setUp(t, "{"+strings.Repeat(`"k":1,`, 150_000)+`"k":1}`)
	x, err := compiler.Expression(`data["gone"]`, sampleScope)
	require.NoError(t, err)
	_, err = x.Eval(env)
	require.NoError(t, err)
	assert.Contains(t, env.Miss().Hint(env), "and 149993 more")
	for range 200 {
		assert.Less(t, len(env.Miss().Hint(env)), 200)
	}
	assert.Empty(t, env.Miss().Hint(env))
	assert.Greater(t, env.Budget.Left(), value.NewBudget(0).Left()/4)
}

func TestHints(t *testing.T) {
	compiler, env := setUp(t, sample)
	for source, want := range map[config.Expression]string{
		`data["LIST"][0]`:      `did you mean "list"?`,
		`data["list"]["id"]`:   `data["list"] is a list of 2`,
		`data["list"][0]["x"]`: `data["list"][0] has the keys ["id" "v"]`,
		`data["n"]["x"]`:       `data["n"] is a number`,
	} {
		x, err := compiler.Expression(source, sampleScope)
		require.NoError(t, err)
		_, err = x.Eval(env)
		require.NoError(t, err)
		assert.Contains(t, env.Miss().Hint(env), want)
	}
}
