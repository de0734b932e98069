package main

import (
	"encoding/base32"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// controls clears the screen, sets the title, moves the cursor and turns the text around.
const controls = "\x1b[2J\x1b]0;t\a\u009b\u0085\r\b\u202e\u2028\U000e0001"

func TestNoFileDrivesTheTerminal(t *testing.T) {
	// YAML and JSON both read these escapes.
	const escaped = `\u001b[2J\u001b]0;t\u0007\u009b\u0085\r\b\u202e\u2028`
	const connections = "Version: 1.0\nMqttConnections: [{Name: b}]\nOtelConnections: [{Name: o}]\n"
	files := map[string]string{
		"key":     connections + `"CTL": 1`,
		"import":  connections + `Processors: [ImportFrom: "CTL"]`,
		"warning": connections + `Processors: [{Mqtt: {Subscriptions: [{Topic: a}]}, Otel: {Metrics: [{Name: m, Unit: "$CTL"}]}}]`,
		"pattern": connections + `Processors: [{Mqtt: {Subscriptions: [{Topic: a}]}, Otel: {Metrics: [{Name: m, Value: "RegEx('(CTL')"}]}}]`,
		"valid": connections + `Processors: [{Mqtt: {Subscriptions: [{Topic: a, Variables: [{Key: "CTL", Value: "CTL"}]}]},
  Otel: {Attributes: [{Key: "CTL", Value: "CTL"}], Metrics: [{Name: m, Description: "a\nCTL"}], Logs: [{CategoryName: "CTL"}]}}]`,
		"config key": `receivers: {mqtt2otel: {"CTL": 1}}`,
		"config": `receivers: {mqtt2otel: {logs: [{name: l, topics: [a], attributes: [{key: "CTL", literal: "CTL"}]}]},
  "mqtt2otel/CTL": {logs: [{name: l, topics: [a]}]}}`,
		"messages":                   `{"topic": "a", "payload": "CTL"}` + "\n" + `{"topic": "CTL", "payload": "1"}`,
		"event.log":                  "Outgoing publish message was dropped. Receiving consumer: c\u009b\u202e, topic: t\x1b[2J, qos: 0, reason: r\a.",
		"bridge" + controls + ".xml": "<c><bridges><bridge><name>c\u009b\u202e</name></bridge></bridges></c>",
		"bad" + controls + ".xml":    "<",
		"file" + controls:            connections + "Bogus: 1",
	}
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.WriteFile(name, []byte(strings.ReplaceAll(content, "CTL", escaped)), 0o600))
	}

	var commands [][]string
	for _, manifest := range []string{"key", "import", "warning", "pattern", "valid", "file" + controls, "absent" + controls} {
		commands = append(commands, []string{"convert", manifest}, []string{"try", "--config", "mqtt2otel:" + manifest, "--messages", "messages"})
	}
	for _, output := range []string{"text", "json"} {
		commands = append(commands,
			[]string{"hivemq", "drops", "event.log", "-e", ".", "-o", output},
			[]string{"hivemq", "consumer", base32.StdEncoding.EncodeToString([]byte("m|\u202e\u009b")), "-e", ".", "-o", output})
	}
	commands = append(commands,
		[]string{"try", "--config", "config key", "--messages", "messages"},
		[]string{"try", "--config", "config", "--messages", "messages"},
		[]string{"try", "--config", "config", "--messages", "messages", "--output", "otlp"},
		[]string{"try", "--config", "config", "--messages", "absent" + controls},
		[]string{"convert", "--" + controls})
	for _, args := range commands {
		t.Run(fmt.Sprintf("%+q", args), func(t *testing.T) {
			stdout, stderr, _ := execute(newRootCommand(), "", args...)
			assert.Regexp(t, `(?i)\\(u202e|u009b)`, stdout+stderr, "the text is shown, as an escape")
			assert.False(t, strings.ContainsFunc(stdout+stderr, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }), "%+q", stdout+stderr)
		})
	}
}
