package worker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

func TestItems(t *testing.T) {
	for name, test := range map[string]struct {
		keys, payload string
		want          lines
	}{
		"default is for absent only": {
			`items: [{name: a, value: 'data["a"] * 2', default: 7}, {name: b, value: 'data["b"]', default: 7}, {name: c, value: 'data["c"]', default: 7, optional: true}]`,
			`{"b":null,"c":"?"}`,
			lines{"a 7"},
		},
		"int rounds half to even": {
			`for_each: data, items: [{name: n, value_type: int}]`, `[0.5,1.5,"2.5",-3.5]`, lines{"n int(0)", "n int(2)", "n int(2)", "n int(-4)"},
		},
		"a missing value excuses its name": {
			`items: [{name_from: 'data["n"]', unit_from: 'data["u"]', value: 'data["v"]', optional: true}]`, `{}`, nil,
		},
		"a null name is no reading":                          {`items: [{name_from: 'Concat(["x", data["n"]], ".")', value: 1}]`, `{"n":null}`, nil},
		"where spares for_each a payload that is not for it": {`where: 'topic != "d/a"', for_each: data, items: [{name: n}]`, `ON`, nil},
		"an optional format selects payloads":                {`decode: {format: xml, optional: true}, items: [{name: n, type: counter}]`, `{}`, nil},
		"for_each over a scalar":                             {`for_each: data, items: [{name: n, attributes: [{key: k, value: element.key}]}]`, `4`, lines{"n{k=0} 4"}},
		"for_each over a lone element": {
			`decode: {format: xml}, for_each: 'data["r"]["v"]', items: [{name_from: 'element.value["@n"]'}]`, `<r><v n="x">4</v></r>`, lines{"x 4"},
		},
		"for_each over rows": {
			`decode: {format: csv, delimiter: ";", decimal_separator: ","}, for_each: data, items: [{name: t, value: 'element.value["t"]'}]`,
			"id;t\n1;20,5\n2;\n3;21",
			lines{"t 20.5", "t 21"},
		},
		"flatten": {
			`items: [{name: p, flatten: data, separator: _}]`, `{"a":{"b":1,"on":true},"l":[2,{"c":3}],"s":"4","n":null}`,
			lines{"p_a_b 1", "p_a_on 1", "p_l_0 2", "p_l_1_c 3"},
		},
		"flatten with a prefix that ends itself": {`items: [{name: p_, flatten: data}]`, `{"a":{"b":1}}`, lines{"p_a.b 1"}},
		"flatten a scalar":                       {`items: [{name: p, flatten: data}]`, `5`, lines{"p 5"}},
		"flatten with name_only":                 {`items: [{flatten: data, name_only: true}]`, `{"a":{"t":1,"l":[2]},"b":{"t":3}}`, lines{"t 3", "l.0 2"}},
		"flatten XML": {
			`decode: {format: xml}, items: [{flatten: data}]`, `<r id="x"><t max="9">1.5</t><s>ON</s><w>word</w></r>`,
			lines{"r.t.@max 9", "r.t 1.5", "r.s 1"},
		},
		"flatten with where and name_from": {
			`items: [{flatten: 'Omit(data, ["id"])', where: 'item.value > 0', name_from: 'ToLowerCase(item.name)'}]`, `{"id":1,"A":1,"B":0}`, lines{"a 1"},
		},
		"overrides see the result of those before": {
			`attributes: [{key: raw, literal: true}], items: [{flatten: data, overrides: [
				{where: 'item.name == "secret"', drop: true},
				{where: 'HasSuffix(item.name, "F")', name: temp, value: '(item.value - 32) * 5 / 9', attributes: [{key: was, value: item.name}]},
				{where: 'item.name == "temp" and item.value == 100', unit: Cel, remove_attributes: raw},
				{where: 'item.name == "bare"', clear_attributes: true}]}]`,
			`{"secret":1,"boilerF":212,"other":2,"bare":3}`,
			lines{"temp{was=boilerF} 100 Cel", "other{raw=true} 2", "bare 3"},
		},
		"an override may turn text into a number": {
			`items: [{name: mode, overrides: [{where: 'item.value == "heat"', value: 2}]}]`, `"heat"`, lines{"mode 2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, oneRule(test.keys))
			assert.Equal(t, test.want, h.send("d/a", test.payload))
			for counter := range h.counts() {
				assert.NotContains(t, counter, "failures")
			}
		})
	}
}

func TestLaterAttributesWin(t *testing.T) {
	h := start(t, `
metrics:
  - name: r
    topics: ["{b}/{c}/{_hidden}"]
    attributes_from: [user_properties]
    attributes: [{key: c, literal: rule}, {key: d, literal: rule}, {key: gone, value: 'data["x"]', optional: true}]
    items: [{name: n, attributes: [{key: d, literal: item}]}, {name: m}]
`)
	h.Process(&message.Message{
		Topic: "capture/capture/x", Payload: "1", Received: epoch,
		UserProperties: []message.UserProperty{{Key: "a", Value: "property"}, {Key: "b", Value: "property"}},
	})
	assert.Equal(t, lines{"n{a=property,b=capture,c=rule,d=item} 1", "m{a=property,b=capture,c=rule,d=rule} 1"}, h.output())
}

func TestRuleRunsOnceByItsFirstEntry(t *testing.T) {
	h := start(t, `metrics: [{name: r, items: [{name_from: 'vars["n"]'}], topics: [{filter: a/b, vars: {n: narrow}}, {filter: "#", vars: {n: wide}}]}]`)
	assert.Equal(t, lines{"narrow 1"}, h.send("a/b", "1"))
	assert.Equal(t, lines{"wide 1"}, h.send("c", "1"))
	consumer, ok := h.program.Route("c")
	require.True(t, ok)
	assert.Equal(t, "r|#", h.program.Filters()[consumer].String())
	_, ok = h.program.Route("$SYS/x")
	assert.False(t, ok)
}

func TestPointsShareResourcesScopesAndMetrics(t *testing.T) {
	h := start(t, `
metrics:
  - name: r
    topics: ["{_site}/{device}"]
    resource_attributes: [{key: site, value: 'captures["_site"]'}]
    scope: {name: plant, version: "2", attributes: [{key: tier, literal: 1}]}
    items: [{name: n, description: Text}]
`)
	for _, topic := range []string{"north/a", "south/a", "north/b"} {
		h.put(topic, "1")
	}
	batches, _ := h.Flush()
	require.Len(t, batches, 1)
	require.Equal(t, 2, batches[0].ResourceMetrics().Len())
	north := batches[0].ResourceMetrics().At(0)
	assert.Equal(t, map[string]any{"site": "north"}, north.Resource().Attributes().AsRaw())
	scope := north.ScopeMetrics().At(0)
	assert.Equal(t, "plant 2 {tier=1}", fmt.Sprint(scope.Scope().Name(), " ", scope.Scope().Version(), " ", spell(scope.Scope().Attributes())))
	assert.Equal(t, "Text", scope.Metrics().At(0).Description())
	assert.Equal(t, lines{"n 1", "n{device=b} 1"}, h.points(scope.Metrics().At(0)))
}

func TestBatchesStayUnderTheLimitOfGRPC(t *testing.T) {
	h := start(t, `
metrics: [{name: m, topics: "#", for_each: 'data["l"]', attributes: [{key: k, value: 'data["k"]'}], items: [{name: n}]}]
logs: [{name: l, topics: "#", decode: {format: json}, for_each: 'data["l"]', body: 'data["k"]'}]
`)
	h.put("t", `{"k":[`+strings.Repeat(`0.5,{"":-1},`, 100)+`""],"l":[`+strings.Repeat("1,", 2999)+`1]}`)
	assert.True(t, h.Full())
	metrics, logs := h.Flush()
	points, records := 0, 0
	for _, batch := range metrics {
		points += batch.DataPointCount()
		assert.Less(t, new(pmetric.ProtoMarshaler).MetricsSize(batch), 4<<20)
	}
	for _, batch := range logs {
		records += batch.LogRecordCount()
		assert.Less(t, new(plog.ProtoMarshaler).LogsSize(batch), 4<<20)
	}
	assert.Equal(t, []int{3000, 3000}, []int{points, records})
	assert.False(t, h.Full())
}

func TestSeverity(t *testing.T) {
	h := start(t, `logs: [{name: r, topics: "#", severity: data, min_severity: debug}, {name: fixed, topics: fixed, severity: warn}]`)
	for text, want := range map[string]string{"DBG": "Debug", "Information": "Info", "notice": "Info2", "error3": "Error3", "17": "Error", "crit": "Fatal"} {
		assert.Equal(t, lines{want + " " + text}, h.send("t", text))
	}
	assert.Equal(t, lines{"Warn trace"}, h.send("fixed", "trace"))
	h.Process(&message.Message{Topic: "t", Payload: "info", Retained: true, Received: epoch})
	assert.Equal(t, counts{"skipped r/min_severity": 1, "skipped r/retained": 1}, h.counts())
}

func TestRuleWithoutAPipelineIsLeftOutWithAWarning(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	onlyLogs := func(signal pipeline.Signal) bool { return signal == pipeline.SignalLogs }
	compiled := compile(t, oneRule(twoItems)+"\nlogs: [{name: l, topics: x}]", program.Settings{HasPipeline: onlyLogs, Logger: zap.New(core)})
	assert.Equal(t, []program.RuleFilter{{Rule: "l", Filter: "x"}}, compiled.Filters())
	assert.Equal(t, 1, logs.FilterField(zap.String("rule", "r")).Len())
}

func TestFaultsNameRuleItemAndKey(t *testing.T) {
	item := func(keys string) string { return oneRule(`items: [{name: i, ` + keys + `}]`) }
	rule := func(keys string) string { return oneRule(`items: [{name: i}], ` + keys) }
	for rules, want := range map[string]string{
		`logs: [{topics: a}]`:                                                    `logs[0]: name: is required`,
		`logs: [{name: r, topics: a}, {name: r, topics: a}]`:                     `rule "r": name: is used by another`,
		`logs: [{name: r}]`:                                                      `rule "r": topics: `,
		`logs: [{name: r, topics: [a, "a/#/b"]}]`:                                `rule "r": topics[1]: "a/#/b"`,
		`logs: [{name: r, topics: a, min_severity: loud}]`:                       `rule "r": min_severity: `,
		`temporality: Delta`:                                                     `temporality: "Delta" is not one of`,
		`limits: {series_idle: 3600}`:                                            `limits.series_idle: 3.6µs is under 1ms`,
		`limits: {series: 0}`:                                                    `limits.series: `,
		`lookups: {t: [{from: a, to: 1}, {from: a, to: 2}]}`:                     `lookups.t[1].from: `,
		oneRule(`items: []`):                                                     `rule "r": items: `,
		oneRule(`items: [{value: 1}]`):                                           `rule "r": item "items[0]": name: `,
		rule(`retained: true_`):                                                  `rule "r": retained: `,
		rule(`where: 'data =='`):                                                 `rule "r": where: `,
		rule(`timestamp: {value: data, location: Mars/Base}`):                    `rule "r": timestamp.location: `,
		rule(`timestamp: {value: data, layout: "2006-01"}`):                      `rule "r": timestamp.layout: `,
		rule(`timestamp: {unit: s}`):                                             `rule "r": timestamp.value: `,
		rule(`decode: {format: yaml}`):                                           `rule "r": decode.format: `,
		rule(`decode: {pattern: x}`):                                             `rule "r": decode.pattern: does not apply`,
		rule(`decode: {format: regex, pattern: "(x)"}`):                          `rule "r": decode.pattern: has no named group`,
		rule(`decode: {format: grok, pattern: "%{NO:x}"}`):                       `rule "r": decode.pattern: `,
		rule(`decode: {charset: klingon}`):                                       `rule "r": decode.charset: `,
		rule(`decode: {group_separator: "."}`):                                   `rule "r": decode.group_separator: `,
		rule(`error_handling: {retry_after: 60}`):                                `rule "r": error_handling.retry_after: `,
		rule(`attributes: [{key: k}]`):                                           `rule "r": attributes.k: needs either`,
		rule(`attributes: [{key: k, literal: 2026-01-02}]`):                      `rule "r": attributes.k.literal: `,
		item(`value: 'data["x"'`):                                                `rule "r": item "i": value: `,
		item(`type: sum`):                                                        `rule "r": item "i": type: "sum" is not one of`,
		item(`name_from: topic`):                                                 `rule "r": item "i": name_from: cannot`,
		item(`flatten: data, value: data`):                                       `rule "r": item "i": value: cannot`,
		item(`type: counter, hold: 1m`) + "\ntemporality: delta":                 `rule "r": item "i": hold: cannot repeat a counter`,
		item(`type: state`):                                                      `item "i": states: is required`,
		item(`type: state, states: [heat, HEAT]`):                                `item "i": states: "HEAT" is empty, or listed twice`,
		item(`type: state, states: [a], attributes: [{key: state, literal: x}]`): `item "i": states: the type sets the attribute state`,
		item(`type: presence`):                                                   `item "i": timeout: is required`,
		item(`type: presence, timeout: 2h, hold: 1h`):                            `item "i": timeout: must be shorter than hold`,
		item(`type: info, value: data`):                                          `item "i": value: applies only`,
		item(`wraps_at: 128`):                                                    `item "i": wraps_at: applies only`,
		item(`type: total, wraps_at: 128, monotonic: false`):                     `item "i": wraps_at: cannot`,
		item(`numeric_text: true`):                                               `item "i": numeric_text: applies only`,
		oneRule(`for_each: [data, data, data, data, data], ` + twoItems):         `rule "r": for_each: has 5 levels`,
		oneRule(`for_each: [data, parent.value], ` + twoItems):                   `rule "r": for_each[1]: `,
		item(`buckets: [1]`):                                                     `rule "r": item "i": buckets: applies only`,
		item(`type: histogram, buckets: [2, 1]`):                                 `rule "r": item "i": buckets: must be`,
		item(`overrides: [{}, {value: nope}]`):                                   `rule "r": item "i": overrides[1].value: `,
	} {
		_, err := builtin.Compile(configtest.Rules(t, rules), program.Settings{})
		assert.ErrorContains(t, err, want, rules)
	}
}

func TestBatchIsBuiltAnewEachTime(t *testing.T) {
	h := start(t, "temporality: delta\n"+oneRule(`items: [{name: h, type: histogram, buckets: [1]}]`)+"\nlogs: [{name: l, topics: '#'}]")
	h.put("d/a", "2")
	batches := h.Worker.Flush()
	first := output.Build(batches)
	first.Metrics[0].ResourceMetrics().RemoveIf(func(pmetric.ResourceMetrics) bool { return true })
	first.Logs[0].ResourceLogs().RemoveIf(func(plog.ResourceLogs) bool { return true })
	second := output.Build(batches)
	again := second.Metrics[0].ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0)
	assert.Equal(t, lines{"h count=1 sum=2 min=2 max=2 [0 1]"}, h.points(again))
	assert.Equal(t, 1, second.Logs[0].LogRecordCount())
}
