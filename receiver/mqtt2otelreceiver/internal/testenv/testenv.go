// Package testenv runs what tests and benchmarks need around the receiver:
// brokers, the built Collector, an OTLP sink and a publisher. Everything listens
// on loopback, and ends with the test that started it.
package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Patience is the longest that anything here waits.
const Patience = 90 * time.Second

const pollInterval = 10 * time.Millisecond

// T is the part of testing.TB in use here, so that a program can stand in for a test.
type T interface {
	require.TestingT
	Helper()
	Cleanup(func())
	TempDir() string
	Failed() bool
	Logf(format string, args ...any)
}

// Wait polls done on the caller's goroutine, and fails the test if it does not come true.
func Wait(t T, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for !done() {
		require.False(t, time.Now().After(deadline), "gave up waiting for %s", what)
		time.Sleep(pollInterval)
	}
}

// WaitEqual polls get until it gives want. If it never does, the failure shows the difference.
func WaitEqual[V any](t T, want V, get func() V) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	got := get()
	for !assert.ObjectsAreEqual(want, got) && time.Now().Before(deadline) {
		time.Sleep(pollInterval)
		got = get()
	}
	require.Equal(t, want, got)
}

// Path returns the absolute form of a path that starts at the module's root.
func Path(t T, elem ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "builder-config.yaml")); err == nil {
			return filepath.Join(dir, filepath.Join(elem...))
		}
		require.NotEqual(t, dir, filepath.Dir(dir), "the working directory is outside the project")
		dir = filepath.Dir(dir)
	}
}

// WriteFile stores text in a new temporary folder, and returns the file's path.
func WriteFile(t T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func indent(yaml string) string {
	return "    " + strings.ReplaceAll(yaml, "\n", "\n    ")
}
