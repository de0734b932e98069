package testenv

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

const (
	// Subscribed is what the receiver logs once the broker has answered for all its filters.
	Subscribed = "Subscribed to the broker"
	// ready is what the Collector logs once every component has started.
	ready = "Everything is ready"

	selfMetricPrefix = "otelcol_receiver_mqtt2otel_"
	// selfMetricsConfig keeps the names as metadata.yaml has them.
	selfMetricsConfig = "yaml:service::telemetry::metrics::readers: [{pull: {exporter: {prometheus: " +
		"{host: 127.0.0.1, port: %s, without_type_suffix: true, without_units: true, without_scope_info: true}}}}]"
	// everyLogLine turns off the sampling, under which the lines that a test sees would depend on its speed.
	everyLogLine = "yaml:service::telemetry::logs::sampling::enabled: false"
)

// Collector is the built bin/otelcol-mqtt. Its log level must be info or debug.
type Collector struct {
	*Process
	// ConfigPath is the file that holds the text given to NewCollector.
	ConfigPath string
	// MetricsAddr is the host:port of the self-metrics.
	MetricsAddr string
}

// NewCollector prepares a Collector without starting it. The config may be
// empty if args name one. Self-metrics are moved to a free port.
func NewCollector(t T, config string, args ...string) *Collector {
	t.Helper()
	c := &Collector{MetricsAddr: FreeAddr(t)}
	argv := []string{Path(t, "bin", "otelcol-mqtt")}
	if config != "" {
		c.ConfigPath = WriteFile(t, "config.yaml", config)
		argv = append(argv, "--config", c.ConfigPath)
	}
	telemetry := []string{"--config", fmt.Sprintf(selfMetricsConfig, port(c.MetricsAddr)), "--config", everyLogLine}
	c.Process = NewProcess(t, slices.Concat(argv, args, telemetry)...)
	return c
}

// StartCollector is NewCollector and Start.
func StartCollector(t T, config string, args ...string) *Collector {
	t.Helper()
	c := NewCollector(t, config, args...)
	c.Start()
	return c
}

// RunCollector runs a command such as validate to its end, and returns its output and exit status.
func RunCollector(t T, args ...string) (output string, status int) {
	t.Helper()
	p := NewProcess(t, append([]string{Path(t, "bin", "otelcol-mqtt")}, args...)...)
	p.Start()
	status = p.Wait()
	return p.Logs(), status
}

// Start runs the Collector, and waits until it is ready and a receiver has subscribed.
func (c *Collector) Start() {
	c.t.Helper()
	c.awaitLog(Subscribed, c.StartUnsubscribed)
}

// StartUnsubscribed is Start without the wait for a broker.
func (c *Collector) StartUnsubscribed() {
	c.t.Helper()
	c.awaitLog(ready, c.Process.Start)
}

// Restart stops the Collector cleanly and starts it again.
func (c *Collector) Restart() {
	c.t.Helper()
	c.Stop()
	c.Start()
}

// SetConfig replaces the config text, for the next Reload or Start.
func (c *Collector) SetConfig(config string) {
	c.t.Helper()
	require.NoError(c.t, os.WriteFile(c.ConfigPath, []byte(config), 0o600))
}

// Reload sends SIGHUP, and waits as Start does.
func (c *Collector) Reload() {
	c.t.Helper()
	c.awaitLog(Subscribed, func() {
		c.awaitLog(ready, func() { c.Signal(syscall.SIGHUP) })
	})
}

// Metric scrapes a self-metric, and adds up its series that have all of labels,
// each given as "key=value". A name that does not start with otelcol_ is one of
// the receiver's own, as in Metric("failures", "rule=plugs"). No series gives 0.
func (c *Collector) Metric(name string, labels ...string) float64 {
	c.t.Helper()
	if !strings.HasPrefix(name, "otelcol_") {
		name = selfMetricPrefix + name
	}
	client := http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + c.MetricsAddr + "/metrics")
	require.NoError(c.t, err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	require.NoError(c.t, err)

	var sum float64
	for _, series := range families[name].GetMetric() {
		has := map[string]string{}
		for _, label := range series.GetLabel() {
			has[label.GetName()] = label.GetValue()
		}
		if !slices.ContainsFunc(labels, func(label string) bool {
			key, value, _ := strings.Cut(label, "=")
			return has[key] != value
		}) {
			sum += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	return sum
}

// WaitMetric waits until Metric gives want.
func (c *Collector) WaitMetric(want float64, name string, labels ...string) {
	c.t.Helper()
	Wait(c.t, fmt.Sprintf("%s%q to be %v", name, labels, want), func() bool { return c.Metric(name, labels...) == want })
}
