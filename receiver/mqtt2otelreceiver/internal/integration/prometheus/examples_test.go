//go:build prometheus

package prometheus

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	spb "github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func configsOf(t *testing.T, examples ...string) (paths []string) {
	t.Helper()
	for _, example := range examples {
		paths = append(paths, testenv.Path(t, "examples", example+".yaml"))
	}
	return paths
}

func publishSamples(t *testing.T, publisher *testenv.Publisher, example string) {
	t.Helper()
	file, err := os.Open(testenv.Path(t, "examples", "messages", example+".jsonl"))
	require.NoError(t, err)
	defer file.Close()
	for msg, err := range messages.Read(file) {
		require.NoError(t, err)
		msg.QoS = 1
		publisher.Send(msg)
	}
}

func TestDeviceExamplesTogether(t *testing.T) {
	examples := []string{"esphome", "opendtu", "shelly", "tasmota", "ttn", "victron", "zigbee2mqtt"}
	eachRoute(t, func(t *testing.T, r route) {
		broker := testenv.StartMosquitto(t)
		s, collector := startBackend(t, r, broker.Endpoint, configsOf(t, examples...))
		collector.WaitLogCount(len(examples), testenv.Subscribed)
		publisher := testenv.NewPublisher(t, broker.Addr)
		for _, example := range examples {
			publishSamples(t, publisher, example)
		}
		for query, want := range map[string]float64{
			`device_online{device="attic-node"}`:                    0,
			`esphome_online`:                                        0,
			`opendtu_ac_energy_kWh_total`:                           1290.431,
			`shelly_relay_on{device="shellyplug-s-0A0B0C"}`:         0,
			`shelly_power_watts{device="shellyswitch-1A2B3C"}`:      112.35,
			`shelly_power_watts{device="shellypmminig3-d4e5f6"}`:    -410.2,
			`sum(shelly_power_watts{device="shellypro3em-778899"})`: 715.5,
			`sum(tasmota_power_watts{device="meter-barn"})`:         1685,
			`sum(tasmota_relay_on{device="strip-desk"})`:            2,
			`tasmota_disconnects_total{device="plug-kiln"}`:         1,
			`count(lorawan_rssi_dBm{device="soil-08"})`:             3,
			`victron_solarcharger_state{state="bulk"}`:              1,
			`absent(victron_pvinverter_power_watts)`:                1,
			`zigbee_position_percent`:                               40,
			`zigbee_online{device="Gewächshaus/Tür Süd"}`:           0,
		} {
			s.await(query, want)
		}
		// The node's last sample is its will, which ends its readings until it is back.
		s.awaitEnd(`esphome_temperature_celsius`)
		publisher.Publish("attic-node/status", "online")
		publisher.Publish("attic-node/sensor/temperature/state", "21.4")
		s.await(`esphome_temperature_celsius`, 21.4)
	})
}

func TestAutoFillsTheDashboardOfDevicesWithNoWarning(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		broker := testenv.StartMosquitto(t)
		s, collector := startBackend(t, r, broker.Endpoint, configsOf(t, "auto"))
		collector.WaitLog(testenv.Subscribed)
		publisher := testenv.NewPublisher(t, broker.Addr)
		publishSamples(t, publisher, "auto")

		panels := dashboardQueries(t, "devices.json")
		for title, want := range map[string]map[string]float64{
			"Online":      {"kiln": 1},
			"Battery":     {"attic": 87},
			"Power":       {"kiln": 1840, "dsmr": 2105},
			"Temperature": {"attic": 21.4, "Cellar": 10},
		} {
			s.awaitBy("device", panels[title][0], want)
		}
		s.awaitBy("device", panels["Energy"][0], map[string]float64{"kiln": 0, "shellyem3-4D5E6F": 0})
		publisher.Publish("tele/kiln/SENSOR", `{"ENERGY": {"Total": 414.538}}`)
		publisher.Publish("shellies/shellyem3-4D5E6F/emeter/0/total", "83412.6")
		// increase extrapolates, by less as the series grows.
		s.awaitBy("device", "round("+panels["Energy"][0]+")", map[string]float64{"kiln": 2, "shellyem3-4D5E6F": 3})
		assert.Len(t, panels, 5, "a panel is not checked")
		s.await(`count(device:reporting)`, 6)

		collector.Stop()
		assert.Empty(t, collector.LogLines("\twarn\t"))
		// On a busy machine, a scrape can pass its short timeout here, and the exporter then logs the broken connection.
		assert.ElementsMatch(t, collector.LogLines("\terror\t", "error encoding and sending"), collector.LogLines("\terror\t"))
	})
}

func TestFirstDisconnectOfATasmotaShows(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		broker := testenv.StartMosquitto(t)
		s, collector := startBackend(t, r, broker.Endpoint, configsOf(t, "tasmota"))
		collector.WaitLog(testenv.Subscribed)
		publisher := testenv.NewPublisher(t, broker.Addr)
		publisher.Publish("tele/plug/STATE", `{"UptimeSec": 5}`)
		s.await("tasmota_disconnects_total", 0)
		publisher.Publish("tele/plug/LWT", "Offline")
		s.await(rise("tasmota_disconnects_total"), 1)
	})
}

// faults adds to the Tasmota example a receiver whose limits are soon passed, and one that has no broker.
const faults = `
receivers:
  # The demo's broker does not match a filter that ends in +/# against the level of the +.
  mqtt2otel/sparkplug: {subscriptions: ["spBv1.0/#"]}
  mqtt2otel/strict:
    endpoint: ${env:MQTT_ENDPOINT}
    limits: {payload_size: 200}
    error_handling: {blocked_topic_limit: 1}
    metrics:
      - {name: presence, topics: ["strict/{device}"], items: [{name: tasmota.present, type: presence, timeout: 1s}]}
      - {name: readings, topics: ["strict/{device}"], items: [{name: reading}]}
    traces:
      - name: jobs
        topics: ["jobs/{job}/{_step}"]
        span: 'captures["job"]'
        start: 'captures["_step"] == "start"'
        end: 'captures["_step"] == "end"'
        timeout: 1h
  mqtt2otel/cut-off:
    endpoint: tcp://NOWHERE
    metrics: [{name: readings, topics: [readings], items: [{name: reading}]}]
service:
  pipelines:
    metrics/faults: {receivers: [mqtt2otel/strict, mqtt2otel/cut-off], exporters: [otlp_grpc]}
    traces/faults: {receivers: [mqtt2otel/strict], exporters: [otlp_grpc]}`

// startDemoWithFaults watches the demo's broker, where a toaster already sends garbage.
func startDemoWithFaults(t *testing.T, r route) (*server, *testenv.Collector) {
	t.Helper()
	broker := testenv.FreeAddr(t)
	_, port, _ := strings.Cut(broker, ":")
	demo := testenv.NewProcess(t, testenv.Path(t, "bin", "demo"), "-port", port)
	demo.Start()
	t.Cleanup(demo.Stop)
	demo.WaitLog("device=kettle")

	faulty := testenv.WriteFile(t, "faults.yaml", strings.Replace(faults, "NOWHERE", testenv.FreeAddr(t), 1))
	s, collector := startBackend(t, r, "tcp://"+broker, append(configsOf(t, "tasmota", "sparkplug"), faulty))
	collector.WaitLogCount(3, testenv.Subscribed)

	publisher := testenv.NewPublisher(t, broker)
	publisher.Publish("tele/fridge/LWT", "Offline")
	publisher.Publish("strict/a", "garbage")
	publisher.Publish("strict/b", "garbage")
	publisher.Publish("strict/c", strings.Repeat("1", 201))
	publisher.Publish("jobs/7/start", "{}")
	level := spb.Metric(spb.Name("Level"), spb.Type(spb.Double), spb.DoubleValue(1))
	publisher.Publish("spBv1.0/dairy/NBIRTH/lossy", spb.Payload(time.Now().UnixMilli(), 0, spb.BdSeq(0), level))
	publisher.Publish("spBv1.0/dairy/NDATA/lossy", spb.Payload(time.Now().UnixMilli(), 5, level))
	// A rate needs two different counts.
	for seq := range 2 {
		publisher.Publish("spBv1.0/dairy/NDATA/unborn", spb.Payload(time.Now().UnixMilli(), seq, spb.Metric(spb.Alias(1), spb.DoubleValue(1))))
		s.awaitData(fmt.Sprintf(`otelcol_receiver_mqtt2otel_skipped{reason="no_birth"} > %d`, seq))
	}
	return s, collector
}

func dashboardQueries(t *testing.T, file string) map[string][]string {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	variables := strings.NewReplacer("$receiver", ".*", "$device", ".+", "$__rate_interval", "1m", "$__range", "1m", "$__interval", "100ms")
	require.NoError(t, json.Unmarshal([]byte(variables.Replace(readExample(t, file))), &dashboard))
	queries := map[string][]string{}
	for _, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets, panel.Title)
		for _, target := range panel.Targets {
			queries[panel.Title] = append(queries[panel.Title], target.Expr)
		}
	}
	return queries
}

func TestDashboardAndAlertsShowTheDemosFaults(t *testing.T) {
	// The demo runs from the module's root, which rules out parallel tests.
	t.Chdir(testenv.Path(t))
	for _, r := range []route{push, scrape} {
		t.Run(string(r), func(t *testing.T) {
			s, collector := startDemoWithFaults(t, r)

			// The demo's broker refuses no filter, and its backend is never slow.
			mayBeZero := map[string]bool{"Refused subscriptions": true, "Waiting messages": true}
			panels := dashboardQueries(t, "dashboard.json")
			require.NotEmpty(t, panels)
			for title, queries := range panels {
				for _, query := range queries {
					s.awaitData(query)
				}
				if !mayBeZero[title] {
					s.awaitData("(" + queries[0] + ") > 0")
				}
			}

			type rules struct {
				Groups []struct{ Rules []struct{ Name, Type string } }
			}
			groups := get[rules](s, "rules", nil).Groups
			require.NotEmpty(t, groups)
			// These need a dead Collector or backend. The test of promtool covers them all.
			needsMore := map[string]bool{"MQTTReceiverAbsent": true, "MQTTCollectorDown": true, "MQTTExportFailing": true}
			for _, group := range groups {
				for _, rule := range group.Rules {
					if rule.Type == "alerting" && !needsMore[rule.Name] {
						s.awaitData(`ALERTS{alertname="` + rule.Name + `"}`)
					}
				}
			}
			collector.Kill()
			s.awaitData(`ALERTS{alertname="MQTTReceiverAbsent"}`)
			assert.Empty(t, s.LogLines("Expanding alert template failed"))
		})
	}
}
