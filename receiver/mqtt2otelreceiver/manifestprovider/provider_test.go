package manifestprovider

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

const head = `Version: 1.0
MqttConnections: [{Endpoint: {Address: 127.0.0.1, Port: 1883}}]
OtelConnections: [{Endpoint: {Address: 127.0.0.1}}]
`

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func processor(name string) string {
	return fmt.Sprintf("- {Name: %s, Mqtt: {Subscriptions: [{Topic: a}]}, Otel: {Metrics: [{Name: m}]}}\n", name)
}

func manifestWith(name string) string { return head + "Processors:\n" + processor(name) }

// watched is a resolver of m.yaml in a new working directory, as the Collector would have it.
type watched struct {
	*testing.T
	resolver *confmap.Resolver
	clock    *clockwork.FakeClock
	logs     *observer.ObservedLogs
}

func newWatched(t *testing.T) watched {
	t.Helper()
	t.Chdir(t.TempDir())
	core, logs := observer.New(zap.InfoLevel)
	w := watched{T: t, clock: clockwork.NewFakeClock(), logs: logs}
	var err error
	w.resolver, err = confmap.NewResolver(confmap.ResolverSettings{
		URIs: []string{"mqtt2otel:m.yaml"},
		ProviderFactories: []confmap.ProviderFactory{confmap.NewProviderFactory(func(confmap.ProviderSettings) confmap.Provider {
			return newProvider(zap.New(core), w.clock)
		})},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, w.resolver.Shutdown(context.WithoutCancel(t.Context()))) })
	return w
}

func (w watched) write(path, text string) {
	require.NoError(w, os.WriteFile(path, []byte(text), 0o600))
}

// resolve returns the names of the rules.
func (w watched) resolve() (names []any) {
	conf, err := w.resolver.Resolve(w.Context())
	require.NoError(w, err)
	for _, rule := range conf.Get("receivers::mqtt2otel::metrics").([]any) {
		names = append(names, rule.(map[string]any)["name"])
	}
	return names
}

// pollQuietly lets the watcher read the files some times, and expects it to go on waiting.
func (w watched) pollQuietly(times int) {
	ctx, cancel := context.WithTimeout(w.Context(), testenv.Patience)
	defer cancel()
	require.NoError(w, w.clock.BlockUntilContext(ctx, 1))
	for range times {
		w.clock.Advance(pollInterval)
		require.NoError(w, w.clock.BlockUntilContext(ctx, 1), "the watcher has ended")
	}
}

// reload expects the next poll to signal a change.
func (w watched) reload() []any {
	w.clock.Advance(pollInterval)
	testenv.Wait(w, "a change event", func() bool { return len(w.resolver.Watch()) > 0 })
	require.NoError(w, <-w.resolver.Watch())
	return w.resolve()
}

func TestScheme(t *testing.T) {
	p := NewFactory().Create(confmaptest.NewNopProviderSettings())
	assert.NoError(t, confmaptest.ValidateProviderScheme(p))
	_, err := p.Retrieve(t.Context(), "file:m.yaml", nil)
	assert.ErrorContains(t, err, "not supported")
}

func TestBrokenAtTheStart(t *testing.T) {
	w := newWatched(t)
	w.write("m.yaml", head+"Bogus: 1")
	_, err := w.resolver.Resolve(t.Context())
	assert.ErrorContains(t, err, "m.yaml:4: Bogus: unknown key")
}

func TestEveryWayOfSavingReloads(t *testing.T) {
	w := newWatched(t)
	w.write("m.yaml", manifestWith("first"))
	require.Equal(t, []any{"first"}, w.resolve())
	w.write("m.yaml", manifestWith("first"))
	w.pollQuietly(3)

	w.write("m.yaml", manifestWith("half"))
	w.pollQuietly(1)
	w.write("m.yaml", manifestWith("written"))
	w.pollQuietly(1)
	require.Equal(t, []any{"written"}, w.reload())

	w.write("new", manifestWith("renamed"))
	require.NoError(t, os.Rename("new", "m.yaml"))
	w.pollQuietly(1)
	require.Equal(t, []any{"renamed"}, w.reload())

	// As Kubernetes updates a ConfigMap.
	require.NoError(t, os.Remove("m.yaml"))
	require.NoError(t, os.Symlink("..data/m.yaml", "m.yaml"))
	for _, name := range []string{"one", "two"} {
		require.NoError(t, os.Mkdir(name, 0o700))
		w.write(name+"/m.yaml", manifestWith(name))
		require.NoError(t, os.Symlink(name, "..next"))
		require.NoError(t, os.Rename("..next", "..data"))
		w.pollQuietly(1)
		require.Equal(t, []any{name}, w.reload())
	}
}

func TestImportsAreWatched(t *testing.T) {
	w := newWatched(t)
	w.write("m.yaml", head+"Processors: [ImportFrom: '*.part']")
	w.write("a.part", processor("a"))
	require.Equal(t, []any{"a"}, w.resolve())

	w.write("b.part", processor("b"))
	w.pollQuietly(1)
	require.Equal(t, []any{"a", "b"}, w.reload())

	w.write("a.part", processor("c"))
	w.pollQuietly(1)
	require.Equal(t, []any{"c", "b"}, w.reload())
}

func TestBrokenManifestKeepsTheLastGoodOne(t *testing.T) {
	w := newWatched(t)
	w.write("m.yaml", manifestWith("good"))
	w.resolve()
	for want, text := range map[string]string{
		"yaml: line":                "Version: [",
		"Version: is required":      "",
		"must be finite and rising": strings.Replace(manifestWith("a"), "Name: m", "Name: m, Instrument: Histogram, HistogramBucketBoundaries: [2, 1]", 1),
		"m.yaml:2: TlsCaFilePath":   strings.Replace(manifestWith("a"), "Port:", "TlsCaFilePath: absent.pem, Port:", 1),
	} {
		w.write("m.yaml", text)
		w.pollQuietly(4)
		logged := w.logs.TakeAll()
		require.Len(t, logged, 1, "logged once")
		assert.Contains(t, logged[0].ContextMap()["error"], want)

		assert.Equal(t, []any{"good"}, w.resolve(), "as after SIGHUP")
		w.logs.TakeAll()
	}
	require.NoError(t, os.Remove("m.yaml"))
	assert.Equal(t, []any{"good"}, w.resolve())

	w.write("m.yaml", manifestWith("mended"))
	w.pollQuietly(1)
	assert.Equal(t, []any{"mended"}, w.reload())
}
