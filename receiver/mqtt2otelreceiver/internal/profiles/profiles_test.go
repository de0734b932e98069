package profiles_test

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
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/profiles"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

var arrival = time.Date(2026, 3, 14, 9, 26, 45, 0, time.UTC)

func compile(t *testing.T, keys string, set program.Settings) (*program.Program, error) {
	t.Helper()
	retrieved, err := confmap.NewRetrievedFromYAML([]byte(keys))
	require.NoError(t, err)
	conf, err := retrieved.AsConf()
	require.NoError(t, err)
	cfg := config.Default()
	require.NoError(t, conf.Unmarshal(&cfg))
	return builtin.Compile(cfg, set)
}

func mustCompile(t *testing.T, keys string) *program.Program {
	t.Helper()
	compiled, err := compile(t, keys, program.Settings{})
	require.NoError(t, err)
	return compiled
}

func run(compiled *program.Program, list ...message.Message) explain.Outputs {
	for i := range list {
		list[i].Received = arrival.Add(time.Duration(i) * time.Second)
	}
	return explain.Run([]explain.Receiver{{Program: compiled}}, list)
}

func samplesOf(t *testing.T, p profiles.Profile) []message.Message {
	t.Helper()
	file, err := os.Open(filepath.Join("builtin", p.Name, "messages.jsonl"))
	require.NoError(t, err)
	defer file.Close()
	var list []message.Message
	for msg, err := range messages.Read(file) {
		require.NoError(t, err)
		list = append(list, msg)
	}
	return list
}

func seriesOf(outputs explain.Outputs) []string {
	var series []string
	for _, p := range outputs.Points {
		series = append(series, fmt.Sprint(p.Name, " ", p.Attributes, " ", p.Value))
	}
	return series
}

func TestProfilesKeepToTheirOwnFamily(t *testing.T) {
	all := mustCompile(t, "profiles: all")
	kinds := map[string]string{}
	for _, p := range profiles.All() {
		alone := run(mustCompile(t, "profiles: "+p.Name), samplesOf(t, p)...)
		require.NotEmpty(t, alone.Points, p.Name)
		assert.Empty(t, alone.Failures, p.Name)
		assert.Equal(t, alone, run(all, samplesOf(t, p)...), "another profile reads the samples of %s", p.Name)
		for _, point := range alone.Points {
			assert.Contains(t, point.Attributes, "device", point.Name)
			kind := point.Type + " " + point.Unit
			if earlier, isKnown := kinds[point.Name]; isKnown {
				assert.Equal(t, earlier, kind, point.Name)
			}
			kinds[point.Name] = kind
		}
	}
}

func TestEveryProfileReadsTheSameUnderAnotherBase(t *testing.T) {
	for _, p := range profiles.All() {
		moved := samplesOf(t, p)
		for i := range moved {
			if rest, found := strings.CutPrefix(moved[i].Topic, p.Base+"/"); found || p.Base == "" {
				moved[i].Topic = "site/one/" + rest
			}
		}
		usual := run(mustCompile(t, "profiles: "+p.Name), samplesOf(t, p)...)
		other := run(mustCompile(t, "profiles: [{base: site/one/, name: "+p.Name+"}]"), moved...)
		assert.Equal(t, seriesOf(usual), seriesOf(other), p.Name)
	}
}

func TestSeveralBases(t *testing.T) {
	compiled := mustCompile(t, `profiles: [evcc, {name: evcc, base: barn}, esphome, shelly, {name: shelly, base: old},
		{name: tasmota, base: "{site}/tele"}, evcc]`)
	assert.Equal(t, []string{
		"device.online map[device:evcc] 1",
		"device.online map[device:barn] 0",
		"shelly.relay.on map[channel:0 device:plug] 1",
		"tasmota.power map[device:kiln site:north] 40",
		"tasmota.present map[device:kiln site:north] 1",
	}, seriesOf(run(compiled,
		message.Message{Topic: "evcc/status", Payload: "online"},
		message.Message{Topic: "barn/status", Payload: "offline"},
		message.Message{Topic: "plug/status/switch:0", Payload: `{"output":true}`},
		message.Message{Topic: "north/tele/kiln/SENSOR", Payload: `{"ENERGY":{"Power":40}}`},
	)))
}

func TestAllLeavesANamedProfileAtItsBase(t *testing.T) {
	compiled := mustCompile(t, "profiles: [all, {name: zigbee2mqtt, base: z2m}]")
	assert.Equal(t, []string{"zigbee.co2 map[device:hall] 612"}, seriesOf(run(compiled,
		message.Message{Topic: "zigbee2mqtt/hall", Payload: `{"co2":1}`},
		message.Message{Topic: "z2m/hall", Payload: `{"co2":612}`},
	)))
}

func TestAnAnnouncedTopicIsLeftToDiscovery(t *testing.T) {
	const announcement = `{"state_topic":"zigbee2mqtt/hall","value_template":"{{ value_json.humidity }}","device_class":"humidity",
		"unit_of_measurement":"%","device":{"identifiers":["0x1"],"name":"hall"}}`
	outputs := run(mustCompile(t, "{profiles: zigbee2mqtt, discovery: {home_assistant: {}}}"),
		message.Message{Topic: "zigbee2mqtt/hall", Payload: `{"humidity":40}`, Retained: true},
		message.Message{Topic: "homeassistant/sensor/0x1/humidity/config", Payload: announcement},
		message.Message{Topic: "zigbee2mqtt/hall", Payload: `{"humidity":41}`},
	)
	var got []string
	for _, p := range outputs.Points {
		if p.Unit == "%" {
			got = append(got, fmt.Sprint(p.Name, " ", p.Value))
		}
	}
	assert.Equal(t, []string{"zigbee.humidity 40", "zigbee.humidity <nil>", "sensor.humidity 40", "sensor.humidity 41"}, got)
}

func TestAFamilysWillEndsOnlyItsOwnReadings(t *testing.T) {
	outputs := run(mustCompile(t, "profiles: [tasmota, zigbee2mqtt]"),
		message.Message{Topic: "zigbee2mqtt/hall", Payload: `{"humidity":40}`},
		message.Message{Topic: "tele/hall/SENSOR", Payload: `{"ENERGY":{"Power":40}}`},
		message.Message{Topic: "tele/hall/LWT", Payload: "Offline"},
	)
	ended := slices.DeleteFunc(outputs.Points, func(p explain.Point) bool { return !p.Ended })
	require.Len(t, ended, 1)
	assert.Equal(t, "tasmota.power", ended[0].Name)
}

func TestProfilesFitAnyReceiverWithoutAWarning(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	onlyMetrics := func(signal pipeline.Signal) bool { return signal == pipeline.SignalMetrics }
	_, err := compile(t, "{profiles: all, temporality: delta}", program.Settings{Logger: zap.New(core), HasPipeline: onlyMetrics})
	require.NoError(t, err)
	assert.Empty(t, logs.All())
}

func TestWrongEntries(t *testing.T) {
	for keys, want := range map[string]string{
		"profiles: [tasmota, z2m]":                `profiles[1].name: "z2m" is not one of ahoydtu, `,
		"profiles: [{name: all, base: site}]":     "profiles[0].base: cannot stand beside all",
		"profiles: [{name: evcc, base: 'a/#/b'}]": "profiles[0].base: must be the first levels of a topic",
	} {
		_, err := compile(t, keys, program.Settings{})
		assert.ErrorContains(t, err, want)
	}
}

func TestSubscriptionsStayNarrowAndFew(t *testing.T) {
	plan := func(keys string) []string {
		filters, _ := mustCompile(t, keys).PlanSubscriptions()
		return filters
	}
	assert.ElementsMatch(t, []string{"shellies/#", "+/events/rpc", "+/status/+", "+/online"}, plan("profiles: shelly"))

	all := mustCompile(t, "profiles: all")
	filters, _ := all.PlanSubscriptions()
	assert.LessOrEqual(t, len(filters), 50, "AWS IoT Core allows no more on a connection")
	for _, filter := range filters {
		assert.NotEmpty(t, strings.Trim(filter, "+/#"), "EMQX refuses # and +/# by default")
	}
	for _, route := range all.Filters() {
		assert.True(t, slices.ContainsFunc(filters, func(filter string) bool { return topic.Covers(filter, route.Filter) }), route)
	}

	withDiscovery := mustCompile(t, "{profiles: all, discovery: {homie: {}}}")
	wide, _ := withDiscovery.PlanSubscriptions()
	assert.Equal(t, []string{"#", "$SYS/broker/#"}, wide)
	assert.ElementsMatch(t, append(filters, "homie/#"), withDiscovery.PlanNarrower([]string{"homie/#", "attic/status"}))

	const counting = "metrics: [{name: r, topics: 'evcc/status', items: [{name: wills, type: counter}]}]"
	merged := plan("{profiles: [evcc, esphome], " + counting + "}")
	bringing := slices.DeleteFunc(merged, func(f string) bool { return !topic.Covers(f, "evcc/status") })
	assert.Len(t, bringing, 1, "a rule of the user's gets each message once")
}
