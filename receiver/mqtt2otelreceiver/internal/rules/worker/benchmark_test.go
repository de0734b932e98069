package worker

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

const plugPayload = `{"Time":"2026-03-14T09:07:04","ENERGY":{"Total":12.345,"Yesterday":0.512,"Today":0.211,"Power":45,` +
	`"ApparentPower":52,"ReactivePower":26,"Factor":0.87,"Voltage":229,"Current":0.227},"ESP32":{"Temperature":37.4}}`

func plugRule(name, items string) string {
	return fmt.Sprintf(`{name: %s, topics: ["%[1]s/{device}/SENSOR"], items: [%s]}`, name, items)
}

func explicitItems(expression string) string {
	items := `{name: Temperature, value: 'data["ESP32"]["Temperature"]'}`
	for key := range strings.FieldsSeq("Total Yesterday Today Power ApparentPower ReactivePower Factor Voltage Current") {
		items += fmt.Sprintf(`, {name: %s, value: 'data["ENERGY"]["%[1]s"]%s'}`, key, expression)
	}
	return items
}

func plugMessages(topics int, payload string) []message.Message {
	messages := make([]message.Message, topics)
	for i := range messages {
		messages[i] = message.Message{Topic: fmt.Sprintf("tele/dev%d/SENSOR", i), Payload: payload, Received: epoch}
	}
	return messages
}

// runMessages sends the messages in turn, each at the given interval.
func runMessages(b *testing.B, h *harness, messages []message.Message, interval time.Duration) {
	b.Helper()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		msg := &messages[i%len(messages)]
		msg.Received = msg.Received.Add(interval)
		if h.Process(msg); h.Full() {
			h.Flush()
		}
	}
}

// BenchmarkMessage measures one message of ten numbers, from its topic to pdata.
func BenchmarkMessage(b *testing.B) {
	explicit := plugRule("tele", explicitItems(""))
	manyRules := explicit
	for i := range 999 {
		manyRules += "," + plugRule(fmt.Sprint("other", i), "{name: n}")
	}
	for _, test := range []struct {
		name, rules string
		topics      int
	}{
		{"explicit", explicit, 1000},
		{"flatten", plugRule("tele", "{flatten: data}"), 1000},
		{"arithmetic", plugRule("tele", explicitItems(" * 2")), 1000},
		{"held", plugRule("tele", strings.ReplaceAll(explicitItems(""), "{name:", "{hold: 15m, name:")), 1000},
		{"1000_rules", manyRules, 1000},
		{"100000_topics", explicit, 100_000},
	} {
		b.Run(test.name, func(b *testing.B) {
			h := start(b, "metrics: ["+test.rules+"]")
			require.Len(b, h.send("tele/a/SENSOR", plugPayload), 10)
			runMessages(b, h, plugMessages(test.topics, plugPayload), time.Second)
		})
	}
}

// BenchmarkOneFilter measures a message that many rules match, and that only one of them selects.
func BenchmarkOneFilter(b *testing.B) {
	for _, test := range []struct{ name, where string }{
		{"indexed", `captures["device"] == "dev%d"`},
		{"not_indexed", `HasPrefix(topic, "tele/dev%d/")`},
	} {
		for _, count := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", test.name, count), func(b *testing.B) {
				rules := make([]string, count)
				for i := range rules {
					rules[i] = fmt.Sprintf(`{name: r%d, topics: ["tele/{device}/SENSOR"], where: '%s',
						items: [{name: n, value: 'data["ENERGY"]["Total"]'}]}`, i, fmt.Sprintf(test.where, i))
				}
				h := start(b, "metrics: ["+strings.Join(rules, ",")+"]")
				require.Len(b, h.send("tele/dev0/SENSOR", plugPayload), 1)
				runMessages(b, h, plugMessages(1000, plugPayload), time.Second)
			})
		}
	}
}

// BenchmarkBlocked measures a topic that fails 10,000 times a second, for the rule or for each of its items. That includes the retries.
func BenchmarkBlocked(b *testing.B) {
	for _, test := range []struct{ name, payload string }{{"rule", "garbage"}, {"items", "{}"}} {
		b.Run(test.name, func(b *testing.B) {
			h := start(b, "metrics: ["+plugRule("tele", explicitItems(""))+"]")
			messages := plugMessages(1, test.payload)
			for range 10 {
				h.Process(&messages[0])
			}
			require.Positive(b, h.counts()["skipped tele/blocked"])
			runMessages(b, h, messages, 100*time.Microsecond)
			require.Empty(b, h.output())
		})
	}
}

var statefulItems = map[string]string{
	"total": "type: total", "counter": "type: counter", "histogram": "type: histogram", "held": "hold: 1h",
}

// BenchmarkSeries measures creating series, with the memory that each keeps.
func BenchmarkSeries(b *testing.B) {
	for _, kind := range slices.Sorted(maps.Keys(statefulItems)) {
		for _, count := range []int{25_000, 250_000} {
			b.Run(fmt.Sprintf("%s/%d", kind, count), func(b *testing.B) {
				var bytes float64
				for b.Loop() {
					bytes = bytesPerSeries(b, statefulItems[kind], count)
				}
				b.ReportMetric(bytes, "B/series")
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/series")
			})
		}
	}
}

func bytesPerSeries(tb testing.TB, item string, count int) float64 {
	tb.Helper()
	h, bytes := growthPerTopic(tb, item, count)
	require.EqualValues(tb, count, h.state.Series.Len())
	return bytes
}

// growthPerTopic returns the memory that an item keeps for each of count topics.
func growthPerTopic(tb testing.TB, item string, count int) (*harness, float64) {
	tb.Helper()
	h := start(tb, "metrics: ["+plugRule("tele", "{name: plug.energy, unit: kWh, "+item+"}")+","+plugRule("warm", "{name: n}")+"]")
	sendTo := func(prefix string, topics int) {
		for i := range topics {
			if h.put(fmt.Sprintf("%s/device-%06d/SENSOR", prefix, i), "1"); h.Full() {
				h.Flush()
			}
		}
		h.Flush()
	}
	// The buffers of a batch are kept whatever the number of topics, so both readings have them in the same state.
	settledHeap := func() int64 {
		sendTo("warm", 2*8192)
		return heapInUse()
	}
	before := settledHeap()
	sendTo("tele", count)
	return h, float64(settledHeap()-before) / float64(count)
}

func heapInUse() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
