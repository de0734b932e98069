package discovery_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// readings are those of each device: the key, the class and the unit.
var readings = [][3]string{
	{"temperature", "temperature", "°C"},
	{"humidity", "humidity", "%"},
	{"battery", "battery", "%"},
	{"voltage", "voltage", "mV"},
	{"power", "power", "W"},
	{"linkquality", "", "lqi"},
}

const sampleState = `{"battery":97,"humidity":48.2,"linkquality":120,"power":12.5,"temperature":21.4,"voltage":3000}`

// announceDevices announces them as Zigbee2MQTT does, and returns a state of each.
func (h *harness) announceDevices(count int) []message.Message {
	var states []message.Message
	for i := range count {
		topic := fmt.Sprintf("zigbee2mqtt/Sensor in room %d", i)
		for _, r := range readings {
			payload := fmt.Sprintf(`{"availability":[{"topic":"zigbee2mqtt/bridge/state","value_template":"{{ value_json.state }}"},
				{"topic":"%[1]s/availability","value_template":"{{ value_json.state }}"}],"availability_mode":"all",
				"device":{"identifiers":["zigbee2mqtt_0x%016[2]x"],"manufacturer":"Acme","model":"Room sensor","name":"Sensor in room %[2]d"},
				"device_class":"%[4]s","name":"%[3]s","state_class":"measurement","state_topic":"%[1]s",
				"unit_of_measurement":"%[5]s","value_template":"{{ value_json[\"%[3]s\"] }}"}`, topic, i, r[0], r[1], r[2])
			config := fmt.Sprintf("homeassistant/sensor/0x%016x/%s/config", i, r[0])
			h.worker.Process(&message.Message{Topic: config, Payload: payload, Received: h.now})
		}
		states = append(states, message.Message{Topic: topic, Payload: sampleState, Received: h.now})
		h.worker.Flush()
	}
	return states
}

// writtenRule gives series like those of discovery. With sameSeries it also has all their attributes.
func writtenRule(sameSeries bool) string {
	var items []string
	for _, r := range readings {
		item := fmt.Sprintf(`name: sensor.%[1]s, unit: "%[2]s", value: 'data["%[1]s"]', hold: 24h`, r[0], r[2])
		if sameSeries {
			item += fmt.Sprintf(`, attributes: [{key: entity, literal: %s}]`, r[0])
		}
		items = append(items, "{"+item+"}")
	}
	rule := `name: r, topics: "zigbee2mqtt/{device}", items: [` + strings.Join(items, ",") + `]`
	if sameSeries {
		rule += `, attributes: [{key: device_id, value: topic}]`
	}
	return "metrics: [{" + rule + "}]"
}

// BenchmarkValue measures one message of six values, up to the data that the pipeline gets.
func BenchmarkValue(b *testing.B) {
	for _, c := range [][2]string{
		{"discovered", bothProtocols},
		{"written with the same attributes", writtenRule(true)},
		{"written with only device", writtenRule(false)},
	} {
		b.Run(c[0], func(b *testing.B) {
			h := start(b, c[1])
			states := h.announceDevices(100)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				msg := &states[i%len(states)]
				msg.Received = msg.Received.Add(time.Second)
				h.worker.Process(msg)
				if i%len(states) == 0 {
					output.Build(h.worker.Flush())
				}
			}
		})
	}
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

func TestThirtyThousandEntitiesFitTheDefaultLimit(t *testing.T) {
	h := start(t, bothProtocols)
	before := heapInUse()
	states := h.announceDevices(30_000 / len(readings))
	announced := heapInUse() - before
	for i := range states {
		h.worker.Process(&states[i])
		h.worker.Flush()
	}
	withSeries := heapInUse() - before
	t.Logf("%.1f MiB, and %.1f MiB with their series", announced, withSeries)
	assert.Less(t, withSeries, 60.0)
	assert.EqualValues(t, 35_000, h.state.Series.Len(), "each entity and each device has one")
	assert.Empty(t, h.catalog().Problems())
}
