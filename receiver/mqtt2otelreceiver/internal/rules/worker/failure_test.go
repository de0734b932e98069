package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
)

const twoItems = `items: [{name: x, value: 'data["x"]'}, {name: y, value: 'data["y"]'}]`

// strict has blocks last until a reload.
const strict = "error_handling: {retry_after: 0}\n"

func TestItemIsBlockedByTopicThenDeactivated(t *testing.T) {
	h := start(t, strict+oneRule(twoItems))
	for _, topic := range []string{"d/1", "d/2", "d/3"} {
		h.send(topic, `{"y":1}`)
	}
	assert.Equal(t, lines{"y{device=1} 2"}, h.send("d/1", `{"x":1,"y":2}`))
	assert.Equal(t, lines{"x 1", "y 2"}, h.send("d/a", `{"x":1,"y":2}`))
	h.send("d/4", `{"x":"?","y":1}`)
	assert.Equal(t, lines{"y 2"}, h.send("d/a", `{"x":1,"y":2}`))
	assert.Equal(t, counts{
		"failures r/x/absent": 3, "failures r/x/not_numeric": 1, "blocked r/x": 4, "deactivated r/x": 1,
		"skipped r/blocked": 1, "skipped r/deactivated": 1,
	}, h.counts(), "item failures never add up to the rule's")
}

func TestUndecodablePayloadIsTheFailureOfEachRuleThatReadsIt(t *testing.T) {
	h := start(t, `
metrics:
  - {name: first, topics: "#", items: [{name: seen, type: counter}, {name: x, value: 'data["x"]'}]}
  - {name: second, topics: "#", items: [{name: x, value: 'Abs(data["x"])', optional: true}]}
  - {name: lenient, topics: "#", decode: {optional: true}, items: [{name: x}]}
  - {name: blind, topics: "#", items: [{name: messages, type: counter}]}
`)
	assert.Equal(t, lines{"messages 0", "messages 1"}, h.send("t", `{"x":`))
	assert.Equal(t, counts{
		"failures first//decode": 1, "blocked first/": 1, "failures second//decode": 1, "blocked second/": 1, "skipped lenient/format_mismatch": 1,
	}, h.counts())
	assert.Same(t, h.rules[0].payload, h.rules[2].payload, "one decode serves all")
}

func TestRuleSettingsOverrideTheReceiversKeyByKey(t *testing.T) {
	h := start(t, "error_handling: {failures_before_block: 2, retry_after: 1m, blocked_topic_limit: 9}\n"+
		oneRule(`error_handling: {blocked_topic_limit: 1}, items: [{name: x}]`))
	for _, payload := range []string{"?", "1", "?"} {
		h.send("d/a", payload)
	}
	assert.Equal(t, lines{"x 1"}, h.send("d/a", "1"), "the failures were not in a row")
	for _, topic := range []string{"d/a", "d/a", "d/b", "d/b"} {
		h.send(topic, "?")
	}
	assert.Empty(t, h.send("d/c", "1"))

	h.after(time.Minute)
	h.send("d/c", "?")
	h.after(time.Minute - 1)
	assert.Empty(t, h.send("d/c", "1"), "the failed retry started the wait again")
	h.after(1)
	assert.NotEmpty(t, h.send("d/c", "1"))
	assert.Equal(t, lines{"x 1"}, h.send("d/a", "1"), "the blocks went with the deactivation")
}

func TestBadElementCostsOnlyItself(t *testing.T) {
	h := start(t, oneRule(`for_each: data, attributes: [{key: id, value: 'element.value["id"]'}], items: [{name: v, value: 'element.value["v"]'}]`))
	assert.Equal(t, lines{"v{id=3} 3"}, h.send("d/a", `[{"v":1},{"id":2,"v":"?"},{"id":3,"v":3}]`))
	assert.Equal(t, counts{"failures r//absent": 1, "failures r/v/not_numeric": 1}, h.counts())

	h.send("d/items", `[{"id":1},{"id":2}]`)
	h.send("d/rule", `[{"v":1},{"v":2}]`)
	assert.Subset(t, h.counts(), counts{"blocked r/v": 1, "blocked r/": 1})
}

func TestFlattenedLeavesAreBlockedOneByOne(t *testing.T) {
	h := start(t, "error_handling: {retry_after: 1m}\n"+oneRule(`items: [{flatten: data, type: counter}]`))
	assert.Equal(t, lines{"y 0", "y 1"}, h.send("d/a", `{"x":-1,"y":1}`))
	assert.Equal(t, lines{"y 2"}, h.send("d/a", `{"x":1,"y":1}`))
	for i := range 3 {
		h.send(fmt.Sprint("d/", i), `{"x":-1}`)
	}
	assert.Equal(t, lines{"y{device=new} 0", "y{device=new} 1"}, h.send("d/new", `{"x":1,"y":1}`))
	assert.Subset(t, h.counts(), counts{"failures r/items[0]/negative": 4, "blocked r/items[0]": 4, "deactivated r/items[0]": 1})

	h.after(time.Minute)
	assert.Equal(t, lines{"x 0", "x 1"}, h.send("d/a", `{"x":1}`))
	assert.NotContains(t, h.counts(), "blocked r/items[0]")
}

func TestLogRecordOutlivesItsItems(t *testing.T) {
	h := start(t, strict+`
logs:
  - name: r
    topics: "#"
    decode: {format: json}
    body: 'data["text"]'
    severity: 'data["level"]'
    timestamp: {value: 'data["at"]'}
    attributes: [{key: a, value: 'data["a"]'}, {key: b, value: 'data["b"]'}]
`)
	const bad = `{"level":"loud","at":"noon","b":2}`
	assert.Equal(t, lines{"Unspecified{b=2} "}, h.send("t", bad))
	assert.Equal(t, counts{
		"failures r/body/absent": 1, "failures r/severity/bad_severity": 1, "failures r/timestamp/bad_timestamp": 1, "failures r/attributes.a/absent": 1,
		"blocked r/body": 1, "blocked r/severity": 1, "blocked r/timestamp": 1, "blocked r/attributes.a": 1,
	}, h.counts())
	const good = `{"text":"hi","level":"W","at":1773480400,"a":1,"b":2}`
	assert.Equal(t, lines{"Unspecified{b=2} "}, h.send("t", good))
	assert.Equal(t, lines{"Warn{a=1,b=2} hi"}, h.send("other", good))
}

func TestLimitsOfAMessageFailTheRuleAndGiveNothing(t *testing.T) {
	numbers := "[" + strings.Repeat("1,", 500_000) + "1]"
	for _, test := range []struct{ rules, payload, cause string }{
		{oneRule(`items: [{name: n, flatten: data}]`), numbers, "limit"},
		{oneRule(`for_each: data, items: [{name: n}]`), numbers, "limit"},
		{`logs: [{name: r, topics: "#", decode: {format: json}, for_each: data}]`, numbers, "limit"},
		{oneRule(`for_each: data, where: 'HasPrefix(payload, String(element.key))', items: [{name: n}]`), numbers, "limit"},
		{oneRule(`for_each: data, where: 'data[400000] > element.value', items: [{name: n}]`), numbers, "limit"},
		{`logs: [{name: r, topics: "#"}]`, strings.Repeat("\xffx", 1<<20) + "!", "limit"},
		{oneRule(`decode: {optional: true}, items: [{name: n}]`), strings.Repeat("[", 65) + strings.Repeat("]", 65), "too_deep"},
	} {
		h := start(t, test.rules)
		assert.Empty(t, h.send("d/a", test.payload), test.rules)
		assert.Subset(t, h.counts(), counts{"failures r//" + test.cause: 1, "blocked r/": 1}, test.rules)
	}
}

func TestNamesAndAttributesFromAMessageAreBounded(t *testing.T) {
	h := start(t, oneRule(`items: [{flatten: data}]`))
	assert.Equal(t, lines{"ok 1"}, h.send("d/a", `{"`+strings.Repeat("k", 1<<20)+`":1,"ok":1}`))
	assert.Subset(t, h.counts(), counts{"failures r/items[0]/bad_name": 1})

	var many strings.Builder
	for i := range maxAttributes + 1 {
		fmt.Fprintf(&many, `"k%d":1,`, i)
	}
	h = start(t, oneRule(`attributes_from: data, items: [{name: n, value: 1}]`))
	assert.Empty(t, h.send("d/a", "{"+many.String()+`"z":1}`))
	assert.Subset(t, h.counts(), counts{"failures r//limit": 1})
}

func TestPanicIsThatRulesFailure(t *testing.T) {
	const rules = `metrics: [{name: r, topics: "#", where: false, items: [{name: x}]}, {name: s, topics: "#", items: [{name: y}]}]`
	h := startWith(t, rules, Settings{Explain: func(step Step) {
		if step.Skip != outcome.NotSkipped {
			panic("in the midst of a rule")
		}
	}})
	assert.Equal(t, lines{"y 1"}, h.send("t", "1"))
	assert.Subset(t, h.counts(), counts{"failures r//panic": 1, "blocked r/": 1})
}

func TestBlockedMessageIsNotDecodedAndAllocatesNothing(t *testing.T) {
	for _, payload := range []string{"garbage", "{}"} {
		h := start(t, strict+oneRule(`timestamp: {value: 'data["t"]'}, `+twoItems))
		h.send("d/a", payload)
		msg := &message.Message{Topic: "d/a", Payload: `{"x":1,"y":2}`, Received: epoch}
		assert.Zero(t, testing.AllocsPerRun(100, func() { h.Process(msg) }), payload)
		assert.EqualValues(t, 1, h.rules[0].payload.message, payload)
		assert.Empty(t, h.output())
	}
}
