package translate

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
)

func TestMetrics(t *testing.T) {
	const xml = `<r id="7"><t u="C">1.5</t><n>1</n><n>2</n><on>true</on><s>text</s></r>`
	for _, c := range []struct {
		name, metric, payload string
		want                  []string
	}{
		{"the payload by default", `Name: m`, "4.5", []string{"m=4.5"}},
		{"untyped text is passed over", `Name: m`, "unavailable", nil},
		{"untyped digits in quotes too", `Name: m, Value: "JsonPath('a')"`, `{a: "4"}`, nil},
		{"an absent key fails", `Name: m, Value: "JsonPath('b')"`, `{a: 4}`, []string{"failures: 1"}},
		{"typed text", `Name: m, Value: "RegEx('\\d+')", SignalDataType: double`, "v=12", []string{"m=12"}},
		{"half to even", `Name: m, SignalDataType: Int`, "2.5", []string{"m=2 int"}},
		{"a type comes before the converter", `Name: m, SignalDataType: Long, ValueConverter: "[Value] * 10"`, "2.6", []string{"m=30 int"}},
		{"bool", `Name: m, SignalDataType: Bool`, "7", []string{"m=1 int"}},
		{"string", `Name: m, SignalDataType: String`, "7", nil},
		{"a comparison", `Name: m, Value: "Payload() == 'on'"`, "on", []string{"m=1"}},
		{"inactive", `Name: m, IsActive: false`, "1", nil},
		{
			"templates", `Name: "m.$(TopicPath('[1]'))", Unit: "$(JsonPath('u'))", Description: "by $(TopicPath('[0]'))", Value: 1`,
			`{u: 'W'}`,
			[]string{"m.b=1 W by a"},
		},
		{"a key from the message", `Name: m, Attributes: [{Key: "k$(Payload())", Value: 010}]`, "1", []string{"m=1 k1:010"}},
		{"only a formatter", `NameFormatter: "TopicPath('a')"`, "1", []string{"b=1"}},
		{
			"a boolean leaf", `ParseAs: {Type: Json}, Actions: [{When: ["[Value] == true"], Then: {Unit: up}}]`, "{a: true}",
			[]string{"a=1 up"},
		},
		{"a formatter", `Name: AbCd, NameFormatter: "'x.' + ToSnakeCase([Name])"`, "1", []string{"x.ab_cd=1"}},

		{
			"json", `Name: unused, ParseAs: {Type: Json, Separator: _}`, `{a: [{t: 1}, 2], s: "3", n: null, b: true}`,
			[]string{"a_0_t=1", "a_1=2", "b=1"},
		},
		{"json names", `ParseAs: {Type: Json, NameOnly: true}`, `{a: {t: 1}, b: {t: 2}, l: [3]}`, []string{"t=2", "l.0=3"}},
		{
			"typed json", `ParseAs: {Type: Json, NameOnly: true}, SignalDataType: Int`, `{a: {t: 1}, b: {t: "2"}, l: [3], s: "x"}`,
			[]string{"t=2 int", "l.0=3 int", "failures: 1"},
		},
		{"text for a converter", `ParseAs: {Type: Json}, ValueConverter: "[Value] == 'up' ? 1 : 0"`, `{a: {s: "up"}}`, []string{"a.s=1"}},
		{"xml", `ParseAs: {Type: Xml}`, xml, []string{"r.@id=7", "r.t=1.5", "r.n=2", "r.on=1"}},
		{"xml names", `ParseAs: {Type: Xml, NameOnly: true}`, xml, []string{"id=7", "t=1.5", "n=2", "on=1"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, start(t, withOtel("a/+", "Metrics: [{"+c.metric+"}]")).send("a/b", c.payload).lines())
		})
	}
}

func TestInstruments(t *testing.T) {
	for instrument, want := range map[string]string{
		"Gauge": "m=3", "Counter": "m=5 sum", "UpDownCounter": "m=5 updown", "Histogram": "m=5 histogram[0.5 2]",
		"AsynchronousGauge": "m=3", "AsynchronousCounter": "m=3 sum", "AsynchronousUpDownCounter": "m=3 updown",
	} {
		for _, form := range []string{"Instrument: %s", "Instrument: UpDownCounter, Actions: [{Then: {Instrument: %s}}]"} {
			r := start(t, withOtel("a", fmt.Sprintf("Metrics: [{Name: m, HistogramBucketBoundaries: [0.5, 2], "+form+"}]", instrument)))
			r.send("a", "2")
			assert.Equal(t, []string{want}, r.send("a", "3").lines(), instrument)
		}
	}
}

func TestAsynchronousInstrumentRepeats(t *testing.T) {
	r := start(t, withOtel("a", "Metrics: [{Name: held, Instrument: AsynchronousGauge}, {Name: plain}]"))
	r.send("a", "2")
	r.engine.Tick(arrival.Add(time.Minute), true)
	assert.Equal(t, []string{"held=2"}, r.flush().lines())
}

func TestActions(t *testing.T) {
	const a, b = `When: ["[Name] == 'a'"], `, `When: ["[Name] == 'b'"], `
	for _, c := range []struct {
		name, keys string
		want       []string
	}{
		{"ignore", `Actions: [{` + a + `Then: {Ignore: true}}]`, []string{"b=2"}},
		{
			"all conditions", `Actions: [{When: ["[Value] > 0", "[Type] == 'Default'", "[Name] != 'a'"], Then: {Ignore: true}}]`,
			[]string{"a=1"},
		},
		{
			"a description stays", `Description: d, Unit: u, Actions: [{` + a + `Then: {Unit: "$([Name])V"}}]`,
			[]string{"a=1 aV d", "b=2 u d"},
		},
		{"name, then formatter", `NameFormatter: "ToUpper([Name])", Actions: [{` + a + `Then: {Name: z}}]`, []string{"Z=1", "B=2"}},
		{
			"the last converter only, on the value as read",
			`ValueConverter: "[Value] + 100", Actions: [{` + a + `Then: {ValueConverter: "[Value] * 10"}},
 {When: ["[Value] == 1"], Then: {ValueConverter: "[Value] * 7", NameFormatter: "[Name] + '!'"}}, {When: ["[Value] == 1"], Then: {Unit: one}}]`,
			[]string{"a!=7 one", "b=102", "s=103"},
		},
		{"a type for text", `Actions: [{When: ["[Name] == 's'"], Then: {SignalDataType: Int}}]`, []string{"a=1", "b=2", "s=3 int"}},
		{
			"a type that exports nothing", `Actions: [{Then: {SignalDataType: String}}, {` + b + `Then: {SignalDataType: Double}}]`,
			[]string{"b=2"},
		},
		{
			"attributes", `Attributes: [{Key: x, Value: 1}, {Key: y, Value: 2}], TopicAttributes: t, Actions: [
 {` + a + `Then: {ClearAttributes: true, AddAttributes: [{Key: n, Value: "$([Name])"}]}}, {` + b + `Then: {RemoveAttributes: [x]}}]`,
			[]string{"a=1 n:a", "b=2 t:a y:2"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := start(t, withOtel("+", "Metrics: [{ParseAs: {Type: Json}, "+c.keys+"}]"))
			assert.Equal(t, c.want, r.send("a", `{a: 1, b: 2, s: "3"}`).lines())
		})
	}
}

type notes struct {
	worker.Observer
	lines []string
}

func (n *notes) Noted(_ worker.Place, level zapcore.Level, text string) {
	n.lines = append(n.lines, level.String()+" "+text)
}

func TestOutputAction(t *testing.T) {
	var observer notes
	r := start(t, withOtel("a", `Metrics: [{Name: m, Actions: [{When: ["[Value] > 5"],
 Then: {Ignore: true, Output: {Message: "$([Name]) is $([Value])", Level: Warning, Attributes: {site: x}}}}]}]`), &observer)
	assert.Equal(t, []string{"m=1"}, r.send("a", "1").lines())
	assert.Empty(t, r.send("a", "9").lines())
	assert.Equal(t, []string{"warn m is 9 site=x"}, observer.lines)
}

func TestTopicAttributes(t *testing.T) {
	for _, c := range []struct{ filter, pattern, topic, want string }{
		{"t/+/+/#", "_/site/id/%", "t/de/7/x/y", " id:7 site:de"},
		{"#", "_/site/id/%", "t/de/7", " id:7 site:de"},
		{"#", "_/site/id/%", "t/de", ""},
		{"t/#", "_/site", "t/de", " site:de"},
		{"t/#", "_/site", "t/de/7", ""},
		{"t/+/+", "_/site", "t/de/7", ""},
		{"t/+/+", "kind/a b/_c", "t/de/7", " _c:7 a b:de kind:t"},
		{"+/+/+", "k/k/_", "t/de/7", " k:de"},
		{"+/+/+", "a/%/c", "t/de/7", " a:t"},
		{"+/+/+", "a//c", "t/de/7", " a:t"},
	} {
		r := start(t, withOtel(c.filter, fmt.Sprintf("{TopicAttributes: %q, Metrics: [{Name: m}]}", c.pattern)))
		assert.Equal(t, []string{"m=1" + c.want}, r.send(c.topic, "1").lines(), "%+v", c)
	}
}

func TestAttributeOrder(t *testing.T) {
	r := start(t, withOtel("#", `
Attributes: [{Key: a, Value: processor}, {Key: b, Value: processor}]
Metrics:
- {Name: m, TopicAttributes: _/c, Attributes: [{Key: b, Value: rule}, {Key: c, Value: rule}]}
- {Name: n, CreateAttributesFromUserProperties: false}`))
	properties := []message.UserProperty{{Key: "a", Value: "sent"}, {Key: "d", Value: "$(1+1)"}}
	assert.Equal(t, []string{"m=1 a:processor b:rule c:y d:$(1+1)", "n=1 a:processor b:processor"},
		r.send("x/y", "1", properties...).lines())
	assert.Equal(t, "m=1 a:processor b:rule c:rule", r.send("x", "1").lines()[0])
}

func TestScopesAndResource(t *testing.T) {
	out := start(t, version+brokers+`
OtelConnections: [{ServiceName: s, ServiceNamespace: ns, Endpoint: {Address: 127.0.0.1}}]
OtelScopes: [{Name: first, Version: 2.10, Attributes: [{Key: k, Value: v}]}, {Name: second}]
Processors:
- Mqtt: {Subscriptions: [{Topic: a}]}
  Otel: {Metrics: [{Name: a}, {Name: b, OtelScope: second}, {Name: c, OtelScope: undeclared}]}`).send("a", "1")
	var scopes []string
	for _, p := range out.points {
		scopes = append(scopes, fmt.Sprint(p.scope.Name(), " ", p.scope.Version(), " ", p.scope.Attributes().AsRaw()))
	}
	require.Equal(t, []string{"first 2.10 map[k:v]", "second 1.0.0 map[]", "undeclared 1.0.0 map[]"}, scopes)
	assert.Equal(t, map[string]any{"service.name": "s", "service.namespace": "ns", "service.version": "1.0.0"}, out.points[0].resource)
}
