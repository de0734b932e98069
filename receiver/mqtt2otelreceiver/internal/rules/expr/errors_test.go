package expr

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// goName matches the name of a Go type, package or function.
var goName = regexp.MustCompile(`\b[a-z]\w*\.[A-Z]\w+|\b(int64|float64|bool|interface|struct|strconv)\b|<nil>|\[\]\w|map\[|%!|` +
	`encoding/|(type:?|got) '?string`)

// samples has an expression for each kind of value.
var samples = []string{
	`data["text"]`, `data["digits"]`, `data["whole"]`, `data["half"]`, `data["flag"]`, `data["list"]`, `data["mixed"]`, `data["map"]`,
	`data["gone"]`, `payload_bytes`, `received_time`, `Duration("1s")`, `Double("NaN")`, `"<"`, `-1`, `[nil]`,
}

const samplePayload = `{"text":"<a b","digits":"12","whole":3,"half":2.5,"flag":true,"list":[1,2],"mixed":[{},[],1,"a",true],"map":{"a":1}}`

// assertPlainErrors runs a source as a value and in a condition, and returns the number of errors that it saw.
func assertPlainErrors(t *testing.T, compiler *Compiler, source string) int {
	t.Helper()
	x, valueErr := compiler.Expression(config.Expression(source), Scope{})
	if valueErr == nil {
		_, valueErr = x.Eval(newEnv(t, samplePayload))
	}
	condition, conditionErr := compiler.Condition(config.Expression(source), Scope{})
	if conditionErr == nil {
		_, conditionErr = condition.Eval(newEnv(t, samplePayload))
	}
	count := 0
	for _, err := range []error{valueErr, conditionErr} {
		if err != nil {
			count++
			assert.NotRegexp(t, goName, err.Error(), source)
		}
	}
	return count
}

func TestNoErrorOfAConverterNamesAGoType(t *testing.T) {
	compiler := newCompiler(t)
	errorCount := 0
	for name := range converters() {
		for _, first := range samples {
			// The other arguments are of the same kind, or are a text or a number, which lets the first one get further.
			for _, others := range []string{first, `data["text"]`, `data["whole"]`} {
				source := strings.Replace(callOf(name, "@@"), "@@", first, 1)
				errorCount += assertPlainErrors(t, compiler, strings.ReplaceAll(source, "@@", others))
			}
		}
	}
	assert.Greater(t, errorCount, 5000)
}

func TestNoErrorOfAnOperatorNamesAGoType(t *testing.T) {
	compiler := newCompiler(t)
	for _, a := range samples {
		for _, b := range samples {
			for _, source := range []string{a + " + " + b, a + " / " + b, "-" + a + " < " + b, "Try(" + a + ", 1)[" + b + "]"} {
				assertPlainErrors(t, compiler, source)
			}
		}
	}
	for _, source := range []string{
		`XPath("count(")`, `XPath("sum('a')")`, `XPath("substring(1, 'a')")`, `JSONPath("$[?length(1)]")`, `JSONPath("a")`,
		`ExtractGrokPatterns("a", "%{WORD:w:int}")`, `ExtractGrokPatterns("a", "%{WORD:w:list}")`, `Decode(data["text"], "base64")`,
		`Time(data["text"], "%Y")`, `Time("1", "%Y", "Nowhere")`, `ParseSeverity(1, {"a": 1})`, `ParseSeverity(1, {"a": [{"range": "x"}]})`,
		`ParseSeverity(2.5, {"a": [{"equals": [1]}]})`, `SliceToMap(data["mixed"], ["a"], ["b"])`, `SliceToMap([{"a": 1}], ["a"])`,
	} {
		assert.Positive(t, assertPlainErrors(t, compiler, source), source)
	}
}
