package worker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

var longLevel = strings.Repeat("x", 60_000)

func listOf(member string, count int) string {
	return "[" + strings.Repeat(member+",", count-1) + member + "]"
}

func mapOf(count int, member func(i int) string) string {
	members := make([]string, count)
	for i := range members {
		members[i] = member(i)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func numberedKey(i int) string { return fmt.Sprintf(`"k%d":%d`, i, i) }

// TestWorkOfTheWorkerIsCharged repeats, for each element, something whose size the message chooses.
func TestWorkOfTheWorkerIsCharged(t *testing.T) {
	long := `{"long":"` + strings.Repeat("1", 500_000) + `","list":` + listOf("0", 20_000) + `}`
	wide := `{"wide":` + mapOf(4000, numberedKey) + `,"list":` + listOf("0", 20_000) + `}`
	const loop = `for_each: 'data["list"]', `
	for name, c := range map[string]struct{ rules, payload string }{
		"a resource":         {oneRule(loop + `resource_attributes: [{key: k, value: 'data["long"]'}], items: [{name: n, where: "false"}]`), long},
		"a name":             {oneRule(loop + `items: [{name_from: 'data["long"]'}]`), long},
		"a value":            {oneRule(loop + `items: [{name: n, value: 'data["long"]', optional: true}]`), long},
		"a timestamp":        {oneRule(loop + `timestamp: {value: 'data["long"]'}, items: [{name: n, where: "false"}]`), long},
		"a flattened tree":   {oneRule(loop + `items: [{flatten: 'data["list"]', where: "false"}]`), long},
		"an inner loop":      {oneRule(`for_each: ['data["list"]', 'data["list"]'], where: 'element.value == 1', items: [{name: n}]`), long},
		"a wide attribute":   {oneRule(loop + `attributes: [{key: k, value: 'data["wide"]'}], items: [{name: n}]`), wide},
		"a wide body":        {`logs: [{name: r, topics: "d/+", decode: {format: json}, ` + loop + `body: 'data["wide"]'}]`, wide},
		"a severity":         {`logs: [{name: r, topics: "d/+", decode: {format: json}, ` + loop + `severity: 'data["long"]', body: "1"}]`, long},
		"the key of a span":  {traceRule(loop + `span: 'data["long"]', end: "true"`), long},
		"the links of spans": {traceRule(loop + `span: element.key, start: "true", links: ['data["list"]']`), long},
	} {
		t.Run(name, func(t *testing.T) {
			var summary string
			h := start(t, c.rules)
			assert.Empty(t, h.send("d/a", c.payload))
			for block := range h.Stats()[0].Blocks() {
				summary = block.Why.Cause + ": " + block.Why.Reason
			}
			assert.Contains(t, summary, "limit: the rule does too much work")
		})
	}
}

func TestCaptureIsReadOnceForAllElements(t *testing.T) {
	h := start(t, oneRule(`for_each: data, items: [{name: n, value: 'element.value["v"]', optional: true}]`))
	h.put("d/"+longLevel, listOf("{}", 300_000))
	assert.Equal(t, counts{"skipped r/optional": 300_000}, h.counts())
}

func TestOrdinaryLargePayloadsPass(t *testing.T) {
	h := start(t, oneRule(`for_each: data, timestamp: {value: 'element.value["ts"]'}, attributes: [{key: id, value: 'element.value["id"]'}],
		items: [{name: n, value: 'element.value["v"] * 2', hold: 1h}]`))
	reading := `{"id":"sensor-7","ts":"2026-03-14T09:26:40Z","v":21.5,"note":"` + strings.Repeat("x", 45) + `"}`
	assert.Len(t, h.send("d/a", listOf(reading, 10_000)), 10_000)

	h = start(t, `logs: [{name: r, topics: "d/+", decode: {format: json}, attributes_from: [data]}]`)
	h.send("d/a", mapOf(256, numberedKey))
	assert.Empty(t, h.counts())
	h.send("d/a", mapOf(257, numberedKey))
	assert.Contains(t, h.counts(), "failures r/attributes_from[0]/limit")
}

func TestTablesKeepNeitherTopicsNorPayloads(t *testing.T) {
	const topics, allowance = 1000, 3000
	for name, c := range map[string]struct{ keys, payload string }{
		"failing topics": {`error_handling: {failures_before_block: 3}, items: [{name: n}]`, "junk" + longLevel},
		"held series":    {`attributes: [{key: id, value: 'Len(topic)'}], items: [{name_from: 'data["n"]', value: "1", hold: 1h}]`, `{"n":"short","p":"` + longLevel + `"}`},
		"failing leaves": {`error_handling: {deactivate_items: false}, items: [{flatten: data}]`, strings.Repeat(`{"`+longLevel[:1000]+`":`, 60) + "1" + strings.Repeat("}", 60)},
	} {
		h := start(t, `metrics: [{name: r, topics: "d/#", `+c.keys+`}]`)
		before := heapInUse()
		for i := range topics {
			h.put("d/"+longLevel[i:], strings.Clone(c.payload))
			h.Worker.Flush()
		}
		assert.Less(t, heapInUse()-before, int64(topics*allowance), name)
		assert.True(t, h.state.Series.Len() == topics || len(h.counts()) > 0, name)
	}
}

func TestOutputKeepsNoPayloadAlive(t *testing.T) {
	h := start(t, oneRule(`attributes_from: ['data["a"]'], resource_attributes: [{key: k, value: 'data["s"]'}],
		items: [{name_from: 'data["s"]', unit_from: 'data["s"]', description_from: 'data["s"]', value: "1"}]`)+`
logs: [{name: l, topics: "d/+", decode: {format: json}, body: 'data["s"]', severity: 'data["s"]'}, {name: m, topics: "d/+", decode: {format: json}, body: 'data["a"]'}]`)
	var queue []output.Built
	before := heapInUse()
	for range 40 {
		h.put("d/a", `{"s":"warn","a":{"k":["v"]},"pad":"`+strings.Repeat("x", 500_000)+`"}`)
		queue = append(queue, output.Build(h.Worker.Flush()))
	}
	assert.Less(t, heapInUse()-before, int64(3e6))
	assert.Equal(t, 2, queue[0].Logs[0].LogRecordCount())
	assert.Empty(t, h.counts())
}

func TestNoRequestPassesFourMiB(t *testing.T) {
	h := start(t, oneRule(`attributes: [{key: k, value: data}], items: [{name: n, value: "1"}]`)+`
logs: [{name: l, topics: "d/+", decode: {format: json}, body: data}]`)
	for i := range 20 {
		h.put(fmt.Sprint("d/", i), listOf("-1", 20_000*(i%4+1)))
	}
	metrics, logs := h.Flush()
	for _, batch := range metrics {
		assert.Less(t, new(pmetric.ProtoMarshaler).MetricsSize(batch), 4<<20)
	}
	for _, batch := range logs {
		assert.Less(t, new(plog.ProtoMarshaler).LogsSize(batch), 4<<20)
	}
	assert.Greater(t, min(len(metrics), len(logs)), 2)
	assert.Empty(t, h.counts())
}

func TestNamesAreNeverCutInsideACharacter(t *testing.T) {
	for length := 125; length < 135; length++ {
		h := start(t, oneRule(`decode: {format: xml}, items: [{flatten: data, name_only: true}]`))
		name := strings.Repeat("é", length)
		if points := h.send("d/a", `<t `+name+`="1"/>`); len(name) <= program.MaxNameLength {
			assert.Equal(t, lines{"metric." + name + "{mqtt.name=" + name + "} 1"}, points)
		} else {
			assert.Empty(t, points)
			assert.True(t, utf8.ValidString(slices.Collect(h.Stats()[0].Blocks())[0].Leaf))
		}
	}
}

func TestMessageCannotChooseItsOrigin(t *testing.T) {
	const keys = `topics: "d/{device}", decode: {format: json}, attributes_from: [user_properties, data]`
	h := start(t, `logs: [{name: l, `+keys+`}]`+"\n"+`metrics: [{name: m, `+keys+`, items: [{name: n, value: "1"}]}]`)
	h.Process(&message.Message{
		Topic: "d/a", Payload: `{"device":"b","messaging.system":"kafka"}`, Received: h.now,
		UserProperties: []message.UserProperty{{Key: "messaging.destination.name", Value: "d/b"}},
	})
	metrics, logs := h.Flush()
	assert.Equal(t, "{messaging.destination.name=d/a,messaging.system=mqtt}",
		spell(logs[0].ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Attributes()))
	assert.Equal(t, lines{"n 1"}, h.points(metrics[0].ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0)))
}

func TestEmptinessIsDecidedForEachRule(t *testing.T) {
	h := start(t, `metrics:
  - {name: text, topics: "d/+", items: [{name: t, hold: 1h}]}
  - {name: raw, topics: "d/+", items: [{name: b, value: 'Unpack(payload_bytes, 0, "uint8")', hold: 1h}]}`)
	assert.Equal(t, lines{"t 1", "b 49"}, h.send("d/a", "1"))
	h.after(time.Second)
	assert.Equal(t, lines{"t ended", "b 0"}, h.send("d/a", "\x00\x00"))
	assert.Equal(t, lines{"b ended"}, h.send("d/a", ""))
}
