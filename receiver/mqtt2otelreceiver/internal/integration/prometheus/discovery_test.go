//go:build prometheus

package prometheus

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const discoveryConfig = `
receivers:
  mqtt2otel:
    endpoint: ${env:MQTT_ENDPOINT}
    discovery: {home_assistant: {}, homie: {}}
exporters:
  otlp_grpc: {endpoint: "${env:OTLP_ENDPOINT}", tls: {insecure: true}, sending_queue: {enabled: false}}
service:
  pipelines:
    metrics: {receivers: [mqtt2otel], exporters: [otlp_grpc]}`

const plugTopic = "homeassistant/sensor/p1/power/config"

func plugAnnouncement(name string) string {
	return fmt.Sprintf(`{"stat_t":"p1/w","avty_t":"p1/will","dev_cla":"power","unit_of_meas":"W","dev":{"ids":"p1","name":%q}}`, name)
}

func TestDiscoveredDeviceJoinsAndLeaves(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		broker := testenv.StartMosquitto(t)
		s, collector := startBackend(t, r, broker.Endpoint, []string{testenv.WriteFile(t, "config.yaml", discoveryConfig)})
		collector.WaitLog(testenv.Subscribed)
		device := testenv.NewPublisher(t, broker.Addr)
		joined := time.Now().Truncate(time.Millisecond)
		device.Publish("p1/w", "1840")
		device.Publish(plugTopic, plugAnnouncement("Kiln"))
		s.awaitBy("device", "sensor_power_watts", map[string]float64{"Kiln": 1840})
		if r == push {
			assert.WithinRange(t, s.samples("sensor_power_watts")[0].Timestamp.Time(), joined, time.Now())
		}

		device.Publish(plugTopic, plugAnnouncement("Oven"))
		device.Publish("p1/w", "900")
		s.awaitBy("device", "sensor_power_watts", map[string]float64{"Oven": 900})
		s.awaitBy("device", "device_info", map[string]float64{"Oven": 1})

		device.Publish("p1/will", "offline")
		s.await("device_online", 0)
		s.awaitEnd("sensor_power_watts")
		device.Publish("p1/will", "online")
		device.Publish("p1/w", "5")
		s.await("sensor_power_watts", 5)

		device.Publish(plugTopic, "")
		s.awaitEnd(`{device_id="p1"}`)
	})
}

func TestRetainedHomieDeviceIsReadAtTheStart(t *testing.T) {
	t.Parallel()
	broker := testenv.StartMosquitto(t)
	device := testenv.NewPublisher(t, broker.Addr)
	for _, m := range [][2]string{
		{"$homie", "4.0.0"},
		{"$name", "Pond"},
		{"$state", "ready"},
		{"water/temperature/$datatype", "float"},
		{"water/temperature/$unit", "°C"},
		{"water/temperature", "12.5"},
		{"water/depth/$datatype", "integer"},
		{"water/depth", "80"},
	} {
		device.Send(message.Message{Topic: "homie/pond/" + m[0], Payload: m[1], QoS: 1, Retained: true})
	}
	s, _ := startBackend(t, push, broker.Endpoint, []string{testenv.WriteFile(t, "config.yaml", discoveryConfig)})
	s.await("device_info", 1)
	s.awaitBy("__name__", `{device="Pond", `+notFromRules+`}`, map[string]float64{
		"homie_temperature_celsius": 12.5, "homie_depth": 80, "device_online": 1, "device_info": 1,
	})
}
