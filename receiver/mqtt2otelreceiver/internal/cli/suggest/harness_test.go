package suggest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

var start = time.Date(2026, 3, 14, 9, 20, 0, 0, time.UTC)

// messagesOf reads lines of a topic, a space and a payload. The messages arrive a second apart.
func messagesOf(lines string) []message.Message {
	var list []message.Message
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		topic, payload, _ := strings.Cut(strings.TrimSpace(line), " ")
		list = append(list, message.Message{Topic: topic, Payload: payload, Received: start.Add(time.Duration(len(list)) * time.Second)})
	}
	return list
}

func trySuggest(set Settings, list []message.Message) (Suggestion, error) {
	set.Connection = configyaml.NewKeys()
	s := New(set)
	for _, msg := range list {
		s.Add(msg)
	}
	return s.Suggest()
}

func suggested(t *testing.T, set Settings, list []message.Message) string {
	t.Helper()
	suggestion, err := trySuggest(set, list)
	require.NoError(t, err)
	return string(suggestion.YAML)
}

// inferred returns the rules that inference alone gives, which spares a test the compiling of all profiles.
func inferred(t *testing.T, set Settings, list []message.Message) string {
	t.Helper()
	s := New(set)
	for _, msg := range list {
		s.Add(msg)
	}
	a, err := s.analyze()
	require.NoError(t, err)
	rules, err := a.infer(a.samples)
	require.NoError(t, err)
	require.NotEmpty(t, rules, a.footer())
	text, err := ruleKeys(rules).RenderRuleFile("", a.footer())
	require.NoError(t, err)
	return text
}

// compile takes a whole config, a receiver's keys or a rule file.
func compile(t *testing.T, text string) explain.Receiver {
	t.Helper()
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
	conf.Delete("subscriptions")
	conf.Delete("storage")
	rules := config.Default()
	require.NoError(t, conf.Unmarshal(&rules), text)
	compiled, err := builtin.Compile(rules, program.Settings{})
	require.NoError(t, err, text)
	return explain.Receiver{Program: compiled}
}

// pointsOf runs a config, which must fail on no message.
func pointsOf(t *testing.T, text string, list []message.Message) []explain.Point {
	t.Helper()
	outputs := explain.Run([]explain.Receiver{compile(t, text)}, list)
	require.Empty(t, outputs.Failures, text)
	return slices.DeleteFunc(outputs.Points, func(p explain.Point) bool { return p.Filler })
}

// seriesOf lists the last value of each series that a config gives.
func seriesOf(t *testing.T, text string, list []message.Message) string {
	t.Helper()
	values := map[string]string{}
	kinds := map[string]string{}
	for _, p := range pointsOf(t, text, list) {
		kind := "[" + p.Unit + "]"
		if p.Type == typeTotal {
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
