//go:build prometheus

package prometheus

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// blocksOf returns the code blocks of one language in docs/reference/metrics.md.
func blocksOf(t *testing.T, language string) (blocks []string) {
	t.Helper()
	page, err := os.ReadFile(testenv.Path(t, "docs", "reference", "metrics.md"))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(page, -1) {
		blocks = append(blocks, string(match[1]))
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// pageConfigs gives each of the page's examples a receiver.
func pageConfigs(t *testing.T) (paths []string) {
	t.Helper()
	const config = `
receivers:
  mqtt2otel/%[1]d:
    endpoint: ${env:MQTT_ENDPOINT}
    %[2]s
service: {pipelines: {metrics/%[1]d: {receivers: [mqtt2otel/%[1]d], exporters: [otlp_grpc]}}}`
	adapt := strings.NewReplacer("\n", "\n    ", "timeout: 10m", "timeout: 1s")
	for i, block := range blocksOf(t, "yaml") {
		paths = append(paths, testenv.WriteFile(t, "example.yaml", fmt.Sprintf(config, i, adapt.Replace(block))))
	}
	return paths
}

func TestQueriesOfTheMetricsPageFindItsExamples(t *testing.T) {
	eachRoute(t, func(t *testing.T, r route) {
		broker, configs := testenv.StartMosquitto(t), pageConfigs(t)
		s, collector := startBackend(t, r, broker.Endpoint, configs)
		collector.WaitLogCount(len(configs), testenv.Subscribed)
		publisher := testenv.NewPublisher(t, broker.Addr)
		for _, msg := range [][2]string{
			{"tele/kiln/SENSOR", `{"ENERGY": {"Power": 40}}`},
			{"tele/kiln/INFO", `{"Version": "14.2"}`},
			{"home/attic/temperature", "21.5"},
			{"meters/barn/energy", "50000"},
			{"meters/barn/energy", "50003"},
			{"plant/press/alarm", "jam"},
			{"plant/press/cycle_time", "17"},
			{"heaters/hall/mode", "HEAT"},
		} {
			publisher.Publish(msg[0], msg[1])
		}

		for _, block := range blocksOf(t, "promql") {
			for line := range strings.Lines(block) {
				// This one needs an hour of history. TestMeanOfNegativeObservations checks its arithmetic.
				if strings.Contains(line, "rssi_sum") {
					s.query(line)
				} else {
					s.awaitData(line)
				}
			}
		}
	})
}
