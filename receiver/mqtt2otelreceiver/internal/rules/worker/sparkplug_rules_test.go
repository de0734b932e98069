package worker

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

func declareText(name, text string) string {
	return spb.Metric(spb.Name(name), spb.Type(spb.String), spb.StringValue(text))
}

func TestSparkplugAttributesFollowTheCaptures(t *testing.T) {
	for pattern, want := range map[string]string{
		"spBv1.0/#":                        "amps@d 2",
		"spBv1.0/g/+/n/d":                  "amps@d 2",
		"spBv1.0/{group}/+/{node}/#":       "amps@d 2",
		"spBv1.0/{site}/+/+/{machine}":     "amps{machine=d,node=n,site=g} 2",
		"spBv1.0/{_site}/+/{_node}/#":      "amps{device=d} 2",
		"spBv1.0/+/+/+/{rest...}":          "amps{group=g,node=n,rest=d} 2",
		"spBv1.0/{node}/{_type}/{group}/#": "amps{device=d,group=n,node=g} 2",
	} {
		p := startPlant(t, fmt.Sprintf(`metrics: [{name: r, topics: [%q], decode: {format: sparkplug_b}}]`, pattern))
		assert.Equal(t, lines{want, "online@d 1"}, p.publish("g/DBIRTH/n/d", declare("amps", 1, 2)), pattern)
	}
}

func TestSparkplugPassesOverWhatIsNoNumber(t *testing.T) {
	p := startPlant(t, plantRule(""))
	assert.Equal(t, lines{"on 1", "online 1"}, p.publish("g/NBIRTH/n", spb.BdSeq(1), declareText("digits", "12"),
		spb.Metric(spb.Name("on"), spb.Type(spb.Boolean), spb.BooleanValue(true)),
		spb.Metric(spb.Name("Node Control/Rebirth"), spb.Type(spb.Boolean), spb.BooleanValue(false)),
		spb.Metric(spb.Name("torn array"), spb.Type(spb.ArrayOf(spb.Int16)), spb.BytesValue("abc")),
		spb.Metric(spb.Name("photo"), spb.Type(spb.Bytes), spb.BytesValue("abc")),
		spb.Metric(spb.Name("future"), spb.Type(99), spb.IntValue(1))))
	for key := range p.counts() {
		assert.NotContains(t, key, "failures")
	}
}

func TestSparkplugSkipsOtherTopics(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.bear()
	for _, topic := range []string{"g/NCMD/n", "g/DCMD/n/d", "STATE/scada", "g/NDATA/n/d", "g/DDATA/n", "g"} {
		assert.Empty(t, p.publish(topic, declare("volts", 1, 9)), topic)
	}
	assert.Equal(t, counts{"skipped r/format_mismatch": 6}, p.counts())
}

func TestSparkplugOwnItems(t *testing.T) {
	p := startPlant(t, plantRule(`items: [
		{name: plain, where: 'element.value["name"] == "volts"'},
		{name: energy, type: total, hold: 1m, where: 'element.value["name"] == "kWh"'},
		{name: step, type: state, states: [fill, stir], hold: 1m, value: 'element.value["text"]',
			where: 'element.value["name"] == "Step"'}]`))
	assert.Equal(t, lines{"energy 7", "online 1", "plain 1", "step{group=g,node=n,state=fill} 0", "step{group=g,node=n,state=stir} 1"},
		p.publish("g/NBIRTH/n", declare("volts", 1, 1), declare("kWh", 2, 7), declareText("Step", "Stir")))
	assert.Equal(t, lines{"energy 7", "online 1", "step{group=g,node=n,state=fill} 0", "step{group=g,node=n,state=stir} 1"},
		p.wait(time.Hour))
	assert.Equal(t, lines{"energy ended", "online 0", "step{group=g,node=n,state=fill} ended", "step{group=g,node=n,state=stir} ended"},
		p.publish("g/NDEATH/n"))
}

func TestSparkplugInfoLastsUntilItsOwnMetricChanges(t *testing.T) {
	p := startPlant(t, `metrics: [{name: r, topics: ["spBv1.0/{_group}/+/{_node}"], decode: {format: sparkplug_b}, items: [
		{name: recipe, type: info, hold: 1h, where: 'element.value["name"] == "Recipe"',
			attributes: [{key: is, value: 'element.value["text"]'}]}]}]`)
	assert.Equal(t, lines{"online 1", "recipe{is=Gouda} 1"},
		p.publish("g/NBIRTH/n", declare("volts", 1, 1), declareText("Recipe", "Gouda")))
	assert.Empty(t, p.publish("g/NDATA/n", report(1, 2)))
	assert.Equal(t, lines{"recipe{is=Edam} 1", "recipe{is=Gouda} ended"}, p.publish("g/NDATA/n", declareText("Recipe", "Edam")))
}

func TestSparkplugListInANestedLoop(t *testing.T) {
	p := startPlant(t, `metrics: [{name: r, topics: ["spBv1.0/{_group}/+/{_node}"], decode: {format: sparkplug_b},
		for_each: ['data["metrics"]', 'element.value["list"]'],
		items: [{name_from: 'parent.value["name"]', value: element.value, hold: 1h, attributes: [{key: i, value: element.key}]}]}]`)
	phases := spb.Metric(spb.Name("phases"), spb.Type(spb.ArrayOf(spb.UInt8)), spb.BytesValue("\xe6\xe7"))
	assert.Equal(t, lines{"online 1", "phases{i=0} 230", "phases{i=1} 231"}, p.publish("g/NBIRTH/n", declare("volts", 1, 1), phases))
	assert.Equal(t, lines{"online 1", "phases{i=0} ended", "phases{i=1} ended"}, p.publish("g/NBIRTH/n", declare("volts", 1, 1)))
}

func TestSparkplugOwnKeysReplaceTheDefaults(t *testing.T) {
	for keys, want := range map[string]string{
		``: "volts 1 ..-9s",
		`timestamp: {value: 'data["timestamp"]'}`:                                            "volts 1 ..1s",
		`for_each: 'data["metrics"]', items: [{name: own, value: 'element.value["value"]'}]`: "own 1 ..1s",
		`items: [{name: keys, value: 'Len(element.value)'}]`:                                 "keys 11 ..-9s",
		`items: [{name: sent, value: 'Len(data["metrics"]) + element.key'}]`:                 "sent 1 ..-9s",
	} {
		p := startPlant(t, plantRule(keys))
		p.withTimes = true
		assert.ElementsMatch(t, lines{"online 1 ..1s", want}, p.publish("g/NBIRTH/n", declare("volts", 1, 1, at(-9))), keys)
	}
}

func TestSparkplugMessageWithoutATimeTakesTheArrival(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.withTimes = true
	assert.Equal(t, lines{"online 1 ..1s", "volts 1 ..1s"},
		p.deliver(message.Message{Topic: "g/NBIRTH/n", Payload: declare("volts", 1, 1)}))
	assert.NotContains(t, fmt.Sprint(p.counts()), "failures")
}

func TestSparkplugLogRules(t *testing.T) {
	p := startPlant(t, `logs: [
		{name: texts, topics: ["spBv1.0/#"], decode: {format: sparkplug_b}, where: 'element.value["text"] != nil',
			body: 'element.value["text"]'},
		{name: deaths, topics: ["spBv1.0/+/NDEATH/+"], decode: {format: sparkplug_b}, for_each: '[data["type"]]', body: element.value,
			severity: warn}]`)
	assert.Equal(t, lines{"Unspecified Gouda"},
		p.publish("g/NBIRTH/n", spb.BdSeq(5), declare("volts", 1, 1), declareText("Recipe", "Gouda")))
	assert.Empty(t, p.publish("g/NDEATH/n", spb.BdSeq(4)))
	assert.Equal(t, lines{"Warn NDEATH"}, p.publish("g/NDEATH/n", spb.BdSeq(5)))
	assert.Zero(t, p.state.Series.Len(), "only a metric rule brings sparkplug.online")
}

func TestSparkplugRulesShareOneReading(t *testing.T) {
	p := startPlant(t, `metrics: [
		{name: all, topics: ["spBv1.0/#"], decode: {format: sparkplug_b}},
		{name: twice, topics: ["spBv1.0/#"], decode: {format: sparkplug_b},
			items: [{name: twice, value: 'element.value["value"] * 2', hold: 1h}]},
		{name: raw, topics: ["spBv1.0/+/NDATA/+"], decode: {format: text}, items: [{name: messages, type: counter}]}]`)
	assert.Equal(t, lines{"messages 0", "messages 1"}, p.publish("g/NDATA/n", report(1, 1)))
	assert.Equal(t, lines{"online 1", "twice 4", "volts 2"}, p.publish("g/NBIRTH/n", declare("volts", 1, 2)))
	assert.Equal(t, lines{"online 0", "twice ended", "volts ended"}, p.publish("g/NDEATH/n"))
	assert.Subset(t, p.counts(), counts{"skipped all/no_birth": 1, "skipped twice/no_birth": 1})
}

func TestSparkplugNodesMayDisagreeOnAUnit(t *testing.T) {
	p := startPlant(t, plantRule(""))
	p.publish("g/NBIRTH/n", declare("level", 1, 1, inUnit("m")))
	p.publish("g/DBIRTH/n/d", declare("level", 1, 2, inUnit("%")))
	assert.Equal(t, lines{"level 1 m", "level@d 2 %", "online 1", "online@d 1"}, p.wait(time.Minute))
	assert.Empty(t, p.counts())
}
