package worker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/shard"
)

func asShard(index, count int, rules string) string {
	return fmt.Sprintf("shard: {index: %d, count: %d}\n%s", index, count, rules)
}

func TestWhichRulesAreDivided(t *testing.T) {
	const (
		count  = `items: [{name: n, type: counter}]`
		device = `{name: a, topics: ["a/{device}"], ` + count + `}`
		job    = `{name: a, topics: ["a/{machine}"], span_group: g, start: "true", span: 'Concat([captures["machine"], data["id"]], "/")'}`
	)
	metrics := func(rules ...string) string { return "metrics: [" + strings.Join(rules, ", ") + "]" }
	withItem := func(keys string) string {
		return metrics(`{name: a, topics: ["a/{device}"], items: [{name: n, ` + keys + `}]}`)
	}
	second := func(topic, keys string) string { return metrics(device, `{name: b, topics: ["`+topic+`"], `+keys+`}`) }
	for name, c := range map[string]struct{ rules, whole string }{
		"a capture":             {metrics(device), ""},
		"no capture":            {metrics(`{name: a, topics: ["a/+"], ` + count + `}`), "a"},
		"a hidden capture":      {metrics(`{name: a, topics: ["a/{_d}"], ` + count + `}`), "a"},
		"one made an attribute": {metrics(`{name: a, topics: ["a/{_d}"], attributes: [{key: d, value: 'captures["_d"]'}], ` + count + `}`), ""},
		"one made a resource": {
			metrics(`{name: a, topics: ["a/{_d}"], resource_attributes: [{key: d, value: 'captures["_d"]'}], ` + count + `}`), "",
		},
		"replaced by the item":  {withItem(`attributes: [{key: device, value: 'ToLowerCase(captures["device"])'}]`), "a"},
		"removed":               {withItem(`overrides: [{where: data > 1, remove_attributes: [device]}]`), "a"},
		"cleared":               {withItem(`overrides: [{where: data > 1, clear_attributes: true}]`), "a"},
		"renamed":               {withItem(`overrides: [{clear_attributes: true, attributes: [{key: id, value: 'captures["device"]'}]}]`), ""},
		"cleared when dropped":  {withItem(`overrides: [{where: data > 1, drop: true, clear_attributes: true}]`), ""},
		"missing from a topic":  {metrics(`{name: a, topics: ["a/{device}", "b/+"], ` + count + `}`), "a"},
		"at different levels":   {metrics(`{name: a, topics: ["a/{site}/{device}", "b/{device}/{site}"], ` + count + `}`), ""},
		"two rules that agree":  {second("b/{device}/x", count), ""},
		"two that do not":       {metrics(`{name: a, topics: ["a/{x}/{y}"], `+count+`}`, `{name: b, topics: ["b/{y}/{x}"], `+count+`}`), "a b"},
		"other attributes":      {second("b/{room}", count), ""},
		"a device in a payload": {second("b", `attributes: [{key: device, value: data}], `+count), "a b"},
		"any attribute":         {second("b", `attributes_from: [data], `+count), "a b"},
		"another name":          {second("b", `attributes_from: [data], items: [{name: m}]`), "b"},
		"any name":              {second("b", `attributes_from: [data], items: [{flatten: data}]`), "a b"},
		"another prefix":        {second("b", `attributes_from: [data], items: [{name_from: 'Concat(["m", payload], ".")'}]`), "b"},
		"a new name":            {second("b", `attributes_from: [data], items: [{name: m, overrides: [{where: qos > 0, name: n}]}]`), "a b"},
		"a span of a machine":   {"traces: [" + job + "]", ""},
		"a span of a payload":   {`traces: [{name: a, topics: ["a/{machine}"], start: "true", span: 'data["id"]'}]`, "a"},
		"an end elsewhere":      {"traces: [" + job + `, {name: b, topics: ["b/{machine}"], span_group: g, end: "true", span: payload}]`, "a b"},
		"a parent elsewhere":    {"traces: [" + job + `, {name: b, topics: ["b/{machine}"], span_group: g, parent_span: payload}]`, "a b"},
		"a log that reads it":   {"traces: [" + job + "]\n" + `logs: [{name: b, topics: ["b/{machine}"], span_group: g, span: payload}]`, "a b"},
		"a log of its machine": {
			"traces: [" + job + "]\n" + `logs: [{name: b, topics: ["b/{m}"], span_group: g, span: 'Concat([captures["m"], payload], "/")'}]`, "",
		},
		"Sparkplug": {metrics(device, `{name: b, topics: ["spBv1.0/{plant}/+/{edge}/#"], decode: {format: sparkplug_b}}`), ""},
		"Sparkplug without its node": {metrics(`{name: a, topics: ["spBv1.0/x/#"], decode: {format: sparkplug_b}}`,
			`{name: b, topics: ["spBv1.0/y/+/{_node}/#"], decode: {format: sparkplug_b}}`), "a b"},
		"discovery":                {"discovery: {homie: {}, home_assistant: {}}\n" + metrics(device), ""},
		"discovery without its ID": {"discovery: {homie: {overrides: [{remove_attributes: [device_id]}]}}", "homie"},
	} {
		t.Run(name, func(t *testing.T) {
			whole := slices.Sorted(maps.Keys(compile(t, asShard(0, 3, c.rules), program.Settings{}).WhyWhole))
			assert.Equal(t, c.whole, strings.Join(whole, " "))
		})
	}
}

func TestShardErrorsNameTheRuleAndTheKey(t *testing.T) {
	rule := func(keys string) string {
		return `metrics: [{name: a, topics: ["a/{site}/{_d}"], items: [{name: n}], ` + keys + `]`
	}
	for rules, want := range map[string]string{
		rule("shard_by: _d}"): `rule "a": shard_by: the rule cannot be divided, since the series of "n" do not always carry the value of {_d}`,
		rule("shard_by: x}"):  `rule "a": shard_by: the rule cannot be divided, since its topic a/+/+ has no capture {x}`,
		rule(`shard_by: site}, {name: b, topics: [b], attributes: [{key: site, literal: x}], items: [{name: n}]}`): `with rule "b"`,
		`logs: [{name: a, topics: ["spBv1.0/+/+/+/{d}"], shard_by: d, decode: {format: sparkplug_b}}]`:             "always divided by group and node",
		"shard: {count: 3}":           "shard.index: is required",
		"shard: {index: 3, count: 3}": "must be from 0 to 2",
		"shard: {index: 0}":           "shard.count: must be",
	} {
		_, err := builtin.Compile(configtest.Rules(t, rules), program.Settings{})
		assert.ErrorContains(t, err, want)
	}
}

const plantRules = `
discovery: {home_assistant: {}}
sparkplug: {request_rebirth: true}
tables: {meta: {topic: "meta/{id}", key: id}}
metrics:
  - name: meters
    topics: ["meter/{site}/{device}"]
    shard_by: device
    attributes_from: ['Lookup("meta", captures["device"], nil)']
    items: [{name: energy, type: total, hold: 1h}, {name: readings, type: counter, value: 1}]
  - name: sites
    topics: ["status/{site}"]
    items: [{name: online, type: availability, value: payload}, {name: changes, type: counter, value: 1}]
  - {name: all, topics: ["meter/#"], items: [{name: all, type: counter, value: 1}]}
  - {name: plant, topics: ["spBv1.0/#"], decode: {format: sparkplug_b}}
logs: [{name: log, topics: ["meter/{site}/{device}"]}]
traces:
  - {name: jobs, topics: ["job/{machine}/{_step}"], span: 'captures["machine"]', start: 'payload == "1"', end: 'payload == "2"'}`

const plantDevices = 12

// feedPlant sends what gives each device state of every kind.
func feedPlant(send func(topic, payload string)) {
	level := spb.Metric(spb.Name("level"), spb.Alias(1), spb.Type(spb.Double), spb.DoubleValue(1))
	for i := range plantDevices {
		id := fmt.Sprint("d", i)
		send("meta/"+id, `{"room": "r"}`)
		send("meter/north/"+id, "5")
		send("spBv1.0/g/NBIRTH/"+id, spb.Payload(epoch.UnixMilli(), 0, spb.BdSeq(0), level))
		send("spBv1.0/g/DBIRTH/"+id+"/pump", spb.Payload(epoch.UnixMilli(), 1, level))
		send("homeassistant/sensor/"+id+"/w/config", `{"stat_t":"`+id+`/w","avty_t":"bridge","dev_cla":"power","dev":{"ids":"`+id+`"}}`)
		send(id+"/w", "40")
		send("job/"+id+"/start", "1")
	}
	send("bridge", "online")
	send("status/north", "online")
}

// replica is a worker that gets only what the intake would let through.
type replica struct {
	*harness
	given []string
}

func newReplica(t *testing.T, rules string) *replica {
	t.Helper()
	r := &replica{}
	r.harness = startWith(t, rules, Settings{Publish: func(topic string, _ []byte) { r.given = append(r.given, "publish "+topic) }})
	return r
}

func (r *replica) receive(topic, payload string) {
	if route, ok := r.program.Route(topic); ok && route != program.Elsewhere {
		r.put(topic, payload)
	}
	r.collect()
}

func (r *replica) collect() {
	built := output.Build(r.Worker.Flush())
	for metric := range output.EachMetric(built.Metrics...) {
		r.given = append(r.given, r.points(metric)...)
	}
	for _, logs := range built.Logs {
		r.given = append(r.given, slices.Repeat([]string{"log"}, logs.LogRecordCount())...)
	}
	for _, traces := range built.Traces {
		r.given = append(r.given, slices.Repeat([]string{"span"}, traces.SpanCount())...)
	}
}

func (r *replica) waitAMinute() {
	r.now = r.now.Add(time.Minute)
	r.Tick(r.now, true)
	r.collect()
}

func TestShardsTogetherGiveWhatOneReplicaGives(t *testing.T) {
	play := func(rules string) []string {
		r := newReplica(t, rules)
		feedPlant(r.receive)
		r.waitAMinute()
		for i := range plantDevices {
			r.receive(fmt.Sprint("job/d", i, "/end"), "2")
			r.receive(fmt.Sprint("spBv1.0/g/NDATA/d", i), spb.Payload(r.now.UnixMilli(), 2, spb.Metric(spb.Alias(1), spb.DoubleValue(2))))
			r.receive(fmt.Sprint("spBv1.0/g/NDATA/unborn", i), spb.Payload(r.now.UnixMilli(), 2, spb.Metric(spb.Alias(1), spb.DoubleValue(2))))
			r.receive(fmt.Sprint("spBv1.0/g/NDEATH/d", i), spb.Payload(r.now.UnixMilli(), 0, spb.BdSeq(0)))
		}
		r.receive("status/north", "offline")
		r.receive("bridge", "offline")
		r.waitAMinute()
		return r.given
	}
	want := play(plantRules)
	for _, line := range (lines{"energy{device=d1,room=r,site=north} ended", "span", "log", "publish spBv1.0/g/NCMD/unborn11"}) {
		require.True(t, slices.Contains(want, line), line)
	}
	var got []string
	for index := range 3 {
		given := play(asShard(index, 3, plantRules))
		assert.Greater(t, len(given), len(want)/10)
		got = append(got, given...)
	}
	assert.ElementsMatch(t, want, got)
}

func TestAStartWithAnotherCountDropsTheStateOfOtherShards(t *testing.T) {
	before := newReplica(t, plantRules)
	feedPlant(before.receive)
	before.waitAMinute()
	for index := range 3 {
		after := newReplica(t, asShard(index, 3, plantRules))
		before.state.All(func(key string, record []byte) { require.NoError(t, after.state.Restore(key, record)) })
		after.now = before.now
		after.Bind(after.now)
		after.collect()
		assert.Empty(t, after.given, "no end points and no cut spans")

		fresh := newReplica(t, asShard(index, 3, plantRules))
		feedPlant(fresh.receive)
		fresh.waitAMinute()
		assert.Equal(t, fresh.state.Series.Len(), after.state.Series.Len())
		assert.Equal(t, fresh.state.Spans.Len(), after.state.Spans.Len())
		assert.ElementsMatch(t, sparkplugRecords(fresh), sparkplugRecords(after))
		fresh.given = nil
		fresh.waitAMinute()
		after.waitAMinute()
		assert.ElementsMatch(t, fresh.given, after.given)
	}
}

func sparkplugRecords(r *replica) (keys []string) {
	r.state.All(func(key string, _ []byte) {
		if strings.HasPrefix(key, "sparkplug_b/") {
			keys = append(keys, key)
		}
	})
	return keys
}

func TestTheRulesOfOneDeviceStayTogether(t *testing.T) {
	const rules = `
metrics: [{name: a, topics: ["tele/{device}/SENSOR"], items: [{name: n}]}]
logs: [{name: b, topics: ["{_kind}/log/{id}"]}]`
	owner := shard.Whole.With("kiln").Among(5)
	for index := range 5 {
		compiled := compile(t, asShard(index, 5, rules), program.Settings{})
		for _, topic := range []string{"tele/kiln/SENSOR", "oven/log/kiln"} {
			route, ok := compiled.Route(topic)
			assert.True(t, ok)
			assert.Equal(t, index == owner, route != program.Elsewhere)
		}
		_, ok := compiled.Route("unknown")
		assert.False(t, ok)
	}
}
