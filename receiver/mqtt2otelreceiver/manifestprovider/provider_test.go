package manifestprovider

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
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
	logs     *observer.ObservedLogs
}

// withWatched runs a test on synctest's clock.
func withWatched(t *testing.T, test func(watched)) {
	t.Helper()
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		resolver, err := confmap.NewResolver(confmap.ResolverSettings{
			URIs:              []string{"mqtt2otel:m.yaml"},
			ProviderFactories: []confmap.ProviderFactory{NewFactory()},
			ProviderSettings:  confmap.ProviderSettings{Logger: zap.New(core)},
		})
		require.NoError(t, err)
		defer func() { assert.NoError(t, resolver.Shutdown(t.Context())) }()
		test(watched{T: t, resolver: resolver, logs: logs})
	})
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

// poll lets the watcher read the files some times.
func poll(times int) {
	time.Sleep(time.Duration(times) * pollInterval)
	synctest.Wait()
}

func (w watched) pollQuietly(times int) {
	poll(times)
	require.Empty(w, w.resolver.Watch(), "a change event")
}

// reload expects the next poll to signal a change.
func (w watched) reload() []any {
	poll(1)
	require.Len(w, w.resolver.Watch(), 1, "no change event")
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
	withWatched(t, func(w watched) {
		w.write("m.yaml", head+"Bogus: 1")
		_, err := w.resolver.Resolve(w.Context())
		assert.ErrorContains(w, err, "m.yaml:4: Bogus: unknown key")
	})
}

func TestEveryWayOfSavingReloads(t *testing.T) {
	withWatched(t, func(w watched) {
		w.write("m.yaml", manifestWith("first"))
		require.Equal(w, []any{"first"}, w.resolve())
		w.write("m.yaml", manifestWith("first"))
		w.pollQuietly(3)

		w.write("m.yaml", manifestWith("half"))
		w.pollQuietly(1)
		w.write("m.yaml", manifestWith("written"))
		w.pollQuietly(1)
		require.Equal(w, []any{"written"}, w.reload())

		w.write("new", manifestWith("renamed"))
		require.NoError(w, os.Rename("new", "m.yaml"))
		w.pollQuietly(1)
		require.Equal(w, []any{"renamed"}, w.reload())

		// As Kubernetes updates a ConfigMap.
		require.NoError(w, os.Remove("m.yaml"))
		require.NoError(w, os.Symlink("..data/m.yaml", "m.yaml"))
		for _, name := range []string{"one", "two"} {
			require.NoError(w, os.Mkdir(name, 0o700))
			w.write(name+"/m.yaml", manifestWith(name))
			require.NoError(w, os.Symlink(name, "..next"))
			require.NoError(w, os.Rename("..next", "..data"))
			w.pollQuietly(1)
			require.Equal(w, []any{name}, w.reload())
		}
	})
}

func TestImportsAreWatched(t *testing.T) {
	withWatched(t, func(w watched) {
		w.write("m.yaml", head+"Processors: [ImportFrom: '*.part']")
		w.write("a.part", processor("a"))
		require.Equal(w, []any{"a"}, w.resolve())

		w.write("b.part", processor("b"))
		w.pollQuietly(1)
		require.Equal(w, []any{"a", "b"}, w.reload())

		w.write("a.part", processor("c"))
		w.pollQuietly(1)
		require.Equal(w, []any{"c", "b"}, w.reload())
	})
}

func TestBrokenManifestKeepsTheLastGoodOne(t *testing.T) {
	withWatched(t, func(w watched) {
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
			require.Len(w, logged, 1, "logged once")
			assert.Contains(w, logged[0].ContextMap()["error"], want)

			assert.Equal(w, []any{"good"}, w.resolve(), "as after SIGHUP")
			w.logs.TakeAll()
		}
		require.NoError(w, os.Remove("m.yaml"))
		assert.Equal(w, []any{"good"}, w.resolve())

		w.write("m.yaml", manifestWith("mended"))
		w.pollQuietly(1)
		assert.Equal(w, []any{"mended"}, w.reload())
	})
}
