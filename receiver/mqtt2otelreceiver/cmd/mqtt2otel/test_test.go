package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testedConfig = `
receivers:
  mqtt2otel:
    metrics:
      - name: plugs
        topics: tele/{device}
        items: [{name: power, value: 'data["Power"]', unit: W, hold: 10m}]
      - name: sums
        topics: sum
        timestamp: {value: 'data["ts"]'}
        items: [{name: sum, value: 'data["a"] + data["b"]'}]
      - name: doors
        topics: door
        items: [{name: openings, type: counter}, {name: seconds, type: histogram, buckets: [1, 10]}]
    logs:
      - {name: notes, topics: note, severity: warn}
    traces:
      - {name: job, topics: job, duration: data}
`

// runTestFile runs a test file from another folder than its own, and returns the file's text afterwards.
func runTestFile(t *testing.T, content string, flags ...string) (report, after string, err error) {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("in", 0o700))
	for name, text := range map[string]string{
		"in/config.yaml":   testedConfig,
		"in/capture.jsonl": `{"topic":"tele/a","payload":{"Power":1}}`,
		"in/rules.yaml":    `{lookups: {ids: {0102: 5}}, metrics: [{name: r, topics: t, items: [{name: n, value: 'Lookup("ids", payload)'}]}]}`,
		"in/test.yaml":     content,
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	stdout, stderr, err := execute(newRootCommand(), "", append([]string{"test", "in/test.yaml"}, flags...)...)
	text, readErr := os.ReadFile("in/test.yaml")
	require.NoError(t, readErr)
	return stdout + stderr, string(text), err
}

func oneCase(messages, expect string) string {
	return "config: config.yaml\ntests:\n  - name: one\n    messages: " + messages + "\n    expect: " + expect + "\n"
}

const (
	kiln      = `[{topic: tele/kiln, payload: {Power: 40}}]`
	twoPlugs  = `[{topic: tele/kiln, payload: {Power: 40}}, {topic: tele/007, payload: '{"Power": 2.5}'}]`
	quietPlug = `[{topic: tele/kiln, payload: {Power: 40}, received: 2026-03-14T09:00:00Z},
      {topic: note, payload: a, received: 2026-03-14T09:01:00Z}, {topic: note, payload: b, received: 2026-03-14T10:00:00Z}]`
)

func TestCasesThatPass(t *testing.T) {
	for name, content := range map[string]string{
		"all fields": oneCase(kiln,
			`{points: [{name: power, value: 40.0, unit: W, type: gauge, attributes: {device: kiln}}], logs: []}`),
		"any order":           oneCase(twoPlugs, `{points: [{value: 2.5, attributes: {device: 007}}, {value: 40}]}`),
		"a loose entry first": oneCase(twoPlugs, `{points: [{name: power}, {name: power, value: 40}]}`),
		"an absent attribute": oneCase(kiln, `{points: [{attributes: {site: null}}]}`),
		"fractions and times": oneCase(`[{topic: sum, payload: {a: 0.1, b: 0.2, ts: 1773478800}}]`,
			`{points: [{value: 0.3, time: 2026-03-14T10:00:00+01:00}]}`),
		"no zero points": oneCase(`[{topic: door, payload: 4}]`,
			`{points: [{name: openings, value: 1}, {count: 1, sum: 4, buckets: [0, 1, 0]}]}`),
		"with zero points": oneCase(`[{topic: door, payload: 4}]`, `{points: [{value: 0}, {value: 1}, {count: 0}, {count: 1}]}`),
		"no repeat or end": oneCase(quietPlug, `{points: [{value: 40}]}`),
		"with the end":     oneCase(quietPlug, `{points: [{value: 40}, {name: power, ended: true}]}`),
		"payloads as spelled": oneCase(`[{topic: note, payload: 1.50}, {topic: note, payload: {z: 1.0, a: [010, <ü>, ~]}}]`,
			`{logs: [{body: "1.50", severity: WARN}, {body: '{"z":1.0,"a":["010","<ü>",null]}'}]}`),
		"a fixed clock": oneCase(`[{topic: note, payload: a}]`, `{logs: [{time: 2030-01-01T00:00:00Z}]}`),
		"spans":         oneCase(`[{topic: job, payload: 90}]`, `{spans: [{name: job, duration: 90s, status: unset}]}`),
		"an expected failure": oneCase(`[{topic: tele/a, payload: {}}]`,
			`{failures: [{rule: plugs, item: power, topic: tele/a, cause: absent}]}`),
		"rule files":     "rule_files: rule*.yaml\ntests: [{messages: [{topic: t, payload: 0102}], expect: {points: [{value: 5}]}}]",
		"a message file": oneCase(`capture.jsonl`, `{points: [{value: 1}]}`),
		"a fresh engine": oneCase(`&door [{topic: door, payload: 4}]`, `&once {points: [{value: 1}, {count: 1}]}`) +
			"  - {messages: *door, expect: *once}\n",
	} {
		t.Run(name, func(t *testing.T) {
			report, _, err := runTestFile(t, content)
			require.NoError(t, err, report)
			assert.Contains(t, report, " passed, 0 failed\n")
		})
	}
}

func TestCasesThatFailShowADiff(t *testing.T) {
	for name, test := range map[string]struct{ messages, expect, want string }{
		"a wrong value": {kiln, `{points: [{name: power, value: 41}]}`, `✗ in/test.yaml:3: one
    wrong point (line 5): value: expected 41, got 40
      - {name: power, value: 41}
      + {name: power, value: 40, unit: W, type: gauge, attributes: {device: kiln}}
0 passed, 1 failed
`},
		"a missing point":   {kiln, `{points: [{value: 40}, {name: energy}]}`, "missing point (line 5):\n      - {name: energy}\n"},
		"one listed twice":  {kiln, `{points: [{value: 40}, {value: 40}]}`, "missing point"},
		"an extra point":    {twoPlugs, `{points: [{value: 40}]}`, "unexpected point:\n      + {name: power, value: 2.5,"},
		"a wrong attribute": {kiln, `{points: [{attributes: {device: oven}}]}`, "attributes: expected {device: oven}, got {device: kiln}"},
		"no attributes":     {kiln, `{points: [{attributes: {}}]}`, "attributes: expected {}"},
		"only a zero point": {`[{topic: door, payload: 4}]`, `{points: [{value: 0}, {count: 1}]}`, "+ {name: openings, value: 1,"},
		"an end is no zero": {quietPlug, `{points: [{value: 40}, {value: 0}]}`, "missing point"},
		"an end too many":   {quietPlug, `{points: [{value: 40, ended: false}]}`, "+ {name: power, ended: true,"},
		"a missing failure": {kiln, `{failures: [{cause: absent}]}`, "missing failure"},
		"an unexpected failure": {
			`[{topic: tele/a, payload: {}}]`, `{points: []}`,
			"unexpected failure: data[\"Power\"] is absent\n      + {rule: plugs, item: power, topic: tele/a, cause: absent}\n",
		},
		"a misspelt topic":       {`[{topic: Tele/kiln, payload: {Power: 40}}]`, `{points: [{value: 40}]}`, "note: Tele/kiln: no rule matches"},
		"the cause of a failure": {`[{topic: tele/a, payload: {Power: high}}]`, `{points: []}`, `"high" is not a number`},
		"text stays text":        {`[{topic: note, payload: "\e[2J\nx"}]`, `{logs: []}`, `{body: "\e[2J\nx"`},
	} {
		t.Run(name, func(t *testing.T) {
			report, _, err := runTestFile(t, oneCase(test.messages, test.expect))
			require.ErrorIs(t, err, errRulesFailed)
			assert.Contains(t, report, test.want)
		})
	}
}

func TestFilesThatCheckNothingAreErrors(t *testing.T) {
	for want, content := range map[string]string{
		"in/test.yaml: the file has no cases":         "# nothing\n",
		"in/test.yaml:1: the file has no cases":       "config: config.yaml\ntests: []\n",
		"in/test.yaml:3: one: the case has no ex":     oneCase(kiln, "{}"),
		`in/test.yaml:5: unknown key "point"`:         oneCase(kiln, "{point: []}"),
		`in/test.yaml:5: unknown key "valeu"`:         oneCase(kiln, "{points: [{valeu: 1}]}"),
		`in/test.yaml:4: unknown key "retained"`:      oneCase("[{topic: a, payload: 1, retained: true}]", "{points: []}"),
		"qos cannot be this string":                   oneCase("[{topic: a, payload: 1, qos: high}]", "{points: []}"),
		"points must be a list":                       oneCase(kiln, "{points: }"),
		"the case has no messages":                    oneCase("[]", "{points: []}"),
		"either config or rule_files":                 "tests: []\n",
		"a second YAML document":                      oneCase(kiln, "{logs: []}") + "---\ntests: []\n",
		`test.yaml:5: "device:oven" is read as a key`: oneCase(kiln, "{points: [{attributes: {device:oven}}]}"),
		"messages must be a list":                     oneCase("{topic: a, payload: 1}", "{points: []}"),
		"no rules to test":                            strings.Replace(oneCase(kiln, "{points: []}"), "config: config.yaml", "rule_files: [none/*.yaml]", 1),
		"contains itself":                             oneCase("&loop [*loop]", "{logs: []}"),
	} {
		t.Run(want, func(t *testing.T) {
			report, _, err := runTestFile(t, content)
			require.Error(t, err)
			assert.Contains(t, report, want)
		})
	}
}

func TestUpdateChangesOnlyWhatDiffers(t *testing.T) {
	const before = `# Plugs.
config:   config.yaml

tests:
- name: new   # has no expect
  messages:
  - topic: note
    payload: |
      two

      lines

# The next case.
- expect:
    points:
      # The kiln.
      - {name: power, value: 41} # watts
      - {name: gone} # was sold
  name: outdated
  messages: ` + twoPlugs + `

- name: right
  messages: ` + kiln + `
  expect: {points: [ {value: 40.0} ]}
- name: failing
  messages: [{topic: tele/a, payload: {}}]
  expect:
    points: [{value: 1}]
# The end.
`
	after := strings.NewReplacer(
		"      lines\n", "      lines\n  expect:\n    logs:\n      - {body: \"two\\n\\nlines\", severity: warn, "+
			"attributes: {messaging.destination.name: note, messaging.system: mqtt}}\n",
		"    points:\n      # The kiln.", "    # was sold\n    points:\n      # The kiln.",
		"value: 41", "value: 40",
		"{name: gone} # was sold", `{name: power, value: 2.5, unit: W, type: gauge, attributes: {device: "007"}}`,
		"[{value: 1}]\n", "[]\n    failures:\n      - {rule: plugs, item: power, topic: tele/a, cause: absent}\n",
	).Replace(before)
	for _, lineEnd := range []string{"\n", "\r\n"} {
		report, got, err := runTestFile(t, strings.ReplaceAll(before, "\n", lineEnd), "--update")
		require.NoError(t, err, report)
		assert.Equal(t, strings.ReplaceAll(after, "\n", lineEnd), got)
		assert.Contains(t, report, "1 passed, 0 failed, 3 updated")
	}
}

func TestUpdatedFilesPass(t *testing.T) {
	for name, content := range map[string]string{
		"in braces":        "config: config.yaml\ntests: [{messages: " + kiln + "}] # stays\n",
		"no last newline":  "config: config.yaml # stays\ntests:\n  - messages: [{topic: door, payload: 4}, {topic: job, payload: 1}]",
		"nothing to write": oneCase("[{topic: other, payload: 1}]", "# stays"),
		"an empty list":    oneCase(kiln, "\n      points: [] # stays"),
		"an end point":     oneCase(quietPlug, "{} # stays"),
		"an alias":         oneCase(kiln, "&one {points: [{value: 40}]} # stays") + "  - messages: " + twoPlugs + "\n    expect: *one\n",
	} {
		t.Run(name, func(t *testing.T) {
			report, updated, err := runTestFile(t, content, "--update")
			require.NoError(t, err, report)
			assert.Equal(t, 1, strings.Count(updated, "# stays"), updated)
			report, _, err = runTestFile(t, updated)
			assert.NoError(t, err, report)
		})
	}
}

// TestShippedCasesPass runs the cases of the profiles and the examples. -update-cases rewrites their expectations.
func TestShippedCasesPass(t *testing.T) {
	t.Chdir(moduleRoot)
	var paths []string
	for pattern, testOf := range map[string]func(rules string) string{
		"receiver/*/internal/profiles/builtin/*/profile.yaml": func(rules string) string {
			return filepath.Join(filepath.Dir(rules), "test.yaml")
		},
		"examples/*.yaml": func(rules string) string { return filepath.Join("examples", "tests", filepath.Base(rules)) },
	} {
		found, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		for _, rules := range found {
			paths = append(paths, testOf(rules))
		}
	}
	report, stderr, err := execute(newTestCommand(), "", append(paths, fmt.Sprint("--update=", *updateCases))...)
	require.NoError(t, err, "%s%s", report, stderr)
	assert.Empty(t, stderr)
}
