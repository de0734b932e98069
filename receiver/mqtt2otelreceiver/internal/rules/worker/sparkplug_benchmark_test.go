package worker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
)

// BenchmarkSparkplug compares a data message of ten metrics with the same readings as a JSON list.
// The JSON rule spells out what the Sparkplug rule has by default.
func BenchmarkSparkplug(b *testing.B) {
	const nodes, metrics = 100, 10
	const jsonRule = `metrics: [{name: r, topics: ["spBv1.0/{group}/+/{node}/#"], for_each: 'data["metrics"]',
		timestamp: {value: 'element.value["timestamp"]', unit: ms},
		items: [{name_from: 'element.value["name"]', unit_from: 'element.value["unit"]', value: 'element.value["value"]', hold: 24h}]}]`
	var birth string
	for i := range metrics {
		birth += spb.Metric(spb.Name(fmt.Sprint("Motor/Amps ", i)), spb.Alias(i), spb.Type(spb.Float), spb.FloatValue(0), inUnit("A"))
	}
	encodeJSON := func(millis int64, _ int) string {
		var list []string
		for i := range metrics {
			list = append(list, fmt.Sprintf(`{"name":"Motor/Amps %d","unit":"A","value":2%[1]d.1,"timestamp":%d}`, i, millis))
		}
		return `{"metrics":[` + strings.Join(list, ",") + `]}`
	}
	encodeSparkplug := func(millis int64, seq int) string {
		var list []string
		for i := range metrics {
			list = append(list, spb.Metric(spb.Alias(i), spb.Timestamp(millis), spb.FloatValue(20.1+float32(i))))
		}
		return spb.Payload(millis, seq%256, list...)
	}
	for _, test := range []struct {
		name, rule, birth string
		encode            func(millis int64, seq int) string
	}{
		{"json", jsonRule, encodeJSON(epoch.UnixMilli(), 0), encodeJSON},
		{
			"sparkplug_b", `metrics: [{name: r, topics: ["spBv1.0/{group}/+/{node}/#"], decode: {format: sparkplug_b}}]`, birth,
			encodeSparkplug,
		},
	} {
		b.Run(test.name, func(b *testing.B) {
			h := start(b, test.rule)
			topics := make([]string, nodes)
			for i := range topics {
				h.send(fmt.Sprint("spBv1.0/plant/NBIRTH/gw-", i), test.birth)
				topics[i] = fmt.Sprint("spBv1.0/plant/NDATA/gw-", i)
			}
			var msg message.Message
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				// Each round has a new time, as real readings do. Encoding it is not the receiver's work.
				if i%nodes == 0 {
					b.StopTimer()
					h.now = h.now.Add(time.Second)
					msg = message.Message{Payload: test.encode(h.now.UnixMilli(), i/nodes), Received: h.now}
					b.StartTimer()
				}
				msg.Topic = topics[i%nodes]
				if h.Process(&msg); h.Full() {
					h.Flush()
				}
			}
			h.Flush()
			h.now = h.now.Add(time.Second)
			require.Len(b, h.send(topics[0], test.encode(h.now.UnixMilli(), 0)), metrics)
			require.Empty(b, h.counts())
		})
	}
}

// BenchmarkSparkplugPlant reports the memory of 1,000 nodes with 500 metrics each, tables and series together.
func BenchmarkSparkplugPlant(b *testing.B) {
	const nodes, metrics = 1000, 500
	birth := manyMetrics("Packaging/Line 01", metrics)
	for b.Loop() {
		h := start(b, "limits: {series: 600000}\n"+plantRule(""))
		before := heapInUse()
		for i := range nodes {
			h.put(fmt.Sprint("spBv1.0/plant/NBIRTH/gateway-", i), birth)
			h.Flush()
		}
		b.ReportMetric(float64(heapInUse()-before)/(1<<20), "MiB")
		require.EqualValues(b, nodes*(metrics+1), h.state.Series.Len())
		require.Empty(b, h.counts())
	}
}
