//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// plant is a broker, a Collector with some rules, and a sink.
type plant struct {
	broker    *testenv.Mosquitto
	sink      *testenv.Sink
	collector *testenv.Collector
	publisher *testenv.Publisher
}

// startPlant adds a log rule on the topic end, by which outcome knows that all before it is through.
func startPlant(t *testing.T, rules string, args ...string) *plant {
	t.Helper()
	p := &plant{broker: testenv.StartMosquitto(t, "max_queued_messages 0"), sink: testenv.StartSink(t)}
	if !strings.Contains(rules, "\nlogs:") {
		rules += "\nlogs:"
	}
	rules = strings.Replace(rules, "\nlogs:", "\nlogs:\n  - {name: end, topics: [end]}", 1)
	p.collector = testenv.StartCollector(t, p.sink.Config("endpoint: "+p.broker.Endpoint+rules), args...)
	p.publisher = testenv.NewPublisher(t, p.broker.Addr)
	return p
}

// outcome returns the points since its last call, as "name device".
func (p *plant) outcome(t *testing.T) []string {
	t.Helper()
	// The second mark comes in a later batch than every point.
	for range 2 {
		mark := fmt.Sprint("mark ", p.sink.RecordCount())
		p.publisher.Publish("end", mark)
		testenv.Wait(t, mark, func() bool {
			records := testenv.Records(p.sink.Logs())
			return len(records) > 0 && records[len(records)-1].Body().Str() == mark
		})
	}
	var points []string
	for _, point := range testenv.Points(p.sink.Metrics()) {
		points = append(points, point.Name+" "+point.Attributes["device"])
	}
	p.sink.Reset()
	return points
}

const plugRule = `
metrics: [{name: plugs, topics: ["plug/{device}"], items: [{name: x, value: 'data["x"]'}]}]`

func TestFleetWithFaultyDevicesDeliversEveryHealthyReading(t *testing.T) {
	t.Parallel()
	const devices, rounds = 1000, 10
	p := startPlant(t, plugRule)
	healthy := 0
	p.publisher.SendEach(devices*rounds, func(i int) message.Message {
		device := i % devices
		msg := message.Message{Topic: fmt.Sprint("plug/", device), Payload: `{"x":1}`, QoS: 1}
		switch {
		case device%100 == 99, device >= 500 && device < 530:
			msg.Payload = `{"error":5}`
		case i%997 == 0:
			msg.Payload = `{"x":`
		default:
			healthy++
		}
		return msg
	})
	assert.Len(t, p.outcome(t), healthy)
	assert.Zero(t, p.collector.Metric("deactivated"))
}

func TestRetainedJunkDeactivatesNothing(t *testing.T) {
	t.Parallel()
	p := startPlant(t, plugRule)
	for i := range 10 {
		p.publisher.Send(message.Message{Topic: fmt.Sprint("plug/gone", i), Payload: "gone!", QoS: 1, Retained: true})
	}
	p.outcome(t)
	p.collector.Reload()
	p.collector.WaitMetric(10, "blocked_topics")
	assert.Zero(t, p.collector.Metric("deactivated"))
	p.publisher.Publish("plug/kiln", `{"x":1}`)
	assert.Equal(t, []string{"x kiln"}, p.outcome(t))
}

func TestStrictBlockingDeactivationAndReload(t *testing.T) {
	t.Parallel()
	p := startPlant(t, `
error_handling: {retry_after: 0}
metrics:
  - name: plugs
    topics: ["plug/{device}"]
    items: [{name: x, value: 'data["x"]'}, {name: y, value: 'data["y"]'}]
  - name: other
    topics: ["other/{device}"]
    items: [{name: z, value: 'data["x"]'}]`)
	send := func(payload string, devices ...string) {
		for _, device := range devices {
			p.publisher.Publish("plug/"+device, payload)
		}
	}
	const healthy = `{"x":1,"y":1}`

	send(`{"y":1}`, "1", "2", "3")
	p.outcome(t)
	send(healthy, "1", "2", "3", "4")
	assert.ElementsMatch(t, []string{"y 1", "y 2", "y 3", "y 4", "x 4"}, p.outcome(t))
	assert.EqualValues(t, 3, p.collector.Metric("blocked_topics", "item=x"))
	assert.Zero(t, p.collector.Metric("deactivated"))

	send(`{"y":1}`, "4")
	send(healthy, "5")
	assert.ElementsMatch(t, []string{"y 4", "y 5"}, p.outcome(t))
	assert.EqualValues(t, 1, p.collector.Metric("deactivated", "rule=plugs", "item=x"))

	send("garbage", "1", "2", "3")
	send(healthy, "1", "2", "3", "4")
	assert.Equal(t, []string{"y 4"}, p.outcome(t))
	assert.EqualValues(t, 3, p.collector.Metric("blocked_topics", "rule=plugs", "item="))

	send("garbage", "4")
	send(healthy, "5")
	p.publisher.Publish("other/5", healthy)
	assert.Equal(t, []string{"z 5"}, p.outcome(t))
	assert.EqualValues(t, 1, p.collector.Metric("deactivated", "rule=plugs", "item="))
	assert.Len(t, p.collector.LogLines("is deactivated for all topics"), 2)

	p.collector.Reload()
	send(healthy, "1", "4")
	assert.ElementsMatch(t, []string{"x 1", "y 1", "x 4", "y 4"}, p.outcome(t))
	for _, name := range []string{"blocked_topics", "deactivated", "failures", "skipped"} {
		assert.Zero(t, p.collector.Metric(name), name)
	}
}

func TestFloodOfGarbageCostsAHandfulOfLines(t *testing.T) {
	t.Parallel()
	for _, blockTopics := range []string{"true", "false"} {
		p := startPlant(t, `
error_handling: {block_topics: `+blockTopics+`}
metrics: [{name: plugs, topics: ["plug/{device}"], items: [{name: x}]}]`)
		p.publisher.SendEach(20_000, func(i int) message.Message {
			if i%2 == 0 {
				return message.Message{Topic: "plug/broken", Payload: `{"x":`, QoS: 1}
			}
			return message.Message{Topic: "plug/healthy", Payload: "1", QoS: 1}
		})
		assert.Len(t, p.outcome(t), 10_000)
		lines := p.collector.LogLines("plug/broken")
		assert.NotEmpty(t, lines)
		assert.LessOrEqual(t, len(lines), 5)
		if blockTopics == "true" {
			assert.Greater(t, p.collector.Metric("skipped", "reason=blocked"), 9850.0, "the rule is hardly run")
		}
	}
}

func TestMarkerStaysOutOfTheDebugLog(t *testing.T) {
	t.Parallel()
	const marker = "s3cret"
	p := startPlant(t, `
limits: {payload_size: 4096, records_per_message: 3, series: 1}
metrics:
  - {name: json, topics: [json], items: [{name: i}]}
  - {name: xml, topics: [xml], decode: {format: xml}, items: [{name: i}]}
  - {name: deep, topics: [deep], items: [{name: i}]}
  - {name: where, topics: [text], where: 'data * 2 > 1', items: [{name: i}]}
  - {name: many, topics: [list], for_each: data, items: [{name: i, value: 1}]}
  - {name: leaves, topics: [leaves], items: [{flatten: data, type: counter}]}
  - name: items
    topics: [text]
    timestamp: {value: data}
    items:
      - {name: number}
      - {name: absent, value: 'data[user_properties["k"]]'}
      - {name: library, value: 'Duration(user_properties["k"])'}
      - {name_from: '[data]', value: 1}
logs:
  - {name: severity, topics: [text], severity: data}`, "--set", "service.telemetry.logs.level=debug")
	for topic, payload := range map[string]string{
		"json": `{"M`, "xml": "<M></a>", "deep": strings.Repeat(`{"M":`, 99), "text": `"M"`, "list": `["M","M","M","M"]`,
		"leaves": `{"M":-1,"M1":1,"M2":1}`, "end": strings.Repeat("M", 5000),
	} {
		p.publisher.Send(message.Message{
			Topic: topic, Payload: strings.ReplaceAll(payload, "M", marker), QoS: 1,
			UserProperties: []message.UserProperty{{Key: "k", Value: marker}},
		})
	}
	p.outcome(t)
	p.collector.Stop()
	for cause := range strings.FieldsSeq("decode too_deep absent not_numeric expression bad_name bad_timestamp bad_severity negative limit") {
		assert.NotEmpty(t, p.collector.LogLines(`"cause": "`+cause+`"`), cause)
	}
	assert.NotContains(t, p.collector.Logs(), marker)
}
