//go:build prometheus

package prometheus

import (
	"testing"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestNamesFromAMessageStayApart(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		s := startSite(t, r, "items: [{flatten: data}]")
		s.send(`{"温度": 1, "压力": 2, "Tank-Level": 3, "Tank Level": 4, "plain": 5, "_": 6}`)
		s.awaitBy("mqtt_name", "metric", map[string]float64{"温度": 1, "压力": 2, "_": 6})
		s.awaitBy("mqtt_name", "Tank_Level", map[string]float64{"Tank-Level": 3, "Tank Level": 4})
		s.await(`plain{mqtt_name=""}`, 5)
	})
}

func TestSparkplugNamesAndUnits(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		broker := testenv.StartMosquitto(t)
		prometheus, collector := startBackend(t, r, broker.Endpoint, []string{testenv.Path(t, "examples", "sparkplug.yaml")})
		collector.WaitLog(testenv.Subscribed)

		var birth []string
		for alias, tag := range [][2]string{
			{"炉1/温度", ""}, {"炉1/压力", ""}, {"Tank-Level", ""}, {"Tank Level", ""}, {"Температура", "°C"}, {"Leak", "µA"}, {"Flow", "m³/h"},
		} {
			birth = append(birth, spb.Metric(spb.Name(tag[0]), spb.Alias(alias), spb.Type(spb.Double), spb.DoubleValue(float64(alias)),
				spb.Properties(spb.Unit(tag[1]))))
		}
		now := time.Now().UnixMilli()
		testenv.NewPublisher(t, broker.Addr).Send(
			message.Message{Topic: "spBv1.0/g/NBIRTH/n", Payload: spb.Payload(now, 0, birth...)},
			message.Message{Topic: "spBv1.0/g/NDATA/n", Payload: spb.Payload(now+1, 1, spb.Metric(spb.Alias(2), spb.DoubleValue(20)))})

		prometheus.awaitBy("mqtt_name", "_1", map[string]float64{"炉1/温度": 0, "炉1/压力": 1})
		prometheus.awaitBy("mqtt_name", "Tank_Level", map[string]float64{"Tank-Level": 20, "Tank Level": 3})
		prometheus.awaitBy("mqtt_name", "metric_celsius", map[string]float64{"Температура": 4})
		prometheus.await("Leak_uA", 5)
		prometheus.await("Flow_m3_per_hour", 6)
	})
}
