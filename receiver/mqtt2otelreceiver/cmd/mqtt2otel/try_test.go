package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
)

const plugRules = `yaml:receivers:
  otlp: {unknown: keys}
  mqtt2otel:
    limits: {payload_size: 100}
    metrics:
      - name: plugs
        topics: ["tele/{device}"]
        attributes_from: [user_properties]
        items: [{name: power, value: 'data["Power"]'}]
`

func TestTryExplainsWhyNothingCame(t *testing.T) {
	for _, test := range []struct {
		topic, payload, want string
		fails                bool
	}{
		{"tele/a", `{"Power":5}`, `✓ power = 5  {device="a"}`, false},
		{"tele/a", `{"power":5}`, `did you mean "power"?`, true},
		{"tele/a", `ON`, "set decode.format: text", true},
		{"tele/a", strings.Repeat("1", 101), "limits.payload_size", true},
		{"tele/a", "{\"Power\":\"\x1b[2J\"}", `\x1b[2J`, true},
		{"tele/a", "{\"Power\":5,\"x\":\"\xfc\"}", "decode.charset", false},
	} {
		report, stderr, err := runTry("", "--config", plugRules, "--topic", test.topic, "--payload", test.payload)
		assert.Contains(t, report, test.want)
		assert.NotContains(t, report, "\x1b")
		assert.Empty(t, stderr)
		assert.Equal(t, test.fails, err != nil, report)
	}
}

func TestTryFailsIfNoRuleMatchedAnyMessage(t *testing.T) {
	const stray = `{"topic":"stat/a","payload":"1"}` + "\n"
	report, stderr, err := runTry(stray, "--config", plugRules, "--messages", "-")
	require.Error(t, err)
	assert.Contains(t, report, "the rules take tele/+")
	assert.Equal(t, "Error: no rule matched any message\n", stderr)

	report, _, _ = runTry("", "--config", plugRules, "--topic", "/Tele/a", "--payload", "1")
	assert.Contains(t, report, "tele/+ of rule plugs comes close")

	_, _, err = runTry(stray+`{"topic":"tele/a","payload":{"Power":1}}`, "--config", plugRules, "--messages", "-")
	assert.NoError(t, err)
}

func TestTryReadsMessagesAsPeopleSaveThem(t *testing.T) {
	report, _, err := runTry("\ufeff"+strings.Join([]string{
		`{"topic":"tele/a","payload":"{\"Power\":1}","user_properties":[["k","v"],{"key":"l","value":"w"}]}`,
		``,
		`{"topic":"tele/b","paylod":"1"}`,
		`not JSON`,
		`{"topic":"tele/+","payload":""}`,
		`{"topic":"tele/c","payload":{"Power":3}}`,
	}, "\r\n"), "--config", plugRules, "--messages", "-")
	require.ErrorIs(t, err, errRulesFailed)
	for _, want := range []string{
		`power = 1  {k="v", l="w", device="a"}`, "line 3: a message needs either payload", "line 4: not a message",
		"line 5: the topic", `power = 3  {device="c"}`, "2 messages: 2 points, 0 log records, 3 failures",
	} {
		assert.Contains(t, report, want)
	}
}

func TestTryRunsEveryReceiver(t *testing.T) {
	report, _, err := runTry("", "--config", plugRules, "--config", "yaml:receivers::mqtt2otel/b::logs: [{name: all, topics: '#', retained: accept}]",
		"--topic", "tele/a", "--payload", `{"Power":1}`, "--retain", "--user-property", "k=a=b")
	require.NoError(t, err)
	assert.Contains(t, report, "rule plugs (mqtt2otel)\n    ✓ power = 1  {k=\"a=b\"")
	assert.Contains(t, report, "rule all (mqtt2otel/b)\n    ✓ log")
}

func TestTryRefusesBadArguments(t *testing.T) {
	one := []string{"--topic", "t", "--payload", ""}
	for want, args := range map[string][]string{
		"has no mqtt2otel":     append(one, "--config", "yaml:receivers: {}"),
		`rule "r": topics`:     append(one, "--config", "yaml:receivers::mqtt2otel::logs: [{name: r}]"),
		"invalid keys: logz":   append(one, "--config", "yaml:receivers::mqtt2otel::logz: []"),
		"shared_group: cannot": append(one, "--config", "yaml:receivers::mqtt2otel: {shared_group: g, traces: [{name: r, topics: t, span: topic, start: true}]}"),
		"--output":             append(one, "--config", plugRules, "--output", "xml"),
		"[topic messages]":     {"--config", plugRules},
		"no such file":         {"--config", plugRules, "--messages", "absent.jsonl"},
	} {
		_, stderr, err := runTry("", args...)
		require.Error(t, err)
		assert.Contains(t, stderr, want)
	}
}

func TestTryRunsTheReceiversOfSeveralFiles(t *testing.T) {
	t.Chdir(moduleRoot)
	for _, name := range []string{"tasmota", "zigbee2mqtt"} {
		report, _, err := runTry("", "--config", "examples/tasmota.yaml", "--config", "examples/zigbee2mqtt.yaml",
			"--messages", "examples/messages/"+name+".jsonl")
		require.NoError(t, err)
		assert.Contains(t, report, "(mqtt2otel/"+name+")\n    ✓")
	}
}

func TestNoErrorOrWarningDrivesTheTerminal(t *testing.T) {
	const escape = "\x1b[2J\u009b\r"
	for _, args := range [][]string{
		{escape},
		{"try", "--" + escape},
		{"try", "--config", escape, "--messages", "-"},
		{"try", "--config", plugRules, "--messages", escape},
		{"try", "--config", `yaml:receivers::mqtt2otel: {"\e[2J\u009b\r": 1}`, "--messages", "-"},
	} {
		_, stderr, err := execute(newRootCommand(), "", args...)
		require.Error(t, err)
		assert.Contains(t, stderr, `\x1b[2J\u009b\r`)
		assert.False(t, strings.ContainsAny(stderr, "\x1b\u009b\r"), stderr)
	}
	var warnings strings.Builder
	warningLogger(&warnings).Warn(escape, zap.String("name", "\u009b"))
	assert.Equal(t, `warn: \x1b[2J\u009b\r: {"name": "\u009b"}`+"\n", warnings.String())
}
