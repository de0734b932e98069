//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// hostileCase is a metric rule's keys, and a message within the default limits that is costly for it.
type hostileCase struct {
	name, keys, payload string
	// level is the second level of the topic.
	level string
}

func listOf(member string, count int) string {
	return "[" + strings.Repeat(member+",", count-1) + member + "]"
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func hostileCases() []hostileCase {
	value := func(expression string) string { return `items: [{name: n, value: '` + expression + `'}]` }
	const text, loop = "decode: {format: text}, ", `for_each: 'data["list"]', `
	zeros := `{"wide":{` + numbered(`"k%d":0,`, 4000) + `"z":0},"list":` + listOf("0", 900_000) + `}`
	return []hostileCase{
		{name: "json5_comment", keys: "decode: {format: json5}, " + value("data"), payload: "/** /" + strings.Repeat("[", 200_000)},
		{
			name: "jsonpath_descent", keys: value(`JSONPath("$$..a..b")`),
			payload: strings.Repeat(`{"a":`, 60) + listOf(`{"b":1}`, 100_000) + strings.Repeat("}", 60),
		},
		{
			name: "xpath_last", keys: text + value(`XPath("count(/t/r[position() = last()])")`),
			payload: "<t>" + strings.Repeat("<r/>", 200_000) + "</t>",
		},
		{name: "xml_attributes", keys: text + value("Len(ParseXML(payload))"), payload: "<t" + numbered(` a%d=""`, 150_000) + "/>"},
		{
			name: "xml_children", keys: text + value("Len(ParseSimplifiedXML(payload))"),
			payload: "<t>" + numbered("<c%d/>", 100_000) + "</t>",
		},
		{
			name: "long_capture", keys: "for_each: data, " + value(`element.value["v"]`),
			payload: listOf("{}", 300_000), level: strings.Repeat("x", 60_000),
		},
		{
			name: "nested_loops", keys: `for_each: ['data["list"]', 'data["list"]'], where: 'element.value > 0', ` + value("1"),
			payload: zeros,
		},
		{
			name: "failing_items", keys: loop + `items: [{name: a, value: 'element.value["a"]'}, {name: b, value: 'Hex(element.value) * 2'}]`,
			payload: zeros,
		},
		{name: "wide_attribute", keys: loop + `attributes: [{key: k, value: 'data["wide"]'}], ` + value("1"), payload: zeros},
		{
			name: "long_attribute", keys: loop + `attributes: [{key: k, value: 'data["a"]'}], ` + value("1"),
			payload: `{"a":` + listOf("0", 200_000) + `,"list":` + listOf("0", 20) + "}",
		},
		{name: "repeated_flatten", keys: loop + `items: [{flatten: data, where: 'item.value > 0'}]`, payload: zeros},
		{
			name: "long_leaves", keys: "items: [{flatten: data}]",
			payload: strings.Repeat(`{"`+strings.Repeat("k", 250)+`":`, 60) + listOf("1", 900_000) + strings.Repeat("}", 60),
		},
		{name: "otlp_json", keys: "encoding: otlp_json", payload: `{"resourceMetrics":` + listOf("{}", 450_000) + "}"},
	}
}

// send returns once a healthy message behind the hostile one has been delivered.
func (c hostileCase) send(t testenv.T, measure func(collector *testenv.Collector, send func())) {
	t.Helper()
	broker, sink := testenv.StartMosquitto(t), testenv.StartCountingSink(t)
	collector := testenv.StartCollector(t, sinkConfig(sink, broker.Endpoint,
		`metrics: [{name: r, topics: ["bad/{device}"], `+c.keys+`}]`, `logs: [{name: healthy, topics: [good]}]`))
	publisher := testenv.NewPublisher(t, broker.Addr)
	measure(collector, func() {
		publisher.Publish("bad/a"+c.level, c.payload)
		publisher.Publish("good", "fine")
		testenv.Wait(t, "the healthy message", func() bool { return sink.RecordCount() == 1 })
	})
}

func TestHealthyTopicIsDeliveredBesideAHostileOne(t *testing.T) {
	for _, c := range hostileCases() {
		t.Run(c.name, func(t *testing.T) {
			c.send(t, func(collector *testenv.Collector, send func()) {
				send()
				assert.Zero(t, collector.Metric("messages_dropped"), "the rule has seen the message")
				assert.Zero(t, collector.Metric("failures", "cause=panic"))
			})
		})
	}
}

// BenchmarkHostileMessage reports what one message adds to the whole Collector's CPU time and peak memory.
func BenchmarkHostileMessage(b *testing.B) {
	for _, c := range hostileCases() {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.send(b, func(collector *testenv.Collector, send func()) {
					cpu := collector.CPUTime()
					send()
					b.ReportMetric((collector.CPUTime() - cpu).Seconds(), "cpu-s")
					b.ReportMetric(float64(collector.PeakMemory())/mebibyte, "peak-MiB")
				})
			}
		})
	}
}
