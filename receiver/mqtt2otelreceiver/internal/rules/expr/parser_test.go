package expr

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

func TestNestedCallsCompileInLinearWork(t *testing.T) {
	nested := func(depth int) string { return repeat("Abs(", depth) + "qos - 2" + repeat(") + 1", depth) }
	allocations := func(depth int) float64 {
		return testing.AllocsPerRun(1, func() { mustCompile(t, nested(depth)) })
	}
	assert.Less(t, allocations(400), 3*allocations(200))

	result, err := mustCompile(t, nested(400)).Eval(newEnv(t, "{}"))
	require.NoError(t, err)
	assert.Equal(t, "402", result.String())
}

// costlySources would each take seconds or gigabytes to compile.
func costlySources() map[string]string {
	calls := func(call string, count int) string { return "[" + repeat(call+",", count) + "1]" }
	var optionalLetters strings.Builder
	for i := range 300 {
		optionalLetters.WriteString(string(rune('Ā'+2*i)) + "?")
	}
	return map[string]string{
		"one-pass analysis": calls(`IsMatch(topic, "^`+optionalLetters.String()+`$")`, 20),
		"long":              repeat("qos+", 1<<20) + "1",
		"deep":              repeat("(", 100_000),
		"nested lists":      repeat("[", 400) + `"` + repeat("a", 200_000) + `"` + repeat("]", 400),
		"repeats":           calls(`IsMatch(topic, "(a{30}){30}")`, 2000),
		"folded case":       calls(`IsMatch(topic, "(?i)[A-\\x{10ffff}]")`, 1000),
		"grok bomb":         `ExtractGrokPatterns(topic, "%{A:a}", true, ["A=%{A}%{A}"])`,
		"many groks":        calls(`ExtractGrokPatterns(topic, "%{IP:a}")`, 2000),
		"XPath pattern":     calls(`XPath("matches(a, '(a{30}){30}')")`, 1000),
		"query pattern":     calls(`JSONPath("$[?match(@, '(a{30}){30}')]")`, 1000),
		"time zones":        calls(`ConvertZone(Now(),"CET","EET")`, 9000),
		"wide constants":    `Keys({` + numbered(`"#":1`, ",", 30_000) + `})`,
	}
}

func TestCostlySourcesAreRefused(t *testing.T) {
	for name, source := range costlySources() {
		_, err := newCompiler(t).Expression(config.Expression(source), Scope{})
		require.Error(t, err, name)
		assert.Regexp(t, "too large to compile|levels of brackets", err.Error(), name)
	}
}

func TestSyntaxErrors(t *testing.T) {
	for source, want := range map[config.Expression]string{
		``:                         "ends where a value should follow",
		`Abs(1`:                    `ends where "," or ")" should follow`,
		`qos + 1 qos`:              `unexpected "qos" at character 9`,
		`"open`:                    "no closing quote",
		`Extract(topic, "\d")`:     `write a backslash in a text as \\`,
		`qos > 1`:                  `Compare(a, ">", b)`,
		`If(qos > 1, 1, 2)`:        `Compare(a, ">", b)`,
		`topic + "a"`:              "use Concat",
		`round(1)`:                 "did you mean Round?",
		`Round()`:                  "Round(x, digits?): x is missing",
		`Round(1, 2, 3)`:           "too many arguments",
		`Round(1, places = 2)`:     "has no parameter places",
		`Extract(topic, topic)`:    "pattern must be text, written out in the rule",
		`{topic: 1}`:               "use Entry",
		`IsInCIDR(topic, ["1/8"])`: "is not a network",
	} {
		_, err := newCompiler(t).Expression(source, Scope{})
		assert.ErrorContains(t, err, want, source)
	}
	for source, want := range map[config.Expression]string{
		`qos = 1`: "compare with ==", `qos == 1 && retained == true`: "as words", `qos + 1`: "no condition", `true and "a"`: "no condition",
	} {
		_, err := newCompiler(t).Condition(source, Scope{})
		assert.ErrorContains(t, err, want, source)
	}
}

func FuzzAnySourceCompilesOrIsRefused(f *testing.F) {
	for _, seed := range syntaxSamples {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		env := newEnv(t, `{"a":[1,"2"]}`)
		x, err := newCompiler(t).Expression(config.Expression(source), Scope{})
		if err == nil {
			_, err = x.Eval(env)
		}
		if err != nil && !goName.MatchString(source) && !strings.Contains(source, `\`) {
			assert.NotRegexp(t, goName, err.Error())
		}
		if condition, err := newCompiler(t).Condition(config.Expression(source), Scope{}); err == nil {
			_, _ = condition.Eval(env)
		}
	})
}

func TestUsesPayload(t *testing.T) {
	for source, want := range map[string]bool{`Len(payload)`: true, `JSONPath("$.a")`: true, `XPath("/a")`: true, `Len(topic)`: false} {
		assert.Equal(t, want, mustCompile(t, source).UsesPayload(), source)
	}
}
