package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var updateCases = flag.Bool("update-cases", false, "write the expected files of the cases in testdata/")

const moduleRoot = "../../../.."

// arrival is shortly after the times in the sample messages.
var arrival = time.Date(2026, 3, 14, 9, 26, 45, 0, time.UTC)

func runTry(stdin string, args ...string) (stdout, stderr string, err error) {
	return execute(newTryCommand(func() time.Time { return arrival }), stdin, args...)
}

// TestGoldenCases runs each folder of testdata/ from the module's root, as a user runs the examples.
func TestGoldenCases(t *testing.T) {
	t.Chdir(moduleRoot)
	configs, err := filepath.Glob("testdata/*/config.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, configs)
	for _, config := range configs {
		folder := filepath.Dir(config)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			otlp, report, err := runTry("", "--config", config, "--messages", filepath.Join(folder, "messages.jsonl"), "--output", "otlp")
			if strings.HasSuffix(report, " 0 failures\n") {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, errRulesFailed, report)
			}
			if wants, _ := filepath.Glob(filepath.Join(folder, "want.json")); wants != nil {
				checkWant(t, wants[0], otlp, report)
			}
			for name, got := range map[string]string{"expected.otlp.jsonl": otlp, "expected.report.txt": report} {
				path := filepath.Join(folder, name)
				if *updateCases {
					require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
				}
				want, err := os.ReadFile(path)
				require.NoError(t, err)
				assert.Equal(t, string(want), got, name)
			}
		})
	}
}
