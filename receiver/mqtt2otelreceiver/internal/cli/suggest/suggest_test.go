package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/infertest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
)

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

func TestSuggestedConfigsGiveTheRightSeries(t *testing.T) {
	infertest.RunFiles(t, func(t *testing.T, list []message.Message) string {
		t.Helper()
		return suggested(t, Settings{}, list)
	})
}

func TestWithoutReadingsItSaysWhy(t *testing.T) {
	for lines, want := range map[string]string{
		"":                           "found no messages",
		"cmnd/a/Power 1\nchat hello": "found no readings in 2 messages. Some devices",
		"a/b/humidity nan":           "found no readings in 1 message",
		"pump/status online":         "found no readings in 1 message",
		"tank/1 3,5\ntank/1 3,75":    "need a rule of your own",
	} {
		_, err := trySuggest(Settings{}, infertest.Messages(lines))
		assert.ErrorContains(t, err, want)
	}
}

const mixedBroker = `tele/kiln/SENSOR {"ENERGY":{"Power":40}}
	ha/sensor/x/config {"name":"Depth","stat_t":"well/a/depth","unit_of_meas":"cm"}
	well/a/depth 7
	well/b/depth 8
	shed/a/data {"temp_c":4,"cost$":5,"cells":[{"id":"x","mv":1,"ma":2}]}
	shed/b/data {"temp_c":6}
	loft/a/data {"temp_c":9}`

func TestWithAConfigItWritesARuleFileForTheRest(t *testing.T) {
	existing := infertest.Compile(t, `
discovery: {home_assistant: {prefix: ha}}
metrics:
- {name: shed_data, topics: ["shed/a/data", "loft/+/data"], items: [{name: t, value: 'data["temp_c"] * 10'}]}
- {name: cells, topics: ["shed/a/data"], for_each: 'data["cells"]', items: [{name: v, value: 'element.value["mv"]'}]}`)
	list := infertest.Messages(mixedBroker)
	suggestion, err := trySuggest(Settings{Existing: []*program.Program{existing}}, list)
	require.NoError(t, err)
	text := string(suggestion.YAML)
	file, err := rulefile.Parse("rest.yaml", text)
	require.NoError(t, err, text)
	for _, r := range file.Rules.All() {
		assert.NotEqual(t, "shed_data", r.Name)
	}
	assert.Equal(t, `shed.cells.current [mA] {device:a id:x} 2
shed.cost [] {device:a} 5
shed.temp [Cel] {device:b} 6
well.depth [] {device:b} 8
`, infertest.Series(t, text, list), text)
	assert.Regexp(t, `add this to the receiver:\n# profiles:\s+(# +- |\[)tasmota`, text)
	assert.NotContains(t, text, "home_assistant")
	assert.Len(t, suggestion.Warnings, 1)
}

func TestItsOwnConfigLeavesNothingToSuggest(t *testing.T) {
	list := infertest.Messages(mixedBroker)
	config := suggested(t, Settings{DiscoveryPrefix: "ha"}, list)
	suggestion, err := trySuggest(Settings{Existing: []*program.Program{infertest.Compile(t, config)}}, list)
	require.NoError(t, err)
	assert.Equal(t, "Wrote 0 rules from 7 messages. The config already reads 7 topics.", suggestion.Summary)
	_, err = rulefile.Parse("rest.yaml", string(suggestion.YAML))
	assert.NoError(t, err)
}

func TestSparkplugGetsItsOneRule(t *testing.T) {
	list := infertest.Messages("spBv1.0/a/NDATA/unborn\nspBv1.0/plant/NBIRTH/edge")
	list[0].Payload = sparkplugtest.Payload(1773480000000, 1)
	list[1].Payload = sparkplugtest.Payload(1773480000000, 0, sparkplugtest.BdSeq(1),
		sparkplugtest.Metric(sparkplugtest.Name("Flow"), sparkplugtest.Type(sparkplugtest.Double), sparkplugtest.DoubleValue(2.5)))
	config := suggested(t, Settings{}, list[:1])
	assert.Contains(t, config, "#   sparkplug: {request_rebirth: true}")
	assert.Contains(t, infertest.Series(t, config, list[1:]), "Flow [] {group:plant node:edge} 2.5")
}
