//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const (
	hiveMQTopic = "logs/hivemq/node-1/event"
	hiveMQDrop  = "Outgoing publish message was dropped. Receiving "
)

// startHiveMQExample runs the example as it is.
func startHiveMQExample(t *testing.T, extensions string) (*testenv.Mosquitto, *testenv.Sink, *testenv.Collector) {
	t.Helper()
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	collector := testenv.NewCollector(t, "", "--config", testenv.Path(t, "examples", "hivemq.yaml"))
	collector.Env = []string{"MQTT_ENDPOINT=" + broker.Endpoint, "OTLP_ENDPOINT=" + sink.Addr, "HIVEMQ_EXTENSIONS=" + extensions}
	collector.Start()
	return broker, sink, collector
}

// latestHiveMQPoints returns a function that keys the last value of each series by its name and the given attributes.
func latestHiveMQPoints(sink *testenv.Sink, keys ...string) func() map[string]float64 {
	return func() map[string]float64 {
		latest := map[string]float64{}
		for _, point := range testenv.Points(sink.Metrics()) {
			series := point.Name
			for _, key := range keys {
				series += " " + point.Attributes[key]
			}
			latest[strings.Join(strings.Fields(series), " ")] = point.Value
		}
		return latest
	}
}

func TestHiveMQLinesForwardedOneByOne(t *testing.T) {
	broker, sink, collector := startHiveMQExample(t, "")
	lines := []string{
		"2026-03-14 10:26:38,002 - Client ID: dash-7, IP: 192.0.2.7, Clean Start: true, Session Expiry: 0 connected.",
		"2026-03-14 10:26:40,123 - " + hiveMQDrop + "client: dash-7, topic: plant/line 2/a,b, qos: 0, " +
			"reason: The QoS 0 memory limit exceeded, size: 5,243,104 bytes, max: 5,242,880 bytes.",
		"2026-03-14 10:26:41,007 - " + hiveMQDrop + "shared subscription group: ingest/plant/#, topic: plant/oven/temp, " +
			"qos: 1, reason: The shared subscription message queue is full.",
	}
	testenv.MosquittoPub(t, broker.Addr, hiveMQTopic, strings.Join(lines, "\n")+"\n", "-l")

	records := sink.WaitRecords(2)
	require.Len(t, records, 2)
	assert.Equal(t, "2026-03-14T09:26:40.123Z", records[0].Timestamp().AsTime().Format(time.RFC3339Nano))
	assert.Equal(t, lines[1], records[0].Body().Str())
	assert.Subset(t, records[0].Attributes().AsRaw(), map[string]any{
		"node": "node-1", "consumer": "dash-7", "topic": "plant/line 2/a,b", "qos": int64(0), "size": int64(5243104), "max": int64(5242880),
	})
	shared := records[1].Attributes().AsRaw()
	assert.Subset(t, shared, map[string]any{"consumer": "ingest/plant/#", "qos": int64(1)})
	assert.NotContains(t, shared, "size")
	assert.NotContains(t, shared, "max")

	testenv.WaitEqual(t, map[string]float64{
		"hivemq.messages.dropped qos_0_memory_exceeded dash-7":     1,
		"hivemq.messages.dropped queue_full ingest/plant/# ingest": 1,
		"hivemq.qos0.memory.usage dash-7":                          5243104,
		"hivemq.qos0.memory.limit dash-7":                          5242880,
	}, latestHiveMQPoints(sink, "reason", "consumer", "shared_group"))
	assert.Zero(t, collector.Metric("failures"))
}

func TestHiveMQConsumersInOneMessageLeadToTheirEntries(t *testing.T) {
	extensions := t.TempDir()
	require.NoError(t, os.CopyFS(extensions, os.DirFS("../hivemq/testdata/extensions")))
	require.NoError(t, os.WriteFile(filepath.Join(extensions, "broken.xml"), []byte("<password>a&secret</password>"), 0o600))
	broker, sink, collector := startHiveMQExample(t, extensions)
	collector.WaitLog("warn", "broken.xml", "malformed XML at line 1")

	const sampleTopic = "1234-dev/MyData//1.234/STATION123E/NP/9876/ABCD/1146/12/3H"
	drops := []struct{ id, topic, extension, entry, filter string }{
		{"nvqxa4djnzts2mbrpqvs6tlzirqxiyjpem======", sampleTopic, "pubsub", "mapping-01", "+/MyData/#"},
		{"NVQXA4DJNZTS2MBRPQVS6TLZIRQXIYJPEM", sampleTopic, "pubsub", "mapping-01", "+/MyData/#"},
		{"nv4s23lror2c25dpfvvws3tfonuxgllsn52xizl4nvyxi5bporxxa2ldf5qq====", "mqtt/topic/a", "kinesis", "my-mqtt-to-kinesis-route", "mqtt/topic/a"},
		{"kafka-extension_mapping01", "plant/oven", "kafka", "mapping01", "plant/#"},
		{"my-bridge-1", "alarms/fire", "bridge", "my-bridge-1", "alarms/#"},
	}
	var payload strings.Builder
	for _, drop := range drops {
		fmt.Fprintf(&payload, "%sconsumer: %s, topic: %s, qos: 0, reason: The QoS 0 memory limit exceeded, "+
			"size: 52,429,963 bytes, max: 52,428,800 bytes.\r\n"+
			"Client ID: dash-7 disconnected.\r\n", hiveMQDrop, drop.id, drop.topic)
	}
	testenv.NewPublisher(t, broker.Addr).Publish(hiveMQTopic, payload.String())

	records := sink.WaitRecords(len(drops))
	require.Len(t, records, len(drops))
	want := map[string]float64{}
	for i, drop := range drops {
		assert.Subset(t, records[i].Attributes().AsRaw(), map[string]any{
			"consumer": drop.id, "topic": drop.topic, "extension": drop.extension, "entry_id": drop.entry, "topic_filter": drop.filter,
			"config_file": filepath.Join(extensions, drop.extension, "conf", "config.xml"),
		})
		entry := strings.Join([]string{drop.extension, drop.entry, drop.filter, drop.id}, " ")
		want["hivemq.messages.dropped "+entry]++
		want["hivemq.qos0.memory.usage "+entry], want["hivemq.qos0.memory.limit "+entry] = 52429963, 52428800
	}
	testenv.WaitEqual(t, want, latestHiveMQPoints(sink, "extension", "entry_id", "topic_filter", "consumer"))
	assert.Zero(t, collector.Metric("failures"))
	assert.NotContains(t, collector.Logs(), "secret")
}
