package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// loadFiles writes files, given as name and content in turn, to a new working directory, and loads m.yaml.
func loadFiles(t *testing.T, files ...string) *Document {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.MkdirAll(filepath.Dir(files[i]), 0o700))
		require.NoError(t, os.WriteFile(files[i], []byte(files[i+1]), 0o600))
	}
	return Load("m.yaml")
}

func TestValuesStayAsTyped(t *testing.T) {
	d := loadFiles(t, "m.yaml", "\ufeff---\r\nVersion: 1.0\r\n"+`
Processors:
- Name: first
  Name: &n 0102
  Description:
  Otel: {Traces: [], Metrics: [{Name: *n, Instrument: histoGRAM, IsActive: No, HistogramBucketBoundaries: ["0.5"]}]}
---
`)
	require.NoError(t, d.Report.Err())
	assert.Equal(t, []string{"m.yaml:6: Name: is set twice; this one counts"}, d.Report.Warnings)
	processor := d.Manifest.Processors[0]
	metric := processor.Otel.Metrics[0]
	assert.False(t, processor.Description.IsSet())
	assert.Equal(t, []any{"0102", "Histogram", false, 0.5},
		[]any{metric.Name.Value, metric.Instrument.Value, metric.IsActive.Or(true), metric.HistogramBucketBoundaries[0].Value})
}

func TestImports(t *testing.T) {
	d := loadFiles(t,
		"m.yaml",
		"Version: 1.0\nProcessors:\n- Name: own\n- ImportFrom: parts/[p]?.*\n- ImportFrom: parts/*.yml\n- Otel: {Logs: [{ImportFrom: logs.yaml}]}",
		"parts/[p]2.yaml", "- Name: c", "parts/[p]1.yaml", "- Name: a\n- Name: b", "parts/[p]3.yaml", "# nothing yet",
		"parts/.hidden.yml", "broken: [", "parts/folder.yml/x", "", "logs.yaml", "- Name: l")
	require.NoError(t, d.Report.Err())
	var names []string
	for _, processor := range d.Manifest.Processors {
		names = append(names, processor.Label())
	}
	assert.Equal(t, []string{"own", "a", "b", "c", ""}, names)
	assert.Equal(t, "l", d.Manifest.Processors[4].Otel.Logs[0].Label())
	assert.Equal(t, []string{`m.yaml:5: ImportFrom: no file matches "parts/*.yml"`}, d.Report.Warnings)
}

func TestErrors(t *testing.T) {
	const v = "Version: 1.1\n"
	for text, want := range map[string]string{
		"":                                      "m.yaml:1: Version: is required",
		"Version: 2.0":                          `m.yaml:1: Version: "2.0" is not one of 1.0, 1.1`,
		"a: [":                                  "m.yaml: yaml: line 1",
		"- a":                                   "m.yaml:1: expected keys with values",
		v + "---\n" + v:                         "m.yaml:2: a file holds one YAML document",
		v + "processors: []":                    "m.yaml:2: processors: unknown key; expected Processors",
		v + "Mappings: [{Rows: []}]":            "m.yaml:2: Rows: unknown key; expected Name, Description, Entries",
		v + "Processors: {Name: a}":             "m.yaml:2: Processors: expected a list",
		v + "OtelScope: [Name]":                 "m.yaml:2: OtelScope: expected a single value",
		v + "BlockedTopicLimit: -1":             "m.yaml:2: BlockedTopicLimit: expected a whole number",
		v + "LogMessageDetails: maybe":          "m.yaml:2: LogMessageDetails: expected true or false",
		v + "Mappings: [ImportFrom: gone.yaml]": "m.yaml:2: ImportFrom: open gone.yaml",
		v + "Mappings: [ImportFrom: bad.yaml]":  "bad.yaml:2: Title: unknown key",
		v + "Mappings: [ImportFrom: nest.yaml]": "nest.yaml:1: ImportFrom: an imported file cannot import others",
		v + "Mappings: [ImportFrom: .]":         "m.yaml:2: ImportFrom: . is not a regular file",
		v + `"a\nError: b": 1`:                  `m.yaml:2: a\nError: b: unknown key`,
	} {
		d := loadFiles(t, "m.yaml", text, "bad.yaml", "- Name: a\n- Title: b", "nest.yaml", "- ImportFrom: nest.yaml")
		assert.ErrorContains(t, d.Report.Err(), want)
	}
}

func TestAliasesCannotMultiplyWithoutLimit(t *testing.T) {
	more := func(alias string) string { return strings.Repeat(", *"+alias, 150) }
	text := fmt.Sprintf("Version: 1.0\nProcessors: [&p {Otel: {Metrics: [&m {Attributes: [&a {Key: k}%s]}%s]}}%s]", more("a"), more("m"),
		more("p"))
	assert.ErrorContains(t, loadFiles(t, "m.yaml", text).Report.Err(), "the manifest is too large")
}
