//go:build prometheus

package prometheus

import (
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// replicaConfig takes the key shard, the storage folder, and the addresses for metrics and spans.
const replicaConfig = `
receivers:
  mqtt2otel:
    endpoint: ${env:MQTT_ENDPOINT}
    storage: file_storage
    %s
    discovery: {home_assistant: {}}
    metrics:
      - name: meters
        topics: ["meter/{device}"]
        items: [{name: readings, type: counter, value: 1}, {name: energy, type: total}]
      - {name: presence, topics: ["meter/{device}"], items: [{name: present, type: presence, timeout: 5m}]}
      - {name: visitors, topics: ["visitor/{device}"], items: [{name: visiting, type: presence, timeout: 1s}]}
      - {name: all, topics: ["meter/+"], items: [{name: all_readings, type: counter, value: 1}]}
      - {name: plant, topics: ["spBv1.0/#"], decode: {format: sparkplug_b}}
    traces:
      - name: jobs
        topics: ["job/{machine}"]
        span: 'Concat([captures["machine"], data["job"]], "/")'
        span_name: 'Concat([captures["machine"], data["job"]], "/")'
        start: 'data["step"] == "start"'
        end: 'data["step"] == "end"'
        ok: 'data["step"] == "end"'
extensions:
  file_storage: {directory: %q}
exporters:
  otlp_http: {endpoint: "%s/api/v1/otlp", sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}
  otlp_grpc: {endpoint: %q, tls: {insecure: true}, sending_queue: {enabled: false}, retry_on_failure: {enabled: false}}
service:
  extensions: [file_storage]
  pipelines:
    metrics: {receivers: [mqtt2otel], exporters: [otlp_http]}
    traces: {receivers: [mqtt2otel], exporters: [otlp_grpc]}`

const plantDevices, plantRounds = 30, 12

// deployment is some replicas with backends of their own.
type deployment struct {
	*server
	spans    *testenv.Sink
	replicas []*testenv.Collector
}

func startDeployment(t *testing.T, broker *testenv.Mosquitto, keys ...string) *deployment {
	t.Helper()
	d := &deployment{server: startServer(t, "prometheus-push.yml", "localhost:8888", testenv.FreeAddr(t)), spans: testenv.StartSink(t)}
	for _, key := range keys {
		replica := testenv.NewCollector(t, fmt.Sprintf(replicaConfig, key, t.TempDir(), d.url, d.spans.Addr))
		replica.Env = []string{"MQTT_ENDPOINT=" + broker.Endpoint}
		replica.Start()
		d.replicas = append(d.replicas, replica)
	}
	return d
}

// values returns the present value of each series of the devices.
func (d *deployment) values() map[string]float64 {
	values := map[string]float64{}
	for _, series := range d.query(`{__name__=~".+", job="", ` + notFromRules + `}`) {
		values[series.Metric.String()] = float64(series.Value)
	}
	return values
}

// finishedSpans returns the name and the status of each. A span that a crash has sent twice has the same ID, and counts once.
func (d *deployment) finishedSpans() []string {
	byID := map[string]string{}
	testenv.Wait(d.t, "every span", func() bool {
		for _, span := range d.spans.WaitSpans(1) {
			byID[span.SpanID().String()] = span.Name() + " " + span.Status().Code().String()
		}
		return len(byID) >= plantDevices*(plantRounds-1)
	})
	return slices.Sorted(maps.Values(byID))
}

// plantRound has one message of each kind for every device. A job starts in one round and ends in the next.
func plantRound(round int) (messages []message.Message) {
	add := func(topic, payload string) {
		messages = append(messages, message.Message{Topic: topic, Payload: payload, QoS: 1})
	}
	now := time.Now().UnixMilli()
	for i := range plantDevices {
		id := fmt.Sprint("d", i)
		if round == 0 {
			level := spb.Metric(spb.Name("level"), spb.Alias(1), spb.Type(spb.Double), spb.DoubleValue(0))
			add("spBv1.0/plant/NBIRTH/"+id, spb.Payload(now, 0, spb.BdSeq(0), level))
			add("homeassistant/sensor/"+id+"/w/config",
				fmt.Sprintf(`{"stat_t":"%s/w","dev_cla":"power","unit_of_meas":"W","dev":{"ids":%[1]q,"name":%[1]q}}`, id))
			add("visitor/"+id, "1")
		} else {
			add("spBv1.0/plant/NDATA/"+id, spb.Payload(now, round, spb.Metric(spb.Alias(1), spb.DoubleValue(float64(round)))))
			add("job/"+id, fmt.Sprintf(`{"job": %d, "step": "end"}`, round-1))
		}
		add("job/"+id, fmt.Sprintf(`{"job": %d, "step": "start"}`, round))
		add("meter/"+id, fmt.Sprint(1000+10*round))
		add(id+"/w", fmt.Sprint(round))
	}
	return messages
}

func TestThreeShardsGiveWhatOneReplicaGivesThroughRestartsAndACrash(t *testing.T) {
	t.Parallel()
	broker := testenv.StartMosquitto(t, "max_queued_messages 0")
	single := startDeployment(t, broker, "")
	shards := startDeployment(t, broker, "shard: {index: 0, count: 3}", "shard: {index: 1, count: 3}", "shard: {index: 2, count: 3}")
	publisher := testenv.NewPublisher(t, broker.Addr)
	round := 0
	publish := func() {
		publisher.Send(plantRound(round)...)
		round++
	}

	publish()
	shards.await("count(device_info)", plantDevices)
	for _, replica := range shards.replicas {
		publish()
		replica.Stop()
		publish()
		replica.Start()
	}
	// Frozen in mid-stream, it is sure to die with messages that it has not acknowledged.
	publish()
	shards.replicas[1].Signal(syscall.SIGSTOP)
	publish()
	shards.replicas[1].Kill()
	publish()
	shards.replicas[1].Start()
	for round < plantRounds {
		publish()
	}

	const last = plantRounds - 1
	for _, d := range []*deployment{single, shards} {
		d.await(fmt.Sprintf("count(%s == %d)", rise("readings_total"), plantRounds), plantDevices)
		d.await(fmt.Sprintf("count(%s == %d)", rise("energy_total"), 10*last), plantDevices)
		d.await(rise("all_readings_total"), plantDevices*plantRounds)
		d.await("count(min_over_time(present[1h]) == 1)", plantDevices)
		d.await("count(visiting == 0)", plantDevices)
		d.await("count(min_over_time(sparkplug_online[1h]) == 1)", plantDevices)
		d.await(fmt.Sprintf("count(level == %d)", last), plantDevices)
		d.await(fmt.Sprintf("count(sensor_power_watts == %d)", last), plantDevices)
	}
	assert.Greater(t, len(single.values()), 8*plantDevices)
	testenv.WaitEqual(t, single.values(), shards.values)
	assert.Equal(t, single.finishedSpans(), shards.finishedSpans())
	for _, replica := range shards.replicas {
		assert.Less(t, replica.Metric("series"), single.replicas[0].Metric("series")/2, "the shards divide the series")
		assert.Zero(t, replica.Metric("messages_unmatched"))
	}
}
