// Package infertest runs inferred rules on messages, for tests.
package infertest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

// Start is the arrival of the first message.
var Start = time.Date(2026, 3, 14, 9, 20, 0, 0, time.UTC)

// Messages reads lines of a topic, a space and a payload. The messages arrive a second apart.
func Messages(lines string) []message.Message {
	var list []message.Message
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		topic, payload, _ := strings.Cut(strings.TrimSpace(line), " ")
		list = append(list, message.Message{Topic: topic, Payload: payload, Received: Start.Add(time.Duration(len(list)) * time.Second)})
	}
	return list
}

// Compile takes a whole config, a receiver's keys or a rule file.
func Compile(t *testing.T, text string) *program.Program {
	t.Helper()
	const receiverID = "mqtt2otel/suggested"
	if strings.Contains(text, receiverID) {
		text = strings.ReplaceAll(text, "$$", "$")
	}
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(text))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err, text)
	if conf.IsSet("receivers") {
		conf, err = conf.Sub("receivers::" + receiverID)
		require.NoError(t, err)
	}
	conf.Delete("storage")
	rules := config.Default()
	require.NoError(t, conf.Unmarshal(&rules), text)
	compiled, err := builtin.Compile(rules, program.Settings{})
	require.NoError(t, err, text)
	return compiled
}

// Points runs a config, which must fail on no message.
func Points(t *testing.T, text string, list []message.Message) []explain.Point {
	t.Helper()
	outputs := explain.Run([]explain.Receiver{{Program: Compile(t, text)}}, list)
	require.Empty(t, outputs.Failures, text)
	return slices.DeleteFunc(outputs.Points, func(p explain.Point) bool { return p.Filler })
}

// Series lists the last value of each series that a config gives.
func Series(t *testing.T, text string, list []message.Message) string {
	t.Helper()
	values := map[string]string{}
	kinds := map[string]string{}
	for _, p := range Points(t, text, list) {
		kind := "[" + p.Unit + "]"
		if p.Type == "total" {
			kind += " total"
		}
		if earlier, isKnown := kinds[p.Name]; isKnown {
			assert.Equal(t, earlier, kind, "one name has one unit and type: %s", p.Name)
		}
		kinds[p.Name] = kind
		series := fmt.Sprintf("%s %s {%s}", p.Name, kind, strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(p.Attributes), "map["), "]"))
		values[series] = fmt.Sprintf("%.10v", p.Value)
		if p.Ended {
			values[series] = "ended"
		}
	}
	var lines []string
	for series, last := range values {
		lines = append(lines, series+" "+last+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// RunFiles runs testdata/*.txt. Each has the messages that write sees, further ones that only its rules see,
// and every series that is wanted.
// Its last part, if any, has lines that the comments must hold.
func RunFiles(t *testing.T, write func(*testing.T, []message.Message) string) {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			seen, rest, _ := strings.Cut(string(text), "-- later --\n")
			later, rest, _ := strings.Cut(rest, "-- want --\n")
			want, comments, _ := strings.Cut(rest, "-- comments --\n")
			rules := write(t, Messages(seen))
			assert.Equal(t, want, Series(t, rules, Messages(seen+later)), rules)
			for line := range strings.Lines(comments) {
				assert.Regexp(t, strings.TrimSpace(line), rules)
			}
		})
	}
}
