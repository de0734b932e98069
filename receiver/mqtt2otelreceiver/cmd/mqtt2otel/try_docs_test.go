package main

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// An example is three blocks: a payload whose fence names its topic, the rules, and their result.
	docExample = regexp.MustCompile("(?s)```(\\w+) (\\S+)\n(.*?)\n```\n\n```yaml\n(.*?)```\n\n```text\n(.*?)```")
	resultLine = regexp.MustCompile(`(?m)^    (.*\n)`)
)

func TestExamplesInTheDocsGiveTheirResults(t *testing.T) {
	t.Chdir(moduleRoot)
	for _, page := range []string{"docs/reference/formats.md", "docs/reference/logs.md", "docs/reference/recipes.md"} {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		require.Regexp(t, docExample, string(text))
		current := docExample.ReplaceAllStringFunc(string(text), func(example string) string {
			parts := docExample.FindStringSubmatch(example)
			return strings.TrimSuffix(example, parts[5]+"```") + resultOf(t, parts[1], parts[2], parts[3], parts[4]) + "```"
		})
		if *updateCases {
			require.NoError(t, os.WriteFile(page, []byte(current), 0o644))
		} else {
			assert.Equal(t, strings.Split(string(text), "\n"), strings.Split(current, "\n"), "-update-cases rewrites the results in %s", page)
		}
	}
}

func resultOf(t *testing.T, language, topic, payload, rules string) string {
	t.Helper()
	raw := []byte(payload)
	if language == "hex" {
		var err error
		raw, err = hex.DecodeString(strings.ReplaceAll(payload, " ", ""))
		require.NoError(t, err)
	}
	message, err := json.Marshal(map[string]any{"topic": topic, "payload_base64": raw})
	require.NoError(t, err)
	config := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(config, []byte("receivers:\n  mqtt2otel:"+strings.ReplaceAll("\n"+rules, "\n", "\n    ")), 0o600))
	report, problems, err := runTry(string(message), "--config", config, "--messages", "-")
	assert.NoError(t, err, "%s%s%s", rules, report, problems)
	var result strings.Builder
	for _, line := range resultLine.FindAllStringSubmatch(report, -1) {
		result.WriteString(line[1])
	}
	return result.String()
}
