package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

func printedSchema(t *testing.T) (text string, parsed *jsonschema.Schema) {
	t.Helper()
	text, stderr, err := execute(newRootCommand(), "", "schema")
	require.NoError(t, err, stderr)
	require.NoError(t, json.Unmarshal([]byte(text), &parsed))
	return text, parsed
}

func schemaValidator(t *testing.T) *jsonschema.Resolved {
	t.Helper()
	_, parsed := printedSchema(t)
	resolved, err := parsed.Resolve(nil)
	require.NoError(t, err)
	return resolved
}

func yamlMap(t *testing.T, text []byte) *confmap.Conf {
	t.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML(text)
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	return conf
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	path := filepath.Join(moduleRoot, "docs", "rule-file.schema.json")
	text, _ := printedSchema(t)
	if *updateCases {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	published, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(published), text, "-update-cases rewrites it")
}

func TestSchemaDescribesEveryKey(t *testing.T) {
	_, root := printedSchema(t)
	root.Definitions["RuleFile"] = root
	for name, object := range root.Definitions {
		for key, property := range object.Properties {
			assert.NotEmpty(t, property.Description, "describe the key %s of %s in internal/cli/schema/keys.yaml", key, name)
		}
	}
}

func TestSchemaHasTheCompilersChoices(t *testing.T) {
	const metric = "metrics: [{name: r, topics: t, items: [{name: i, %s}]}]"
	rules := map[string]string{
		"Item": metric, "Override": fmt.Sprintf(metric, "overrides: [{%s}]"), "Note": fmt.Sprintf(metric, "overrides: [{log: {message: 1, %s}}]"),
		"MetricRule": "metrics: [{name: r, topics: t, items: [{name: i}], %s}]",
		"LogRule":    "logs: [{name: r, topics: t, %s}]",
		"TraceRule":  "traces: [{name: r, topics: t, span: topic, start: true, %s}]",
		"Decode":     "logs: [{name: r, topics: t, decode: {%s}}]",
		"Timestamp":  "logs: [{name: r, topics: t, timestamp: {value: data, %s}}]",
	}
	listed := regexp.MustCompile(`"wrong" is not (?:one of )?(.*)`)
	_, root := printedSchema(t)
	for name, object := range root.Definitions {
		for key, property := range object.Properties {
			if property.Enum == nil {
				continue
			}
			config := "yaml:receivers::mqtt2otel::" + fmt.Sprintf(rules[name], key+": wrong")
			_, stderr, _ := runTry("", "--config", config, "--messages", "-")
			match := listed.FindStringSubmatch(stderr)
			require.NotNil(t, match, "%s of %s: %s", key, name, stderr)
			choices := regexp.MustCompile(`\w+`).FindAllString(strings.Replace(match[1], " or ", " ", 1), -1)
			assert.ElementsMatch(t, choices, property.Enum, "%s of %s", key, name)
		}
	}
}

func TestShippedRulesFitTheSchema(t *testing.T) {
	t.Chdir(moduleRoot)
	validator := schemaValidator(t)
	for _, pattern := range []string{"receiver/*/internal/profiles/builtin/*/profile.yaml", "examples/*.yaml", "testdata/*/config.yaml"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			for _, rules := range rulesIn(yamlMap(t, text).ToStringMap()) {
				assert.NoError(t, validator.Validate(rules), path)
			}
		}
	}
}

// rulesIn returns a rule file as it is. Of a Collector config, it returns each receiver's keys that a rule file has too.
func rulesIn(file map[string]any) []map[string]any {
	receivers, isConfig := file["receivers"].(map[string]any)
	if !isConfig {
		return []map[string]any{file}
	}
	var all []map[string]any
	for _, receiver := range receivers {
		keys, _ := receiver.(map[string]any)
		rules := map[string]any{}
		for _, key := range []string{"lookups", "tables", "metrics", "logs", "traces"} {
			if keys[key] != nil {
				rules[key] = keys[key]
			}
		}
		all = append(all, rules)
	}
	return all
}

func TestSchemaRefusesMistakes(t *testing.T) {
	validator := schemaValidator(t)
	for _, rules := range []string{
		"metric: []",
		"metrics: [{topics: t}]",
		"metrics: [{name: r, topics: t, items: [{name: i, units: W}]}]",
		"metrics: [{name: r, topics: t, items: [{name: i, type: sum}]}]",
		"metrics: [{name: r, topics: t, items: [{name: i, hold: 20}]}]",
		"metrics: [{name: r, topics: t, items: [{name: i, hold: 1d}]}]",
		"logs: [{name: r, topics: [{filter: t, var: {}}]}]",
		"logs: [{name: r, topics: t, decode: {format: yaml}}]",
		"tables: {assets: {file: a.csv}}",
	} {
		assert.Error(t, validator.Validate(yamlMap(t, []byte(rules)).ToStringMap()), rules)
	}
}
