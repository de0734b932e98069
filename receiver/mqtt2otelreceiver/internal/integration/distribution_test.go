//go:build integration

package integration

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

// distVersion skips the test unless `make check-dist` runs it, since these builds take minutes.
func distVersion(t *testing.T) string {
	t.Helper()
	version := os.Getenv("MQTT2OTEL_DIST_VERSION")
	if version == "" {
		t.Skip("make check-dist runs this")
	}
	return version
}

// assertConvertsAlone runs a Collector with its folder as the root of the file
// system, where it finds no libraries and no zone files.
func assertConvertsAlone(t *testing.T, folder, program string) {
	t.Helper()
	broker, sink := testenv.StartMosquitto(t), testenv.StartSink(t)
	config := sink.Config(`endpoint: ` + broker.Endpoint + `
metrics:
  - name: plugs
    topics: ["tele/{device}/SENSOR"]
    timestamp: {value: 'data["Time"]', location: Europe/Berlin}
    items: [{name: power, value: 'data["Power"]'}]`)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "config.yaml"), []byte(config), 0o600))
	collector := testenv.NewProcess(t, "unshare", "--map-root-user", "--root", folder, "/"+program,
		"--config", "/config.yaml", "--config", "yaml:service::telemetry::metrics::level: none")
	collector.Start()
	collector.WaitLog(testenv.Subscribed)

	testenv.NewPublisher(t, broker.Addr).Publish("tele/kettle/SENSOR", `{"Time":"2025-07-01T12:00:00","Power":45}`)
	point := sink.WaitPoints(1)[0]
	assert.Equal(t, 45.0, point.Value)
	assert.Equal(t, map[string]string{"device": "kettle"}, point.Attributes)
	assert.Equal(t, time.Date(2025, 7, 1, 10, 0, 0, 0, time.UTC), point.Time.AsTime())
	collector.Stop()
}

func TestDistributionArchives(t *testing.T) {
	version, dist := distVersion(t), testenv.Path(t, "dist")
	checked := runTool(t, dist, "sha256sum", "--check", "SHA256SUMS")
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		t.Run(arch, func(t *testing.T) {
			name, dir := fmt.Sprintf("otelcol-mqtt_%s_linux_%s", version, arch), t.TempDir()
			assert.Contains(t, checked, name+".tar.gz")
			runTool(t, dir, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
			folder := filepath.Join(dir, name)
			assert.FileExists(t, filepath.Join(folder, "examples", "kubernetes", "values.yaml"))
			for _, program := range []string{"otelcol-mqtt", "mqtt2otel"} {
				binary, err := elf.Open(filepath.Join(folder, program))
				require.NoError(t, err)
				assert.Equal(t, machine, binary.Machine)
				assert.Nil(t, binary.Section(".interp"), "%s is not static", program)
				require.NoError(t, binary.Close())
				if arch == runtime.GOARCH {
					assert.Equal(t, program+" version "+version+"\n", runTool(t, folder, "./"+program, "--version"))
				}
			}
			if arch == runtime.GOARCH {
				assertConvertsAlone(t, folder, "otelcol-mqtt")
			}
		})
	}
}

func TestDistributionOfAUser(t *testing.T) {
	distVersion(t)
	clone := filepath.Join(t.TempDir(), "mqtt2otelreceiver")
	runTool(t, "", "git", "clone", testenv.Path(t), clone)
	runTool(t, clone, "git", "checkout", "-B", "main")
	build := func(t *testing.T, dir, config string) {
		t.Helper()
		require.NoError(t, os.MkdirAll(dir, 0o700))
		runTool(t, dir, testenv.Path(t, "bin", "tools", "builder"), "--config", testenv.Path(t, "examples", "ocb", config))
		assertConvertsAlone(t, filepath.Join(dir, "my-collector"), "my-collector")
	}

	t.Run("from a clone", func(t *testing.T) {
		build(t, filepath.Join(clone, "..", "beside"), "from-clone.yaml")
	})
	t.Run("from a git URL", func(t *testing.T) {
		t.Setenv("GOPRIVATE", "github.com/mqtt2otel/collector")
		t.Setenv("GIT_ALLOW_PROTOCOL", "file")
		t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "gitconfig"))
		runTool(t, "", "git", "config", "--global", "url.file://"+clone+".insteadOf", "https://github.com/mqtt2otel/collector")
		build(t, t.TempDir(), "from-git.yaml")
	})
}
