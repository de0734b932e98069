package main

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func suggestFrom(t *testing.T, capture string, flags ...string) (config, stderr string) {
	t.Helper()
	config, stderr, err := execute(newRootCommand(), capture, append([]string{"suggest", "--messages", "-"}, flags...)...)
	require.NoError(t, err, stderr)
	return config, stderr
}

// tryOn returns the report of a config that is valid and fails on no message.
func tryOn(t *testing.T, config, capture string) string {
	t.Helper()
	path := testenv.WriteFile(t, "config.yaml", config)
	report, stderr, err := execute(newRootCommand(), capture, "try", "--config", path, "--messages", "-")
	require.NoError(t, err, "%s\n%s\n%s", config, report, stderr)
	return report
}

// captureOf writes messages from pairs of a topic and a payload.
func captureOf(t *testing.T, pairs ...string) string {
	t.Helper()
	var capture strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		require.NoError(t, messages.Write(&capture, message.Message{Topic: pair[0], Payload: pair[1]}))
	}
	return capture.String()
}

func TestSuggestKeepsTextFromMessagesText(t *testing.T) {
	t.Setenv("EXPANDED", "oops")
	texts := []string{
		"${env:EXPANDED}", "$${EXPANDED}", "a$$b", `"] or true or data["`, `x\`, "it's: [a, b]", "a\nexporters: {}", "{x}", controls, "%", "温度",
	}
	var pairs []string
	for _, text := range texts {
		key := strings.NewReplacer(`\U000e0001`, "", `\x1b`, `\u001b`, `\a`, `\u0007`).Replace(strconv.Quote(text))
		pairs = append(pairs,
			"x"+text+"x/one/data", `{"level":1}`,
			"odd/a/data", `{`+key+`:2,"timeout `+key[1:]+`:9}`,
			"lone/"+text+"/data", `{"depth":3}`,
			"tags/a/data", `[{"name":`+key+`,"value":4}]`,
		)
	}
	capture := captureOf(t, pairs...)
	config, stderr := suggestFrom(t, capture)
	assert.False(t, strings.ContainsFunc(config+stderr, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }), "%+q", config)
	report := tryOn(t, config, capture)
	for _, point := range []string{" = 1 ", " = 2 ", " = 3 ", " = 4 "} {
		assert.Equal(t, len(texts), strings.Count(report, point), "%s\n%s", point, config)
	}
	assert.NotContains(t, report, "oops")
}

func TestSuggestTakesOnlyTheGivenTopicsAndPrefix(t *testing.T) {
	capture := captureOf(t, "ha/sensor/x/config", `{"stat_t":"well/a/d"}`, "well/a/d", "7", "van/a/lat", "52.1", "other/a/level", "8")
	config, stderr := suggestFrom(t, capture+`{"topic":"broken","password":"SECRET"`+"\n",
		"--discovery-prefix", "ha", "--all", "--topic", "ha/#", "--topic", "well/#", "--topic", "van/#")
	assert.Contains(t, config, "prefix: ha\n")
	assert.Contains(t, config, "van.lat")
	assert.NotContains(t, config, "other")
	assert.Contains(t, stderr, "first at line 5")
	assert.NotContains(t, stderr, "SECRET")
}

func TestSuggestWritesARuleFileThatTheConfigTakes(t *testing.T) {
	capture := captureOf(t, "tele/kiln/SENSOR", `{"ENERGY":{"Power":40}}`, "shed/a/data", `{"cost$":4,"time":"2026-03-14 10:19:00"}`)
	const config = "receivers: {mqtt2otel: {endpoint: 'tcp://localhost:1883', profiles: [tasmota]"
	rules, stderr := suggestFrom(t, capture, "--config", testenv.WriteFile(t, "config.yaml", config+"}}"))
	assert.Equal(t, "Wrote 1 rule from 2 messages. The config already reads 1 topic.\n", stderr)
	report := tryOn(t, config+", rule_files: ["+testenv.WriteFile(t, "rules.yaml", rules)+"]}}", capture)
	assert.Contains(t, report, "shed.cost = 4 ")
	assert.Equal(t, 1, strings.Count(report, " = 40 "), report)
}

func TestSuggestWritesNoConfigWithoutReadings(t *testing.T) {
	stdout, stderr, err := execute(newRootCommand(), "cmnd/a/Power 1\nchat hello\n", "suggest", "--messages", "-")
	require.Error(t, err)
	assert.Contains(t, stderr, "found no readings in 2 messages")
	assert.Empty(t, stdout)
}
