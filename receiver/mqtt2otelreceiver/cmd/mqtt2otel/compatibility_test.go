package main

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/receiver"
	"go.yaml.in/yaml/v3"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/mqtt"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/manifestprovider"
)

// The tests of this file check that all that a release offered still works. Each folder of
// testdata/releases lists what one release offered, and never changes. To add one, run on the release's commit:
//
//	make record-release RELEASE=0.3

// The Collector builder calls these two functions. They are all of the Go API that is promised.
var (
	_ func() receiver.Factory        = mqtt2otelreceiver.NewFactory
	_ func() confmap.ProviderFactory = manifestprovider.NewFactory
)

var newRelease = flag.String("record-release", "", "list what this commit offers in testdata/releases/`NAME`")

// promise is one kind of thing that users rely on. Its file has one entry a line.
type promise struct {
	file string
	// list gives today's entries.
	list func(*testing.T) []string
	// try uses an entry as a user would. Without it, an entry works if it is in the list.
	try func(t *testing.T, entry string) error
	// madeUp is an entry that no release has.
	madeUp string
}

var promises = []promise{
	{"config-keys.txt", listConfigKeys, tryConfigKey, "metrics[].items[].made_up: a"},
	{"expression-paths.txt", listPaths, tryPath, "element.made_up"},
	{"converters.txt", listConverters, tryConverter, "MadeUp"},
	{"commands.txt", listCommands, nil, "mqtt2otel try --made-up string"},
	{"self-metrics.txt", listSelfMetrics, nil, "otelcol_receiver_mqtt2otel_made_up unit By"},
	{"stored-filters.txt", listStoredFilters, tryStoredFilters, `made-up/client ["a/#"]`},
}

func (p promise) broken(t *testing.T, entries []string) (broken []string) {
	t.Helper()
	if p.try == nil {
		today := p.list(t)
		return slices.DeleteFunc(entries, func(entry string) bool { return slices.Contains(today, entry) })
	}
	for _, entry := range entries {
		if err := p.try(t, entry); err != nil {
			broken = append(broken, fmt.Sprintf("%s (%v)", entry, err))
		}
	}
	return broken
}

func lines(text string) []string { return regexp.MustCompile(`[^\r\n]+`).FindAllString(text, -1) }

func TestReleasesKeepWorking(t *testing.T) {
	folders, err := filepath.Glob(testenv.Path(t, "testdata", "releases", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			for _, p := range promises {
				text, err := os.ReadFile(filepath.Join(folder, p.file))
				require.NoError(t, err)
				entries := lines(string(text))
				require.NotEmpty(t, entries, p.file)
				assert.Empty(t, p.broken(t, entries), "these entries of %s no longer work", p.file)
			}
		})
	}
}

func TestReleasesWouldShowABreak(t *testing.T) {
	for _, p := range promises {
		assert.Len(t, p.broken(t, append(p.list(t), p.madeUp)), 1, p.file)
	}
}

func TestRecordRelease(t *testing.T) {
	if *newRelease == "" {
		t.Skip("make record-release runs this")
	}
	folder := testenv.Path(t, "testdata", "releases", *newRelease)
	require.NoError(t, os.Mkdir(folder, 0o750), "a release is recorded once")
	for _, p := range promises {
		entries := slices.Compact(slices.Sorted(slices.Values(p.list(t))))
		require.NoError(t, os.WriteFile(filepath.Join(folder, p.file), []byte(strings.Join(entries, "\n")+"\n"), 0o600))
	}
}

// listConfigKeys gives each key with a value that it takes, as in "metrics[].items[].hold: 1s".
func listConfigKeys(*testing.T) []string {
	return keysOf("", reflect.TypeFor[mqtt2otelreceiver.Config]())
}

func keysOf(path string, value reflect.Type) (keys []string) {
	sample := "a"
	switch kind := value.Kind(); {
	case value == reflect.TypeFor[time.Duration]():
		sample = "1s"
	case reflect.PointerTo(value).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
	case kind == reflect.Pointer:
		return keysOf(path, value.Elem())
	case kind == reflect.Slice:
		return keysOf(path+"[]", value.Elem())
	case kind == reflect.Map:
		return keysOf(path+".any_name", value.Elem())
	case kind == reflect.Struct:
		if get, isOptional := reflect.PointerTo(value).MethodByName("Get"); isOptional {
			return keysOf(path, get.Type.Out(0))
		}
		for field := range value.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("mapstructure"), ","); field.IsExported() && key != "-" {
				keys = append(keys, keysOf(strings.Trim(path+"."+key, "."), field.Type)...)
			}
		}
		return keys
	case kind == reflect.Bool:
		sample = "true"
	case kind == reflect.Float64:
		sample = "1.5"
	case reflect.Zero(value).CanInt(), reflect.Zero(value).CanUint():
		sample = "1"
	}
	// Some of the Collector's own types take only certain words.
	return slices.DeleteFunc([]string{path + ": " + sample}, func(entry string) bool { return tryConfigKey(nil, entry) != nil })
}

func tryConfigKey(_ *testing.T, entry string) error {
	path, text, _ := strings.Cut(entry, ": ")
	for _, step := range slices.Backward(strings.Split(path, ".")) {
		key, isList := strings.CutSuffix(step, "[]")
		if isList {
			text = "[" + text + "]"
		}
		text = "{" + key + ": " + text + "}"
	}
	_, err := unmarshalConfig(text)
	return err
}

func unmarshalConfig(text string) (component.Config, error) {
	var keys map[string]any
	config := mqtt2otelreceiver.NewFactory().CreateDefaultConfig()
	if err := yaml.Unmarshal([]byte(text), &keys); err != nil {
		return nil, err
	}
	return config, confmap.NewFromStringMap(keys).Unmarshal(config)
}

// validateExpression puts an expression where every path exists: on an item, inside a loop.
func validateExpression(expression string) error {
	config, err := unmarshalConfig(fmt.Sprintf(
		`metrics: [{name: r, topics: [t], for_each: data, items: [{name: m, attributes: [{key: k, value: %q}]}]}]`, expression))
	if err != nil {
		return err
	}
	return confmap.Validate(config)
}

// quotedInExpr returns the string literals of expr and its packages that match a pattern. Its tables are not exported.
func quotedInExpr(t *testing.T, pattern string) []string {
	t.Helper()
	literal := regexp.MustCompile(`"(` + pattern + `)"`)
	found := map[string]bool{}
	require.NoError(t, filepath.WalkDir("../../internal/rules/expr", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range literal.FindAllSubmatch(source, -1) {
			found[string(match[1])] = true
		}
		return err
	}))
	return slices.Collect(maps.Keys(found))
}

func listPaths(t *testing.T) []string {
	t.Helper()
	return slices.DeleteFunc(quotedInExpr(t, `[a-z][a-z_.]*`), func(path string) bool {
		return slices.Contains([]string{"true", "false", "nil"}, path) || tryPath(t, path) != nil
	})
}

func tryPath(_ *testing.T, path string) error { return validateExpression(path) }

func listConverters(t *testing.T) []string {
	t.Helper()
	names := slices.AppendSeq(quotedInExpr(t, `[A-Z][A-Za-z0-9]*`), maps.Keys(ottlfuncs.StandardConverters[any]()))
	return slices.DeleteFunc(names, func(name string) bool { return tryConverter(t, name) != nil })
}

var missingArguments = regexp.MustCompile(`(is|are) missing|incorrect number of arguments`)

// tryConverter calls a converter without arguments, so it passes over an error about those.
func tryConverter(_ *testing.T, name string) error {
	err := validateExpression(name + "()")
	if err != nil && missingArguments.MatchString(err.Error()) {
		return nil
	}
	return err
}

func listCommands(*testing.T) []string { return commandsUnder(newRootCommand()) }

func commandsUnder(cmd *cobra.Command) []string {
	cmd.InitDefaultVersionFlag()
	path := cmd.CommandPath()
	entries := []string{path}
	for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		flags.VisitAll(func(f *pflag.Flag) {
			entries = append(entries, fmt.Sprintf("%s --%s %s", path, f.Name, f.Value.Type()))
			if f.Shorthand != "" {
				entries = append(entries, fmt.Sprintf("%s -%s is --%s", path, f.Shorthand, f.Name))
			}
		})
	}
	for _, child := range cmd.Commands() {
		entries = append(entries, commandsUnder(child)...)
	}
	return entries
}

// listSelfMetrics reads metadata.yaml, from which the instruments are generated.
// Unit and kind count, since Prometheus may add them to the name.
func listSelfMetrics(t *testing.T) (entries []string) {
	t.Helper()
	text, err := os.ReadFile(testenv.Path(t, "metadata.yaml"))
	require.NoError(t, err)
	var metadata struct {
		Telemetry struct {
			Metrics map[string]struct {
				Enabled    bool
				Unit       string
				Sum        struct{ Monotonic bool }
				Attributes []string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &metadata))
	for name, metric := range metadata.Telemetry.Metrics {
		if !metric.Enabled {
			continue
		}
		entries = append(entries, fmt.Sprintf("otelcol_%s unit %s", name, metric.Unit))
		entries = append(entries, fmt.Sprintf("otelcol_%s counter %t", name, metric.Sum.Monotonic))
		for _, attribute := range metric.Attributes {
			entries = append(entries, fmt.Sprintf("otelcol_%s attribute %s", name, attribute))
		}
	}
	return entries
}

type memoryStore struct {
	storage.Client
	values map[string][]byte
}

func (s memoryStore) Get(_ context.Context, key string) ([]byte, error) { return s.values[key], nil }

func (s memoryStore) Set(_ context.Context, key string, value []byte) error {
	s.values[key] = value
	return nil
}

// listStoredFilters gives the key and the value that a session leaves in a storage extension.
func listStoredFilters(t *testing.T) (entries []string) {
	t.Helper()
	store := memoryStore{values: map[string][]byte{}}
	ledger := mqtt.NewLedger(component.MustNewID("writer"), "client", store)
	require.NoError(t, ledger.Save(t.Context(), []string{"tele/+/SENSOR", "$share/group/größe/<a>/#"}))
	for key, value := range store.values {
		entries = append(entries, key+" "+string(value))
	}
	return entries
}

func tryStoredFilters(t *testing.T, entry string) error {
	t.Helper()
	key, value, _ := strings.Cut(entry, " ")
	var stored []string
	require.NoError(t, json.Unmarshal([]byte(value), &stored))
	store := memoryStore{values: map[string][]byte{key: []byte(value)}}
	loaded, err := mqtt.NewLedger(component.MustNewID("reader"), "client", store).Load(t.Context())
	if !slices.Equal(loaded, stored) {
		return errors.Join(err, fmt.Errorf("read as %q", loaded))
	}
	return err
}
