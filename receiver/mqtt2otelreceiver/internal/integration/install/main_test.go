//go:build install

// Package install tests the packages of `make dist` and the Compose file.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

// A Tasmota plug needs no rule. The other topics need ruleFile.
const (
	plugTopic   = "tele/kettle/SENSOR"
	plugPayload = `{"ENERGY": {"Power": 45}}`
	levelTopic  = "tanks/north/level"
	fillTopic   = "tanks/north/filled"
	ruleFile    = `
metrics:
  - {name: levels, topics: ["tanks/{tank}/level"], items: [{name: tank.level}]}
  - {name: fills, topics: ["tanks/{tank}/filled"], items: [{name: tank.fills, type: counter}]}`
)

// run returns the output of a command that must succeed. It runs at the top of the repository.
func run(t *testing.T, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = testenv.Path(t)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%q wrote:\n%s", argv, output)
	return string(output)
}

// onlyFile returns the one file that fits a pattern.
func onlyFile(t *testing.T, pattern string) string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.Len(t, paths, 1, pattern)
	return paths[0]
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// writeFile keeps the owner and mode of a file that exists, as an editor does.
func writeFile(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
