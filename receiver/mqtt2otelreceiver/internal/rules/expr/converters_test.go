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
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// outcome gives an expression's result on a JSON payload as text: the value, its kind if it is nil, or the error.
func outcome(t *testing.T, source, payload string) string {
	t.Helper()
	compiler, err := expr.NewCompiler(config.Default())
	require.NoError(t, err)
	compiled, err := compiler.Expression(config.Expression(source), expr.Scope{})
	if err != nil {
		return "refused: " + err.Error()
	}
	decoder, err := decode.New(config.Decode{Format: "json"}, decode.Settings{MaxDepth: 64})
	require.NoError(t, err)
	env := expr.Env{Payload: &decode.Payload{Decoder: decoder, Budget: value.NewBudget(0)}, Message: &message.Message{Received: time.Date(2026, 7, 1, 23, 0, 0, 0, time.UTC)}}
	env.Payload.Reset(&message.Message{Payload: payload})
	switch v, err := compiled.Eval(&env); {
	case err != nil:
		return "failed: " + err.Error()
	case v.IsNil():
		return v.Kind().String()
	default:
		return v.String()
	}
}

func TestExtraConverters(t *testing.T) {
	const payload = `{"n": 2, "s": "x", "null": null, "m": {"a": 1, "l": ["t", {"a": 2}]}}`
	for source, want := range map[string]string{
		`If(Compare(data["n"], ">=", 2), "y", data["gone"])`:                                "y",
		`If(Compare(data["gone"], "==", 2), 1, 2)`:                                          "nothing",
		`If(data["null"], 1, 2)`:                                                            "null",
		`Try(data["s"] * 2, 1) + Try(data["null"], 2)`:                                      "3",
		`Try(data["n"], 1) + Try(data["gone"], 2)`:                                          "4",
		`Try(data["gone"], data["null"])`:                                                   "null",
		`Extract(data["gone"], "a")`:                                                        "nothing",
		`Dissect("a", "%{x} %{y}")`:                                                         "{}",
		`[ParseScalar(" 1e2"), ParseScalar("TRUE"), ParseScalar("0x1"), ParseScalar("on")]`: `[100,true,"0x1","on"]`,
		`Recase("élan-VITAL", "pascal")`:                                                    "ÉlanVITAL",
		`Merge([{"x": 1, "y": 2}, data["gone"], Entry(data["s"], 3)])`:                      `{"x":3,"y":2}`,
		`Leaves(data["m"], "/")`:                                                            `[{"name":"a","value":1},{"name":"l/0","value":"t"},{"name":"l/1/a","value":2}]`,
		`Leaves(data["m"], "/", name_only = true)`:                                          `[{"name":"a","value":2},{"name":"l/0","value":"t"}]`,
		`ParseTime("1999-12-31")`:                                                           "1999-12-31T00:00:00Z",
		`ParseTime(1767225600)`:                                                             "2026-01-01T00:00:00Z",
		`ParseTime("01/31/2026 15:42")`:                                                     "2026-01-31T15:42:00Z",
		`ParseTime("09:30", "Asia/Tokyo")`:                                                  "2026-07-02T00:30:00Z",
		`ParseTime("Sat, 31 Jan 2026 15:42:00 GMT", "Asia/Tokyo")`:                          "2026-01-31T15:42:00Z",
		`AddMonths(ParseTime("2026-03-31"), -1)`:                                            "2026-02-28T00:00:00Z",
		`ConvertZone(received_time, "UTC", "Europe/Berlin")`:                                "2026-07-02T01:00:00Z",
		`[Factorial(0), Factorial(20), Sign(0), Log10(0.001)]`:                              "[1,2432902008176640000,0,-3]",
	} {
		assert.Equal(t, want, outcome(t, source, payload), source)
	}
	for source, want := range map[string]string{
		`Compare(1, "=", 1)`:                           "refused: .*not one of",
		`Recase("a", "shout")`:                         "refused: .*not one of",
		`Extract("a", "(")`:                            "refused: .*missing closing",
		`ConvertZone(received_time, "UTC", "Nowhere")`: "refused: .*Europe/Berlin",
		`If(1, 2, 3)`:                                  "failed: .*not a boolean",
		`Merge([1])`:                                   "failed: .*takes maps",
		`Leaves(1, ".")`:                               "failed: .*takes a map or a list",
		`ParseTime("soon")`:                            "failed: ",
		`Factorial(1.5)`:                               "failed: .*whole number",
		`Asin(2)`:                                      "failed: .*not a finite number",
	} {
		assert.Regexp(t, want, outcome(t, source, payload), source)
	}
}

func TestTryDoesNotHideABadPayload(t *testing.T) {
	assert.Contains(t, outcome(t, `Try(data["a"], 1)`, "{"), "failed: not JSON")
}

func TestLeafNamesAreBounded(t *testing.T) {
	payload := `{"` + strings.Repeat("k", 1<<20) + `": [` + strings.Repeat("1,", 100) + `1]}`
	assert.Contains(t, outcome(t, `Leaves(data, ".")`, payload), "names of the leaves pass")
}
