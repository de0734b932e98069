//go:build backends

package backends

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

type victoriaMetrics struct{ *backend }

func startVictoriaMetrics(t *testing.T, flags ...string) victoriaMetrics {
	t.Helper()
	return victoriaMetrics{startVictoria(t, "victoria-metrics", "otlp_http/victoriametrics", flags...)}
}

// await waits until a query gives exactly these values, one for each series.
func (v victoriaMetrics) await(query string, want ...float64) {
	v.t.Helper()
	await(v.t, want, func() []float64 {
		v.get("/internal/force_flush", nil)
		// Without latency_offset, a query leaves out the last 30 seconds.
		body := v.get("/api/v1/query", url.Values{"query": {query}, "latency_offset": {"1ms"}, "nocache": {"1"}})
		var answer struct {
			Data struct{ Result model.Vector }
		}
		require.NoError(v.t, json.Unmarshal(body, &answer))
		var values []float64
		for _, series := range answer.Data.Result {
			values = append(values, math.Round(float64(series.Value)*1e6)/1e6)
		}
		return values
	})
}

func startMetricsSite(t *testing.T, rule string) (victoriaMetrics, site) {
	t.Helper()
	metrics := startVictoriaMetrics(t)
	return metrics, startSite(t, metrics.backend, `metrics: [{name: devices, topics: ["devices/{device}"], `+rule+`}]`)
}

func TestVictoriaMetricsKeepsEveryReadingThroughAnOutage(t *testing.T) {
	t.Parallel()
	metrics, s := startMetricsSite(t, `items: [{name: plug.power, unit: W}]`)
	s.duringOutage(metrics.backend, func() {
		for reading := 1; reading <= 300; reading++ {
			s.Publish("devices/kiln", fmt.Sprint(reading))
		}
	})
	metrics.await(`plug.power{device="kiln"}`, 300)
	metrics.await(`count_over_time(plug.power[1h])`, 300)
	metrics.await(`increases_over_time(plug.power[1h]) >= bool 299`, 1)
}

func TestVictoriaMetricsGivesTheRiseOfATotal(t *testing.T) {
	t.Parallel()
	metrics, s := startMetricsSite(t, `items: [{name: meter.energy, unit: kWh, type: total}]`)
	for device, c := range map[string]struct {
		readings []string
		rise     float64
	}{
		"new":   {[]string{"5.1", "5.2", "5.4"}, 0.3},
		"reset": {[]string{"812.5", "0", "0.1", "0.2"}, 0.2},
		"stray": {[]string{"812.5", "0", "0", "812.6"}, 0.1},
		"dip":   {[]string{"412.5", "410.1", "410.2", "412.9"}, 0.4},
	} {
		for _, reading := range c.readings {
			s.Publish("devices/"+device, reading)
		}
		metrics.await(fmt.Sprintf(`increase_prometheus(meter.energy{device=%q}[1h])`, device), c.rise)
	}
	// The manual warns of this.
	metrics.await(`increase(meter.energy{device="new"}[1h])`, 5.4)
}

func TestVictoriaMetricsCountsEventsAcrossRestarts(t *testing.T) {
	t.Parallel()
	metrics, s := startMetricsSite(t, `items: [{name: alarms, type: counter}, {name: size, type: histogram, buckets: [10]}]`)
	for events := 1.0; events <= 3; events++ {
		s.Publish("devices/press", "7")
		metrics.await(`increase_prometheus(alarms[1h])`, events)
		metrics.await(`increase_prometheus(size_sum[1h])`, 7*events)
		metrics.await(`increase_prometheus(size_bucket{le="10"}[1h])`, events)
		s.collector.Restart()
	}
}

func TestVictoriaMetricsEndsAHeldSeries(t *testing.T) {
	t.Parallel()
	metrics, s := startMetricsSite(t, `items: [
  {name: level, value: 'data["level"]', hold: 1h},
  {name: firmware.info, type: info, hold: 1h, attributes: [{key: version, value: 'data["version"]'}]}]`)
	s.Publish("devices/tank", `{"level": 4, "version": "v1"}`)
	metrics.await(`level * on (device) firmware.info{version="v1"}`, 4)
	s.Publish("devices/tank", `{"level": 5, "version": "v2"}`)
	metrics.await(`level * on (device) group_left (version) firmware.info`, 5)
	s.Publish("devices/tank", "")
	metrics.await(`{device="tank"}`)
}

func TestVictoriaMetricsTellsResourcesApart(t *testing.T) {
	t.Parallel()
	metrics, s := startMetricsSite(t, `resource_attributes: [{key: site, value: 'data["site"]'}], items: [{name: level, value: 'data["v"]'}]`)
	s.Publish("devices/tank", `{"site": "north", "v": 1}`)
	s.Publish("devices/tank", `{"site": "south", "v": 2}`)
	metrics.await(`sort_by_label(level, "site")`, 1, 2)
}

func TestVictoriaMetricsCanUseTheNamesOfPrometheus(t *testing.T) {
	t.Parallel()
	metrics := startVictoriaMetrics(t, "-opentelemetry.usePrometheusNaming")
	s := startSite(t, metrics.backend, `
metrics:
  - {name: meters, topics: [meter], items: [{name: plug.power, unit: W}, {name: meter.energy, unit: Wh, type: total}]}`)
	s.Publish("meter", "40")
	metrics.await(`plug_power_watts + meter_energy_Wh_total`, 80)
}

// VictoriaMetrics answers 400, and not 404, to a signal that it lacks.
func TestVictoriaMetricsGetsMetricsBesideLogs(t *testing.T) {
	t.Parallel()
	metrics := startVictoriaMetrics(t)
	s := startSite(t, metrics.backend, `
metrics: [{name: levels, topics: [tank], items: [{name: level}]}]
logs: [{name: text, topics: [tank]}]`)
	for reading := range 100 {
		s.Publish("tank", fmt.Sprint(reading))
	}
	metrics.await(`count_over_time(level[1h])`, 100)
	s.collector.WaitMetric(100, "messages_dropped", "reason=refused")
}
