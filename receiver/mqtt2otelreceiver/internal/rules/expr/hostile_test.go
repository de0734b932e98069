package expr

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// workload is an expression that is evaluated on one message, once or as for_each would.
type workload struct {
	name, source, payload string
	times                 int
}

var repeat = strings.Repeat

// pair is a JSON map of two texts.
func pair(a, b string) string { return `{"a":` + strconv.Quote(a) + `,"b":` + strconv.Quote(b) + "}" }

func hostileWorkloads() []workload {
	const many = 600_000
	rows := "<t>" + repeat("<r/>", 200_000) + "</t>"
	deepXML := repeat("<a>", 60) + repeat("<b>1</b>", 100_000) + repeat("</a>", 60)
	period := "a" + repeat("b", 15)
	nearMiss := pair(repeat(period, 80_000), repeat(period, 40_000)+"c")
	return []workload{
		{
			"descendants of descendants", `JSONPath("$..a..b")`,
			repeat(`{"a":`, 60) + "[" + numbered(`{"b":1}`, ",", 100_000) + "]" + repeat("}", 60), 1,
		},
		{
			"filter that compares the root", `JSONPath("$.l[?@.a == $.m]")`,
			`{"m":{` + numbered(`"#":1`, ",", 50_000) + `},"l":[` + numbered(`{"a":{}}`, ",", 100_000) + "]}", 1,
		},
		{"filter with patterns from the payload", `JSONPath("$[?search(@, @)]")`, "[" + numbered(`"(a{30}){30}#"`, ",", 90_000) + "]", 1},
		{"XPath last", `XPath("count(/t/r[position() = last()])")`, rows, 1},
		{"XPath from the root", `XPath("count(//r[count(//r) = 1])")`, rows, 1},
		{"XPath pattern", `XPath("matches(/t/a, /t/b)")`, "<t><a>" + repeat("a", 1e6) + "</a><b>" + repeat("a?", 50_000) + "b</b></t>", 1},
		{"GetXML last", `GetXML(payload, "/t/r[position() = last()]")`, rows, 1},
		{"GetXML nested", `GetXML(payload, "//*")`, deepXML, 1},
		{"RemoveXML attributes", `RemoveXML(payload, "//@*")`, "<a " + numbered(`a#=""`, " ", 150_000) + "/>", 1},
		{"InsertXML product", `InsertXML(payload, "//r", payload)`, "<t>" + repeat("<r/>", 20_000) + "</t>", 1},
		{"ParseXML attributes", `ParseXML(payload)`, "<a " + numbered(`a#=""`, " ", 150_000) + "/>", 1},
		{"ParseXML texts", `ParseXML(payload)`, "<a>" + repeat("abcd<b/>", 200_000) + "</a>", 1},
		{"ParseSimplifiedXML names", `ParseSimplifiedXML(payload)`, "<a>" + numbered("<n#>1</n#>", "", 100_000) + "</a>", 1},
		{"ParseSimplifiedXML depth", `ParseSimplifiedXML(payload)`, deepXML, 1},
		{"pattern from the payload", `IsMatch(data["a"], data["b"])`, pair(repeat("a", 1e6), repeat("a?", 5000)+"b"), 1},
		{"pattern that expands", `ExtractPatterns(data["a"], data["b"])`, pair("a", repeat(`(?P<a>\pL{1000})`, 3000)), 1},
		{"grok from the payload", `ExtractGrokPatterns(data["a"], data["b"])`, pair("a", repeat("%{COMBINEDAPACHELOG}%{IPV6}", 20_000)), 1},
		{"grok for each element", `ExtractGrokPatterns(data["a"], data["b"])`, pair("a", "%{IP:a}"), many},
		{"Replace product", `Replace(data["a"], "", data["b"])`, pair(repeat("a", 1e6), repeat("b", 1e6)), 1},
		{"Format width", `Format("%*v", [1000000, payload_bytes])`, repeat("a", 100_000), 1},
		{"Contains near miss", `Contains(data["a"], data["b"])`, nearMiss, 1},
		{"Split near miss", `Split(data["a"], data["b"])`, nearMiss, 1},
		{"Split into bytes", `Sort(Split(payload, ""))`, repeat("ba", 1e6), 1},
		{"SliceToMap", `SliceToMap(data)`, "[" + numbered("0", ",", 300_000) + "]", 1},
		{"wide map", `Keys(ParseJSON(payload))`, "{" + numbered(`"#":0`, ",", 180_000) + "}", 1},
		{"ParseKeyValue for each element", `Try(ParseKeyValue(payload), 1)`, repeat("a ", 1e6), many},
		{"ParseCSV", `ParseCSV(payload, payload)`, repeat(",", 2e6), 1},
		{"long leaf names", `Leaves(data, ".")`, `{"` + repeat("k", 1e6) + `":[` + numbered("1", ",", 1000) + "]}", 1},
		{"user agents", `UserAgent(Concat([payload, UUID()], ""))`, repeat("Mozilla/5.0 (Linux; Android 9; ", 60), many},
		{"whole payload for each element", `String(data)`, "[" + numbered("{}", ",", many) + "]", many},
		{"slow doubles", `Try(Double(payload) * data["gone"], 1)`, "4.9406564584124654e-324", 3 * many},
		{"errors that Try hides", `Try(Int(payload), 1)`, repeat("\x01", 1e6), many},
		{"zone files", `Try(Time(payload, "%Y %Z"), 1)`, "2026 ABC", many},
		{"user properties for each element", `user_properties["gone"]`, "{}", many},
		{"all user properties", `Len(user_properties)`, "{}", many},
		{"capture for each element", `captures["device"]`, "{}", many},
		{"levels for each element", `topic_levels[-1]`, "{}", many},
	}
}

// prepare gives the message a topic of 60 kB and 50,000 user properties.
func (w workload) prepare(tb testing.TB) (*Expression, *Env) {
	tb.Helper()
	env := newEnv(tb, w.payload)
	pattern, err := topic.ParsePattern("+/{device}/#")
	require.NoError(tb, err)
	env.Captures, env.Message.Topic = pattern.Captures, repeat("a", 30_000)+"/b"+repeat("/", 30_000)
	for i := range 50_000 {
		env.Message.UserProperties = append(env.Message.UserProperties, message.UserProperty{Key: strconv.Itoa(i)})
	}
	return mustCompile(tb, w.source), env
}

func (w workload) run(x *Expression, env *Env) (v value.Value, err error) {
	for i := 0; i < w.times && err == nil; i++ {
		v, err = x.Eval(env)
	}
	return v, err
}

func TestHostileMessagesSpendTheBudget(t *testing.T) {
	for _, w := range hostileWorkloads() {
		t.Run(w.name, func(t *testing.T) {
			require.LessOrEqual(t, len(w.payload), 2<<20)
			x, env := w.prepare(t)
			_, err := w.run(x, env)
			require.ErrorIs(t, err, value.ErrBudget)
			assert.ErrorAs(t, err, new(*PayloadError))
			assert.Zero(t, env.Budget.Left())
		})
	}
}

func TestNothingHidesASpentBudget(t *testing.T) {
	const greedy = `Replace(payload, "", payload)`
	payload := strconv.Quote(repeat("a", 100_000))
	for _, source := range []string{
		`Try(` + greedy + `, 1)`, `Coalesce([` + greedy + `, 1])`, `Compare(` + greedy + `, "==", nil)`, `IsString(` + greedy + `)`,
		`Contains(payload, ` + greedy + `)`, `Try(Contains("nan", ` + greedy + `), 1)`, `Try(Extract(payload, "(a?){1000}b"), 1)`,
	} {
		_, err := mustCompile(t, source).Eval(newEnv(t, payload))
		assert.ErrorIs(t, err, value.ErrBudget, source)

		condition, err := newCompiler(t).Condition(config.Expression(`Number("nan") != nil or `+source+` == 1`), Scope{})
		require.NoError(t, err)
		_, err = condition.Eval(newEnv(t, payload))
		assert.ErrorIs(t, err, value.ErrBudget, source)
	}
}

func TestOrdinaryLargePayloadsFit(t *testing.T) {
	readings := `{"limit":5,"l":[` + numbered(`{"id":"s#","t":21.5,"ok":true}`, ",", 30_000) + "]}"
	document := "<t>" + numbered(`<r id="s#"><v>21.5</v></r>`, "", 33_000) + "</t>"
	log := numbered("line # is fine", "\n", 55_000) + " t=42"
	for want, w := range map[string]workload{
		"21.5": {"", `JSONPath("$.l[?@.id == 's29999'].t")`, readings, 10},
		"Chrome": {
			"", `UserAgent(payload)["user_agent.name"]`,
			"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36", 900,
		},
		"s7":          {"", `JSONPathAll("$.l[?@.t > $.limit].id")[7]`, readings, 5},
		"s29999":      {"", `ParseJSON(payload)["l"][-1]["id"]`, readings, 30},
		"30000":       {"", `Len(data["l"])`, readings, 60},
		"90001":       {"", `Len(Leaves(data, "."))`, readings, 1},
		"s5":          {"", `data["l"][5]["id"]`, readings, 256},
		"33000":       {"", `XPath("count(//r[v > 20])")`, document, 5},
		"s32999":      {"", `XPath("/t/r[@id = 's32999']/@id")`, document, 20},
		"s9":          {"", `ParseXML(payload)["children"][9]["attributes"]["id"]`, document, 3},
		"<v>21.5</v>": {"", `GetXML(payload, "/t/r[9]/v")`, document, 3},
		"42":          {"", `Extract(payload, "t=(\\d+)")`, log, 60},
		"55000":       {"", `Len(Split(payload, "\n"))`, log, 10},
		"LINE 0":      {"", `Substring(ToUpperCase(payload), 0, 6)`, log, 60},
		"true":        {"", `Contains(payload, "t=42")`, log, 100},
		"21.50 C":     {"", `Format("%.2f %s", [Number(data["a"]), ToUpperCase(data["b"])])`, pair("21.5", "c"), 100_000},
	} {
		x, env := w.prepare(t)
		v, err := w.run(x, env)
		if assert.NoError(t, err, w.source) {
			assert.Equal(t, want, v.String(), w.source)
		}
	}
}
