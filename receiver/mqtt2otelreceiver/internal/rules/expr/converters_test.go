package expr_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// outcome gives an expression's result on a JSON payload as text: the value, its kind if it is nil, or the error.
func outcome(t *testing.T, source, payload string) string {
	t.Helper()
	compiler := expr.NewCompiler(expr.NoTables, 64)
	compiled, err := compiler.Expression(config.Expression(source), expr.Scope{})
	if err != nil {
		return "refused: " + err.Error()
	}
	decoder, err := decode.New(config.Decode{Format: "json"}, decode.Settings{MaxDepth: 64})
	require.NoError(t, err)
	decoded := &decode.Payload{Decoder: decoder, Budget: value.NewBudget(0)}
	env := expr.Env{
		Payload: decoded, Budget: decoded.Budget,
		Message: &message.Message{Received: time.Date(2026, 7, 1, 23, 0, 0, 0, time.UTC)},
	}
	decoded.Reset(&message.Message{Payload: payload})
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
		`[ParseScalar(" 1e2"), ParseScalar("TRUE"), ParseScalar("0x1"), ParseScalar("on")]`: `[1e2,true,"0x1","on"]`,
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

func TestWholeNumbersActAsIntegers(t *testing.T) {
	const payload = `{"id":3,"half":2.5,"million":1000000,"at":1773480400,"text":"21.5","list":[4,5],"none":"nan",
		"body":"{\"eui\":8121000000000000123,\"n\":5,\"l\":[1,2],\"s\":\"a\nb\"}"}`
	for source, want := range map[string]string{
		`Format("%03d %.1f %v%% %s", [data["id"], data["id"], data["million"], data["id"]])`: "003 3.0 1000000% 3",
		`Format("%[2]x %.0[2]f %[1]g %c", [data["half"], data["id"] * 25])`:                  "4b 75 2.5 K",
		`Format("%*d|%.1f|%.1f", [data["id"], data["id"], data["text"], Len("ab")])`:         "  3|21.5|2.0",
		`Format("%v", [data["list"]])`: "[4,5]",
		`Format("%s", [true])`:         "true",
		`Format("%d %d", [1])`:         "failed: Format: the format needs more values than the 1 given",
		`Format("%d", [data["none"]])`: "null",
		`Format("%d", [data["half"]])`: `failed: Format: "2.5" does not fit the verb %d`,
		`Hex(data["id"])`:              "0000000000000003",
		`Hex(Double(data["id"]))`:      "4008000000000000",
		`SpanID(data["id"])`:           "0000000000000003",
		`[IsInt(data["id"]), IsDouble(data["id"]), IsInt(data["half"]), IsInt(data["text"])]`: "[true,true,false,false]",
		`Substring("abcdefg", data["id"], data["id"])`:                                        "def",
		`UnixNano(Unix(data["at"], data["id"]))`:                                              "1773480400000000003",
		`UnixSeconds(Unix(data["million"] / 1000))`:                                           "1000",
		`ParseInt("12", data["id"])`:                                                          "5",
		`ParseSeverity(data["id"], {"warn": [{"range": {"min": 1, "max": 3}}]})`:              "warn",
		`data["id"] / 2`:                                 "1.5",
		`ParseJSON(data["body"])["eui"]`:                 "8121000000000000123",
		`ParseJSON(data["body"])["n"] / 2`:               "2.5",
		`ParseJSON(data["body"])["s"]`:                   "a\nb",
		`ParseJSON(data["body"])["l"][-1]`:               "2",
		`Split("a b c d", " ")[data["id"]]`:              "d",
		`Split("a b c", " ")[Len(Split("x y", " ")[0])]`: "b",
		`Keys({"a": ParseJSON(data["body"])})[-1]`:       "a",
		`Len(If(true, [data["list"]], 0)[0])`:            "2",
		`String(If(true, [data["list"][0], Omit(data, ["id", "half", "million", "at", "text", "none", "body"])], 0)[1])`: `{"list":[4,5]}`,
		`Bytes("01ff", "hex")[-1]`: "255",
		`Split("a", " ")[-2]`:      "failed: index -2 out of bounds",
		`data["list"][-1]`:         "5",
		`data["list"][-3]`:         "nothing",
	} {
		assert.Equal(t, want, outcome(t, source, payload), source)
	}
}

func TestDivisionKeepsTheFraction(t *testing.T) {
	const payload = `{"hex":"0080","word":87,"list":[1,2,3],"big":9007199254740993,"up":"1m30s"}`
	for source, want := range map[string]string{
		`ParseInt(data["hex"], 16) / 10`:        "12.8",
		`BitAnd(data["word"], 4095) / 100`:      "0.87",
		`Len(data["list"]) / 2`:                 "1.5",
		`Int(data["word"]) / Int(2)`:            "43.5",
		`5 / 2 * 2`:                             "5",
		`-7 / 2`:                                "-3.5",
		`Floor(7 / 2)`:                          "3",
		`Duration(data["up"]) / 60`:             "1.5",
		`Duration(data["up"]) / Duration("1h")`: "0.025",
		`UnixMilli(Unix(1, 500000000)) / 1000`:  "1.5",
		`Substring("abc", 0, 4 / 2)`:            "ab",
		`data["big"] / 3`:                       "3002399751580331",
		`data["big"] * data["big"]`:             "81129638414606680000000000000000",
		`1 / 0`:                                 "failed: attempted to divide by 0",
	} {
		assert.Equal(t, want, outcome(t, source, payload), source)
	}
}

func TestConvertersTakeAListFromThePayload(t *testing.T) {
	const payload = `{"rssi":[-104,null,"-72",-88],"empty":[],"words":["a","b"],"gaps":[null,"x"],"nets":["10.0.0.0/8"],
		"labels":[{"a":1},null,{"a":2,"b":3,"c":4}]}`
	for source, want := range map[string]string{
		`[Max(data["rssi"]), Min(data["rssi"])]`: "[-72,-104]",
		`Max(data["rssi"], -50)`:                 "-50",
		`Max([1, data["rssi"][0], 3])`:           "3",
		`Max(data["rssi"][0])`:                   "-104",
		`Max(data["rssi"][1], 1)`:                "null",
		`Max(data["empty"])`:                     "null",
		`Max(data["words"])`:                     `failed: Max: "a" is not a number`,
		`Merge(data["labels"])`:                  `{"a":2,"b":3,"c":4}`,
		`Merge(data["labels"][0])`:               `{"a":1}`,
		`Merge(data["gone"])`:                    "nothing",
		`Omit(data["labels"][2], data["words"])`: `{"c":4}`,
		`Concat(data["words"], "/")`:             "a/b",
		`Concat(Split("x y", " "), "/")`:         "x/y",
		`Concat(data["gaps"], "/")`:              "null",
		`Coalesce(data["gaps"])`:                 "x",
		`Coalesce(data["empty"])`:                "null",
		`Format("%s-%s", data["words"])`:         "a-b",
		`IsInCIDR("10.1.1.1", data["nets"])`:     "true",
	} {
		assert.Equal(t, want, outcome(t, source, payload), source)
	}
}

func TestTextAsDevicesWriteIt(t *testing.T) {
	for source, want := range map[string]string{
		`ParseInt("0x00E1", 16)`:                                   "225",
		`ParseInt(" -0X1f\r\n", 16)`:                               "-31",
		`ParseInt("0b101", 2)`:                                     "5",
		`ParseInt(data["digits"], 16)`:                             "4660",
		`ParseInt("0xg", 16)`:                                      `failed: ParseInt: "0xg" is not a whole number in base 16`,
		`ParseKeyValue("31;Bob's 3\" pipe;ID=7;RH=58;", "=", ";")`: `{"ID":"7","RH":"58"}`,
		`ParseKeyValue("only words")`:                              `failed: ParseKeyValue: "only words" holds no pair with the delimiter "="`,
		`Quantity("000318.042*kWh")`:                               `{"value":318.042,"unit":"kWh"}`,
		`Quantity("2 * 3")`:                                        `failed: Quantity: "2 * 3" is not one number followed by a unit`,
		`Duration("3T04:05:06")`:                                   "273906",
		`Duration(data["digits"], "ms")`:                           "1.234",
		`Compare(Duration("2:15", "h"), ">", 8000)`:                "true",
	} {
		assert.Equal(t, want, outcome(t, source, `{"digits":1234}`), source)
	}
}

func TestCompareAsAValue(t *testing.T) {
	const payload = `{"null":null,"n":5,"text":"5.0","codes":["1","05"],"numbers":[1,5]}`
	for source, want := range map[string]string{
		`[Compare(data["gone"], "==", nil), Compare(nil, "==", data["null"]), Compare(data["n"], "==", nil)]`: "[true,true,false]",
		`If(Compare(data["gone"]["deep"], "!=", nil), 1, 2)`:                                                  "2",
		`Compare(data["null"], ">", 1)`:                                                                       "null",
		`Compare(data["text"], "==", data["n"])`:                                                              "true",
		`ContainsValue(data["codes"], data["n"])`:                                                             "true",
		`ContainsValue([4, 5], data["text"])`:                                                                 "true",
		`ContainsValue(data["codes"], "5")`:                                                                   "false",
		`Index(data["numbers"], data["text"])`:                                                                "1",
	} {
		assert.Equal(t, want, outcome(t, source, payload), source)
	}
}

func TestTimesThatLeavePartsOut(t *testing.T) {
	for source, want := range map[string]string{
		`ParseTime("Mon Feb 16 08:00:00 2026", "UTC", "%c")`:                            "^2026-02-16T08:00:00Z$",
		`ParseTime("07:45 days", "UTC", "%H:%M days")`:                                  "^2026-07-01T07:45:00Z$",
		`ParseTime("Dec 30 10:00", "UTC", "%b %d %H:%M")`:                               "^2026-12-30T10:00:00Z$",
		`Time("Dec 30 10:00", "%b %d %H:%M", "UTC")`:                                    "^2026-12-30T10:00:00Z$",
		`Time("1999-12-30", "%Y-%m-%d", "UTC")`:                                         "^1999-12-30T00:00:00Z$",
		`ParseTime("2026-03-14 17:00 CST", "Asia/Shanghai", "%F %R %Z")`:                "^2026-03-14T09:00:00Z$",
		`ParseTime("2026-03-14 17:00 CST", "UTC", "%F %R %Z")`:                          "failed: .*set location",
		`ParseTime("2026-03-14 17:00:00 UTC", "Asia/Tokyo")`:                            "^2026-03-14T17:00:00Z$",
		`ParseTime("2026-07-14 17:00:00 CEST", "Europe/Berlin")`:                        "^2026-07-14T15:00:00Z$",
		`ParseTime("2026-03-14 17:00:00 CST")`:                                          "failed: .*set location",
		`UnixSeconds(ParseTime("31.01.2026 15:42", "Europe/Berlin", "%d.%m.%Y %H:%M"))`: "^1769870520$",
		`ParseTime(-5)`: "failed: .*before 1970",
	} {
		assert.Regexp(t, want, outcome(t, source, "{}"), source)
	}
}

func TestHexIsANumberBesideANumber(t *testing.T) {
	for source, want := range map[string]string{
		`BitAnd(data, 0x0FFF) / 100`:                              "0.87",
		`BitAnd(data, 0xFFF) + 0x10 - 0X1`:                        "102",
		`[Compare(data, "==", 0x1057), Compare(0x10, "<", data)]`: "[true,true]",
		`Compare(Bytes("1057", "hex"), "==", 0x1057)`:             "true",
		`Compare(Bytes("1057", "hex"), "==", data)`:               "false",
		`BitAnd(-1, 0xFFFFFFFFFFFFFFFF)`:                          "failed: BitAnd: bytes is not a number",
	} {
		assert.Equal(t, want, outcome(t, source, "4183"), source)
	}
}

func TestLargeNumbersAreExactOrAFailure(t *testing.T) {
	assert.Equal(t, "1", outcome(t, `Mod(data, 2)`, "9007199254740993"))
	assert.Equal(t, "-1.5", outcome(t, `Mod(data, 2)`, "-5.5"))
	assert.Contains(t, outcome(t, `Mod(data, 0)`, "9007199254740993"), "failed")
	assert.Contains(t, outcome(t, `Int(data)`, "3.4e38"), "failed: Int: the number does not fit")
}
