package rulefile_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// folder is a working directory with rule files, and a loader of them.
type folder struct {
	*rulefile.Loader
	t       *testing.T
	inline  string
	storage rulefile.Storage
	logs    *observer.ObservedLogs
}

func newFolder(t *testing.T, files map[string]string) *folder {
	t.Helper()
	t.Chdir(t.TempDir())
	f := &folder{t: t, inline: "rule_files: [rules/*.yaml]"}
	for name, content := range files {
		f.write(name, content)
	}
	return f
}

func (f *folder) write(name, content string) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(f.t, os.WriteFile(name, []byte(content), 0o600))
}

func (f *folder) load() (err error) {
	core, logs := observer.New(zap.WarnLevel)
	f.logs = logs
	set := builtin.LoadSettings{Program: program.Settings{Logger: zap.New(core)}, Storage: f.storage}
	f.Loader, err = builtin.Load(f.t.Context(), configtest.Rules(f.t, f.inline), set)
	return err
}

// settle looks twice, and reports whether the second look gave a new program. The first never may.
func (f *folder) settle() bool {
	require.False(f.t, f.Look(f.t.Context()))
	return f.Look(f.t.Context())
}

func (f *folder) rules() (names []string) {
	for _, r := range f.Program().Rules {
		names = append(names, r.Name)
	}
	return names
}

func (f *folder) failing() (files []string) {
	for _, failure := range f.Failures() {
		files = append(files, failure.File)
	}
	return files
}

// try returns the text of the first step that a message gives.
func (f *folder) try(topic string) string {
	msg := &message.Message{Topic: topic, Payload: "2", Received: time.Unix(1773480400, 0)}
	return explain.NewTrial(explain.Receiver{Program: f.Program()}).Send(msg).Sections[0].Steps[0].Text
}

func rules(names ...string) string {
	text := "metrics:\n"
	for _, name := range names {
		text += fmt.Sprintf("  - name: %s\n    topics: [%[1]s]\n    items: [{name: v}]\n", name)
	}
	return text
}

func TestChangesAreTakenOnceTwoLooksAgree(t *testing.T) {
	f := newFolder(t, map[string]string{"rules/a.yaml": rules("a"), "rules/.#a.yaml": "an editor's lock"})
	require.NoError(t, f.load())
	assert.False(t, f.settle())

	f.write("rules/b.yaml", rules("b1"))
	assert.False(t, f.Look(t.Context()))
	f.write("rules/b.yaml", rules("b1", "b2"))
	assert.True(t, f.settle(), "the first half was never taken")
	assert.Equal(t, []string{"a", "b1", "b2"}, f.rules())

	require.NoError(t, os.Remove("rules/a.yaml"))
	assert.False(t, f.Look(t.Context()))
	f.write("rules/a.yaml", rules("a"))
	assert.False(t, f.settle(), "an editor may remove a file as it saves it")

	require.NoError(t, os.Remove("rules/a.yaml"))
	assert.True(t, f.settle())
	assert.Equal(t, []string{"b1", "b2"}, f.rules())
	assert.Zero(t, f.logs.Len())
}

func TestWrongFileKeepsItsLastGoodVersionAndHoldsUpNoOther(t *testing.T) {
	for name, wrong := range map[string]string{
		"empty":        "# nothing\n",
		"not YAML":     "metrics: [",
		"unknown key":  "metricz: []",
		"bad rule":     "metrics: [{name: a}]",
		"a taken name": rules("c"),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t, map[string]string{"rules/a.yaml": rules("a"), "rules/b.yaml": rules("b"), "rules/c.yaml": rules("c")})
			require.NoError(t, f.load())
			f.write("rules/a.yaml", wrong)
			f.write("rules/b.yaml", rules("b2"))
			assert.True(t, f.settle())
			assert.Equal(t, []string{"a", "b2", "c"}, f.rules())

			f.write("rules/b.yaml", rules("b3"))
			assert.True(t, f.settle())
			assert.Equal(t, []string{"rules/a.yaml"}, f.failing())
			assert.Equal(t, 1, f.logs.Len())

			f.write("rules/a.yaml", rules("a2"))
			assert.True(t, f.settle())
			assert.Equal(t, []string{"a2", "b3", "c"}, f.rules())
			assert.Empty(t, f.failing())
		})
	}
}

func TestRuleMovesBetweenFilesInEitherOrder(t *testing.T) {
	f := newFolder(t, map[string]string{"rules/a.yaml": rules("a"), "rules/b.yaml": rules("b", "moves")})
	require.NoError(t, f.load())
	f.write("rules/a.yaml", rules("a", "moves"))
	assert.False(t, f.settle())
	assert.ErrorContains(t, f.Failures()[0].Err, "is used by another rule, in rules/a.yaml")
	f.write("rules/b.yaml", rules("b"))
	f.write("rules/c.yaml", "metrics: [{name: c}]")
	assert.True(t, f.settle())
	assert.Equal(t, []string{"a", "moves", "b"}, f.rules())
	assert.Equal(t, []string{"rules/c.yaml"}, f.failing())
}

func TestWrongFileDoesNotHoldUpTwoThatSwapRules(t *testing.T) {
	f := newFolder(t, map[string]string{"rules/a.yaml": rules("a"), "rules/b.yaml": rules("b")})
	require.NoError(t, f.load())
	f.write("rules/a.yaml", rules("b"))
	f.write("rules/b.yaml", rules("a"))
	f.write("rules/c.yaml", "metrics: [{name: c, topics: [c], items: [{name: v, value: dta}]}]")
	assert.True(t, f.settle())
	assert.Equal(t, []string{"b", "a"}, f.rules())
	assert.Equal(t, []string{"rules/c.yaml"}, f.failing())
}

func TestSlipsOfTypingAreNamedAtTheirOwnLine(t *testing.T) {
	for line, want := range map[string]string{
		"    topics: [a/{b}]":        "put quotes around text",
		"   topics: [a]":             "check the indentation",
		"    topics: [a":             "brackets",
		"    topics: 'a":             "quotes",
		"    topics: *a":             "unknown anchor",
		"\ttopics: [a]":              "indented with a tab",
		"    topics: [\xb0C]":        "not UTF-8",
		"    items: [{name:v}]":      "put a space after the colon",
		"    items: [{hold: 1d}]":    "hold: must be a duration",
		"receivers: {mqtt2otel: {}}": "a rule file has any of metrics",
	} {
		_, err := rulefile.Parse("a.yaml", rules("a")+"  - name: b\n"+line+"\nlogs: []\n")
		assert.ErrorContains(t, err, "a.yaml:6: ", line)
		assert.ErrorContains(t, err, want, line)
	}
}

func TestKeysWithNothingUnderThemAreAnEmptyFile(t *testing.T) {
	for _, content := range []string{"metrics:\n", "{}", "logs:\n# - name: a\n"} {
		_, err := rulefile.Parse("a.yaml", content)
		assert.ErrorContains(t, err, "the file is empty", content)
	}
}

func TestErrorsNameFileLineRuleAndKey(t *testing.T) {
	const file = `metrics:
  - name: first
    topics: [a]
    items: [{name: v}]
  - name: plugs
    topics: [b]
    attributes:
      - {key: site, literal: here}
      - {key: room, value: topic}
    timestamp:
      value: data
      unit: s
    items:
      - name: power
        value: data
        hold: 1h
`
	for edit, want := range map[[2]string]string{
		{"        value: data", "        valeu: data"}:   `rules/a.yaml:15: rule "plugs": item "power": valeu: is not a known key here`,
		{"        value: data", "        value: dta"}:    `rules/a.yaml:15: rule "plugs": item "power": value: `,
		{"hold: 1h", "hold: soon"}:                       `rules/a.yaml:16: rule "plugs": item "power": hold: `,
		{"hold: 1h", "optional: [1]"}:                    `rules/a.yaml:16: rule "plugs": item "power": optional: must be true or false`,
		{"hold: 1h", "optional: perhaps"}:                `rules/a.yaml:16: rule "plugs": item "power": optional: must be true or false`,
		{"hold: 1h", "value: data"}:                      `rules/a.yaml:16: mapping key "value" already defined`,
		{"unit: s", "unit: weeks"}:                       `rules/a.yaml:12: rule "plugs": timestamp.unit: `,
		{"value: topic", "value: topik"}:                 `rules/a.yaml:9: rule "plugs": attributes.room.value: `,
		{"topics: [b]", "topics: [b/#/c]"}:               `rules/a.yaml:6: rule "plugs": topics[0]: `,
		{"    topics: [b]\n", ""}:                        `rules/a.yaml:5: rule "plugs": topics: `,
		{"    topics: [b]", "\ttopics: [b]"}:             `rules/a.yaml:6: the line is indented with a tab`,
		{"metrics:", "endpoint: tcp://x\nmetrics:"}:      `rules/a.yaml:1: endpoint: is not a known key here`,
		{"  - name: plugs", "---\nlogs:\n  - name: l"}:   `rules/a.yaml:5: a second YAML document`,
		{"metrics:", "tables:\n  t: {key: k}\nmetrics:"}: `rules/a.yaml:2: tables.t.file: a table needs either file or topic`,
	} {
		f := newFolder(t, map[string]string{"rules/a.yaml": strings.Replace(file, edit[0], edit[1], 1)})
		assert.ErrorContains(t, f.load(), want)
	}
}

func TestNamedFileMustExistAtTheStart(t *testing.T) {
	f := newFolder(t, map[string]string{"rules/a.yaml": rules("a")})
	f.inline = "rule_files: [rules/b.yaml]"
	assert.ErrorContains(t, f.load(), "rules/b.yaml: no such file")
	f.inline = "rule_files: [rules]"
	assert.ErrorContains(t, f.load(), "as in rules/*.yaml")
}

func TestDollarIsPlainText(t *testing.T) {
	t.Setenv("SITE", "secret")
	f := newFolder(t, map[string]string{
		"rules/a.yaml": `metrics: [{name: a, topics: [a], items: [{name: v, attributes: [{key: k, literal: "$$ ${env:SITE}"}]}]}]`,
	})
	require.NoError(t, f.load())
	assert.Equal(t, `v = 2  {k="$$ ${env:SITE}"}`, f.try("a"))
}

const labeled = `
tables: {assets: {file: assets.csv, key: id}}
metrics:
  - name: a
    topics: ["{_id}"]
    attributes_from: ['Lookup("assets", captures["_id"], nil)']
    items: [{name: v}]
`

func TestTableIsWatchedLikeARuleFile(t *testing.T) {
	f := newFolder(t, map[string]string{"rules/a.yaml": labeled, "rules/assets.csv": "id,site\n007,north\n"})
	require.NoError(t, f.load())
	assert.Equal(t, `v = 2  {site="north"}`, f.try("007"))
	assert.Equal(t, `v = 2`, f.try("7"))

	f.write("rules/assets.csv", "id,site\n007,south\n007,west\n")
	assert.False(t, f.settle())
	assert.ErrorContains(t, f.Failures()[0].Err, `rules/assets.csv:3: the key "007" is also in line 2`)
	f.write("rules/b.yaml", rules("b"))
	assert.True(t, f.settle())
	assert.Equal(t, `v = 2  {site="north"}`, f.try("007"))

	f.write("rules/assets.csv", "id,site\n007,south\n")
	assert.True(t, f.settle())
	assert.Equal(t, `v = 2  {site="south"}`, f.try("007"))
	assert.Empty(t, f.failing())
}

func TestRuleFileWaitsForItsTable(t *testing.T) {
	f := newFolder(t, map[string]string{"rules/b.yaml": rules("b")})
	require.NoError(t, f.load())
	f.write("rules/a.yaml", labeled)
	assert.False(t, f.settle())
	assert.Equal(t, []string{"rules/a.yaml"}, f.failing())
	f.write("rules/assets.csv", "id,site\nx,north\n")
	assert.True(t, f.settle())
	assert.Equal(t, `v = 2  {site="north"}`, f.try("x"))
}

func TestOwnLookupComesBeforeInlineAndOtherFiles(t *testing.T) {
	reads := func(rule string) string {
		return fmt.Sprintf(`metrics: [{name: %s, topics: [%[1]s], items: [{name: v, value: 'Lookup("t", "k")'}]}]`+"\n", rule)
	}
	defines := func(n int) string { return fmt.Sprintf("lookups: {t: [{from: k, to: %d}]}\n", n) }
	f := newFolder(t, map[string]string{"rules/a.yaml": reads("a") + defines(1), "rules/b.yaml": reads("b")})
	require.NoError(t, f.load())
	assert.Equal(t, "v = 1", f.try("b"))

	f.write("rules/c.yaml", defines(3))
	assert.ErrorContains(t, f.load(), "in each of rules/a.yaml, rules/c.yaml")

	f.inline += "\n" + defines(0)
	require.NoError(t, f.load())
	assert.Equal(t, []string{"v = 1", "v = 0"}, []string{f.try("a"), f.try("b")})
}

func TestCellsAreNumbersWhereOneIsNeeded(t *testing.T) {
	for expression, want := range map[string]string{
		`data * Lookup("t", topic)["scale"]`:                 "v = 1",
		`Lookup("t", topic)["scale"]`:                        "v = 0.5",
		`Round(Lookup("t", topic)["limit"])`:                 "v = 10",
		`Compare(Lookup("t", topic)["limit"], ">", data)`:    "v = 1",
		`data + Coalesce([Lookup("t", topic)["none"], 3.0])`: "v = 5",
	} {
		f := newFolder(t, map[string]string{"t.csv": "id,scale,limit,none\na,0.5,10,\n"})
		f.inline = "tables: {t: {file: t.csv, key: id}}\nmetrics: [{name: a, topics: [a], items: [{name: v, value: '" + expression + "'}]}]"
		require.NoError(t, f.load())
		assert.Equal(t, want, f.try("a"), expression)
	}
}

func TestCellsFollowTheDecimalSeparatorOfTheRule(t *testing.T) {
	f := newFolder(t, map[string]string{"t.csv": "id;scale\na;2,5\n"})
	f.inline = `
tables: {t: {file: t.csv, key: id}}
metrics: [{name: a, topics: [a], decode: {decimal_separator: ","}, items: [{name: v, value: 'data * Lookup("t", topic)["scale"]'}]}]`
	require.NoError(t, f.load())
	assert.Equal(t, "v = 5", f.try("a"))
}

type memoryStorage map[string][]byte

func (m memoryStorage) Get(_ context.Context, key string) ([]byte, error) { return m[key], nil }

func (m memoryStorage) Set(_ context.Context, key string, value []byte) error {
	m[key] = value
	return nil
}

func (m memoryStorage) Delete(_ context.Context, key string) error {
	delete(m, key)
	return nil
}

func TestStorageHasTheLastGoodVersionForAStart(t *testing.T) {
	f := newFolder(t, map[string]string{"rules/a.yaml": labeled, "rules/assets.csv": "id,site\nx,north\n", "rules/b.yaml": rules("b")})
	f.storage = memoryStorage{}
	require.NoError(t, f.load())

	f.write("rules/a.yaml", "metrics: [{name: a}]")
	f.write("rules/assets.csv", "")
	f.write("rules/b.yaml", rules("b2"))
	require.NoError(t, f.load())
	assert.Equal(t, []string{"a", "b2"}, f.rules())
	assert.Equal(t, `v = 2  {site="north"}`, f.try("x"))
	assert.Equal(t, []string{"rules/a.yaml", "rules/assets.csv"}, f.failing())

	f.write("rules/new.yaml", "metrics: [")
	assert.ErrorContains(t, f.load(), "rules/new.yaml")
}

func TestAnEarlierParseServesOnlyForUnchangedFiles(t *testing.T) {
	rule := func(name string) string { return fmt.Sprintf("logs: [{name: %s, topics: [a]}]", name) }
	f := newFolder(t, map[string]string{"rules/a.yaml": rule("same"), "rules/b.yaml": rule("old")})
	require.NoError(t, f.load())
	earlier := f.Parsed()
	f.write("rules/b.yaml", rule("new"))

	var err error
	f.Loader, err = builtin.Load(t.Context(), configtest.Rules(t, f.inline), builtin.LoadSettings{Parsed: earlier})
	require.NoError(t, err)
	assert.Equal(t, []string{"same", "new"}, f.rules())
	assert.Same(t, earlier["rules/a.yaml"], f.Parsed()["rules/a.yaml"])
}
