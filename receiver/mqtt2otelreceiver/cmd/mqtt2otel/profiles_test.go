package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualListsEveryProfile(t *testing.T) {
	list, _, err := execute(newRootCommand(), "", "profiles")
	require.NoError(t, err)
	page, err := os.ReadFile(moduleRoot + "/docs/reference/profiles.md")
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(list), "\n")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		cells := strings.Fields(row)
		assert.Contains(t, string(page), strings.Replace("| `"+cells[0]+"` | `"+cells[1]+"` |", "`-`", "none", 1))
	}
}

func TestAPrintedProfileIsARuleFile(t *testing.T) {
	printed, _, err := execute(newRootCommand(), "", "profiles", "mosquitto")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("copy.yaml", []byte(printed), 0o600))
	var reports []string
	for _, keys := range []string{"profiles: mosquitto", "rule_files: copy.yaml"} {
		report, stderr, err := runTry("", "--config", "yaml:receivers::mqtt2otel::"+keys, "--topic", "$SYS/broker/bytes/sent", "--payload", "7")
		require.NoError(t, err, stderr)
		reports = append(reports, report)
	}
	assert.Contains(t, reports[0], "mosquitto.network.sent = 7 By (total)")
	assert.Equal(t, reports[0], reports[1])

	_, stderr, err := execute(newRootCommand(), "", "profiles", "tasmoat")
	require.Error(t, err)
	assert.Contains(t, stderr, `"tasmoat" is not one of ahoydtu, `)
}
