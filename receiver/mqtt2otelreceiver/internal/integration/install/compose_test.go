//go:build install

package install

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// container is a service as `docker-compose config` prints it.
type container struct {
	Command     []string
	Environment map[string]string
	Volumes     []struct{ Type, Source, Target string }
}

// hostPaths returns the pairs of a path in the container and the one that stands for it here.
func (c container) hostPaths(t *testing.T) map[string]string {
	t.Helper()
	paths := map[string]string{}
	for _, volume := range c.Volumes {
		if volume.Type == "volume" {
			paths[volume.Target] = t.TempDir()
			continue
		}
		_, err := os.Stat(volume.Source)
		require.NoError(t, err)
		paths[volume.Target] = volume.Source
	}
	return paths
}

// asProcess prepares the container's command and environment for a program on this machine.
func (c container) asProcess(t *testing.T, program string, moreArgs ...string) *testenv.Process {
	t.Helper()
	var pairs []string
	for inside, here := range c.hostPaths(t) {
		pairs = append(pairs, "="+inside, "="+here)
	}
	moved := strings.NewReplacer(pairs...)
	argv := []string{program}
	for _, arg := range c.Command {
		argv = append(argv, moved.Replace(arg))
	}
	process := testenv.NewProcess(t, slices.Concat(argv, moreArgs)...)
	for name, value := range c.Environment {
		process.Env = append(process.Env, moved.Replace(name+"="+value))
	}
	return process
}

func edit(t *testing.T, path string, pairs ...string) {
	t.Helper()
	writeFile(t, path, strings.NewReplacer(pairs...).Replace(readFile(t, path)))
}

// No Docker engine is needed: the commands of the Collector and Prometheus run as processes, with their addresses on loopback.
func TestComposeTurnsMessagesIntoSeries(t *testing.T) {
	broker := testenv.StartMosquitto(t)
	prometheusAddr := testenv.FreeAddr(t)
	selfMetricsAddr := testenv.FreeAddr(t)
	host, port, err := net.SplitHostPort(selfMetricsAddr)
	require.NoError(t, err)

	examples := filepath.Join(t.TempDir(), "examples")
	folder := filepath.Join(examples, "compose")
	run(t, "cp", "-R", "examples", examples)
	edit(t, filepath.Join(folder, "compose.yaml"), "//prometheus:9090", "//"+prometheusAddr)
	edit(t, filepath.Join(folder, "prometheus.yml"), "collector:8888", selfMetricsAddr)
	edit(t, filepath.Join(folder, "collector.yaml"), "/examples", examples, "0.0.0.0", host, "8888", port)
	writeFile(t, filepath.Join(folder, "rules", "tanks.yaml"), ruleFile)
	writeFile(t, filepath.Join(folder, ".env"), "MQTT_ENDPOINT="+broker.Endpoint)

	var project struct{ Services map[string]container }
	printed := run(t, "docker-compose", "--project-directory", folder, "config", "--format", "json")
	require.NoError(t, json.Unmarshal([]byte(printed), &project), printed)
	assert.FileExists(t, filepath.Join(project.Services["grafana"].hostPaths(t)["/dashboards"], "dashboard.json"))

	prometheus := project.Services["prometheus"].asProcess(t, testenv.Path(t, "bin", "tools", "prometheus"),
		"--web.listen-address", prometheusAddr)
	prometheus.Start()
	prometheus.WaitLog("Server is ready to receive web requests")
	collector := project.Services["collector"].asProcess(t, testenv.Path(t, "bin", "otelcol-mqtt"))
	collector.Env = append(collector.Env, "OTLP_ENDPOINT="+testenv.FreeAddr(t))
	collector.Start()
	collector.WaitLog(testenv.Subscribed)

	publisher := testenv.NewPublisher(t, broker.Addr)
	publisher.Publish(plugTopic, plugPayload)
	publisher.Publish(levelTopic, "7")
	awaitSeries(t, prometheusAddr, `tasmota_power_watts{device="kettle"} == 45`)
	awaitSeries(t, prometheusAddr, `tank_level{tank="north"} == 7`)
	awaitSeries(t, prometheusAddr, `otelcol_receiver_mqtt2otel_connected == 1`)
}

func awaitSeries(t *testing.T, prometheusAddr, query string) {
	t.Helper()
	client := http.Client{Timeout: testenv.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	testenv.Wait(t, query, func() bool {
		response, err := client.Get("http://" + prometheusAddr + "/api/v1/query?query=" + url.QueryEscape(query))
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return strings.Contains(string(body), `"metric":`)
	})
}

func TestComposeHasThePrometheusSettingsOfPush(t *testing.T) {
	push := readFile(t, testenv.Path(t, "examples", "prometheus", "prometheus-push.yml"))
	want := strings.NewReplacer("[alerts.yaml]", "[../prometheus/alerts.yaml]", "localhost:8888", "collector:8888").Replace(push)
	assert.YAMLEq(t, want, readFile(t, testenv.Path(t, "examples", "compose", "prometheus.yml")))
}
