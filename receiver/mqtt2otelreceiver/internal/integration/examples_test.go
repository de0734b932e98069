//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// TestExamplesAreCompleteConfigs validates them from the module's root, as their comments say to run them.
func TestExamplesAreCompleteConfigs(t *testing.T) {
	t.Chdir(testenv.Path(t))
	examples, err := filepath.Glob("examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, examples)
	readme, err := os.ReadFile("README.md")
	require.NoError(t, err)
	firstConfig := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(readme)
	require.NotNil(t, firstConfig)
	for _, example := range append(examples, testenv.WriteFile(t, "readme.yaml", string(firstConfig[1]))) {
		output, status := testenv.RunCollector(t, "validate", "--config", example)
		assert.Zero(t, status, "%s: %s", example, output)
	}
}

func TestDemo(t *testing.T) {
	t.Chdir(testenv.Path(t))
	address := testenv.FreeAddr(t)
	_, port, _ := strings.Cut(address, ":")
	demo := testenv.NewProcess(t, "bin/demo", "-port", port)
	demo.Start()
	demo.WaitLog("Rule is blocked for this topic")
	demo.WaitLog("tele/toaster/SENSOR")
	demo.WaitLog("log", "WARN", "lamp-porch gave no answer")
	demo.WaitLogCount(2, "plug.power", "device=kettle")
	demo.WaitLog("binary_sensor.moisture", "device=Cellar drain")
	demo.WaitLog("sparkplug.online", "node=gw-1")
	demo.WaitLogCount(2, "Supply Voltage", " V ", "node=gw-1")

	page := newStatusReader(t, regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(demo.WaitLog("See what the rules do")), nil)
	page.wait("/api/status", "tele/toaster/SENSOR")
	demo.WaitLog("workbench", page.url+"/workbench")
	page.wait("/api/topics", `"unread":["ENERGY.Voltage"]`)
	page.wait("/api/topics", `"unread":["wind","pressure"]`)

	demo.WaitLog("is deactivated for all topics")
	demo.WaitLog("works again")
	demo.WaitLogCount(2, "room.temperature", "room=kitchen")

	own := testenv.NewProcess(t, "bin/demo", "-port", port, "-topic", "tele/mine/SENSOR", "-payload", `{"ENERGY":{"Power":7}}`)
	own.Start()
	require.Zero(t, own.Wait(), own.Logs())
	demo.WaitLog("plug.power", "7 W", "device=mine")

	demo.Signal(syscall.SIGINT)
	assert.Zero(t, demo.Wait(), demo.Logs())
}
