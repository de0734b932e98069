package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/messages"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/try"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/sparkplug/sparkplugtest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/testenv"
)

func suggestFrom(t *testing.T, capture string, flags ...string) (config, stderr string) {
	t.Helper()
	config, stderr, err := execute(newRootCommand(), capture, append([]string{"suggest", "--messages", "-"}, flags...)...)
	require.NoError(t, err, stderr)
	return config, stderr
}

// tryConfig checks that a config is valid and fails on no message, and returns its output as OTLP/JSON lines.
// It does the steps of the try command itself, so that the config is resolved only once. That takes most of the time.
func tryConfig(t *testing.T, config, capture string) string {
	t.Helper()
	receivers, err := loadConfig(t.Context(), []string{testenv.WriteFile(t, "config.yaml", config)}, zap.NewNop())
	require.NoError(t, err, config)
	require.NoError(t, receivers[0].config.Validate(), config)
	compiled, err := builtin.Compile(receivers[0].config.Rules, program.Settings{})
	require.NoError(t, err, config)

	var otlp, report strings.Builder
	trial := try.New([]explain.Receiver{{ID: receivers[0].id, Program: compiled}}, try.Settings{OTLP: &otlp, Report: &report, Now: time.Now})
	flags := tryFlags{file: "-"}
	require.NoError(t, flags.sendFile(trial, strings.NewReader(capture)))
	failures, err := trial.Finish()
	require.NoError(t, err)
	require.Zero(t, failures, "%s\n%s", config, &report)
	return otlp.String()
}

// seriesOf lists the last value of each series that a config gives.
func seriesOf(t *testing.T, config, capture string) string {
	t.Helper()
	otlp := tryConfig(t, config, capture)
	values, kinds := map[string]float64{}, map[string]string{}
	for line := range strings.Lines(otlp) {
		batch, err := new(pmetric.JSONUnmarshaler).UnmarshalMetrics([]byte(line))
		require.NoError(t, err)
		for metric := range output.EachMetric(batch) {
			kind := "[" + metric.Unit() + "]"
			if metric.Type() == pmetric.MetricTypeSum {
				kind += map[bool]string{true: " total", false: " sum"}[metric.Sum().IsMonotonic()]
			}
			if earlier, ok := kinds[metric.Name()]; ok {
				assert.Equal(t, earlier, kind, "one name has one unit and type: %s", metric.Name())
			}
			kinds[metric.Name()] = kind
			for _, point := range output.NumberPoints(metric).All() {
				var attributes []string
				for key, value := range point.Attributes().All() {
					attributes = append(attributes, key+"="+value.AsString())
				}
				if slices.Sort(attributes); !point.Flags().NoRecordedValue() {
					values[fmt.Sprintf("%s %s {%s}", metric.Name(), kind, strings.Join(attributes, " "))] = point.DoubleValue()
				}
			}
		}
	}
	var lines []string
	for series, value := range values {
		lines = append(lines, fmt.Sprintf("%s %.15g\n", series, value))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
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

// Each file has the messages that suggest sees, further ones that only the config sees, and every series that is wanted.
func TestSuggestedConfigsGiveTheRightSeries(t *testing.T) {
	files, err := filepath.Glob("testdata/suggest/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	var all string
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		capture, rest, _ := strings.Cut(string(text), "-- later --\n")
		later, want, _ := strings.Cut(rest, "-- want --\n")
		all += capture
		t.Run(filepath.Base(file), func(t *testing.T) {
			config, _ := suggestFrom(t, capture)
			assert.Equal(t, want, seriesOf(t, config, capture+later), config)
		})
	}
	t.Run("on one broker", func(t *testing.T) {
		config, _ := suggestFrom(t, all)
		again, _ := suggestFrom(t, all)
		assert.Equal(t, config, again)
		assert.Contains(t, seriesOf(t, config, all), "house.humidity [%] {device=pantry} 46.6")
		assert.LessOrEqual(t, strings.Count(config, "      - name: "), 40)
		assert.Contains(t, config, "discovery:")
		assert.NotContains(t, config, "subscriptions:", "an announcement may name any topic")

		config, _ = suggestFrom(t, withoutAnnouncements(all))
		assert.NotContains(t, config, "discovery:")
		assert.Contains(t, config, "subscriptions:", "the filters would be merged into #")
	})
}

func withoutAnnouncements(capture string) string {
	return regexp.MustCompile(`(?m)^.*(homeassistant|homie)/.*\n`).ReplaceAllString(capture, "")
}

func TestSuggestReadsSparkplug(t *testing.T) {
	birth := sparkplugtest.Payload(1773480000000, 0, sparkplugtest.BdSeq(1),
		sparkplugtest.Metric(sparkplugtest.Name("Flow"), sparkplugtest.Type(sparkplugtest.Double), sparkplugtest.DoubleValue(2.5)))
	config, _ := suggestFrom(t, captureOf(t, "spBv1.0/a/NDATA/unborn", sparkplugtest.Payload(1773480000000, 1)))
	assert.Contains(t, config, "#   sparkplug: {request_rebirth: true}")
	assert.Contains(t, seriesOf(t, config, captureOf(t, "spBv1.0/plant/NBIRTH/edge", birth)), "Flow [] {group=plant node=edge} 2.5")
}

func TestSuggestWritesNoSecret(t *testing.T) {
	capture := captureOf(t,
		"beds/a/data", `{"temp_c":1,"pin":910001,"wifi":{"password":"SECRET-1"},"apiKey":910002,"keys":{"SECRET-2":910003},"doorCode":910004}`,
		"beds/b/data", `{"temp_c":2,"userpin":910009,"PASSKEY":910000,"auth":{"token":"SECRET-3"},"https://me:SECRET-4@host":5}`,
		"beds/SECRET-3/data", `{"temp_c":910005}`,
		"beds/token/SECRET-5", "910006",
		"beds/a/settings/api_token", "910007",
		"cams/all", `{"address":"rtsp://me:SECRET-6@host","fps":25}`,
		"homeassistant/sensor/x/config", `{"name":"Guest PIN","stat_t":"lock/guest","unit_of_meas":"x"}`,
		"homeassistant/sensor/y/config", `{"name":"Y","stat_t":"beds/a/data","val_tpl":"{{ value_json.pin | int }}","stat_cla":"measurement"}`,
		"lock/guest", "910008",
		"cams/login", `{"key":"SECRET-8","value":1}`,
		"homeassistant/switch/z/config", `{"stat_t":"gate/z","pl_on":"open?t=SECRET-9","pl_off":"shut"}`,
	)
	for _, flags := range [][]string{nil, {"--all"}} {
		config, stderr := suggestFrom(t, capture+`{"topic":"broken","password":"SECRET-7"`+"\n", flags...)
		// What a device announces as a sensor is its own choice. This is about the rules that suggest writes.
		series := seriesOf(t, config, withoutAnnouncements(capture))
		assert.Contains(t, series, "beds.temp [Cel] {device=b} 2")
		assert.Contains(t, stderr, "first at line 12")
		assert.NotRegexp(t, "SECRET|91000", config+stderr+series)
	}
}

func TestSuggestKeepsTextFromMessagesText(t *testing.T) {
	t.Setenv("EXPANDED", "oops")
	for _, text := range []string{
		"${env:EXPANDED}", "$${EXPANDED}", "a$$b", `"] or true or data["`, `x\`, "it's: [a, b]", "a\nexporters: {}", "{x}", controls, "%", "Grüße", "温度",
	} {
		key := strings.NewReplacer(`\U000e0001`, "", `\x1b`, `\u001b`, `\a`, `\u0007`).Replace(strconv.Quote(text))
		capture := captureOf(t,
			"x"+text+"/one/data", `{"level":1}`,
			"odd/data", `{`+key+`:2,"timeout `+key[1:]+`:9}`,
			"lone/"+text+"/data", `{"depth":3}`,
			"tags/data", `[{"name":`+key+`,"value":4}]`,
			"homeassistant/sensor/x/config", `{"name":`+key+`,"stat_t":"quiet/x","unit_of_meas":`+key+`,"dev":{"name":`+key+`}}`,
		)
		config, stderr := suggestFrom(t, capture)
		assert.False(t, strings.ContainsFunc(config+stderr, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }), "%+q", config)
		series := seriesOf(t, config, capture)
		for _, want := range []string{"} 1\n", "} 2\n", "{device=" + text + "} 3\n", "} 4\n"} {
			assert.Contains(t, series, want, config)
		}
		assert.NotContains(t, series, "oops")
	}
}

func TestSuggestWithAllKeepsNoiseButNoCommands(t *testing.T) {
	capture := captureOf(t, "a/b/data", `{"level":1,"seq":2}`, "a/b/config", `{"interval":3}`, "a/b/set", `{"level":4}`)
	config, _ := suggestFrom(t, capture)
	assert.Equal(t, "a.level [] {device=b} 1\n", seriesOf(t, config, capture))
	assert.Regexp(t, `Sequence numbers:\n# +a/b/data: seq\n`, config)
	config, _ = suggestFrom(t, capture, "--all")
	series := seriesOf(t, config, capture)
	assert.Regexp(t, `(?s)interval.* 3\n.*level.* 1\n.*seq.* 2\n$`, series)
	assert.NotContains(t, series, "} 4\n")
}

func TestSuggestTakesOnlyTheGivenTopicsAndPrefix(t *testing.T) {
	capture := captureOf(t, "ha/sensor/x/config", `{"name":"Depth","stat_t":"well/a/d","unit_of_meas":"cm"}`, "well/a/d", "7", "other/a/level", "8")
	config, _ := suggestFrom(t, capture, "--discovery-prefix", "ha", "--topic", "ha/#", "--topic", "well/#")
	assert.Equal(t, "sensor.x.cm [cm] {device=x device_id=x entity=x} 7\n", seriesOf(t, config, capture))
}

func TestSuggestInfersRulesOnlyForWhatIsNotAnnounced(t *testing.T) {
	capture := captureOf(t, "shed/a/level", "7", "homie/pond/water/depth/$datatype", "float", "homie/pond/water/depth", "2")
	config, _ := suggestFrom(t, capture)
	assert.Equal(t, 1, strings.Count(config, "      - name: "))
	assert.NotContains(t, config, "home_assistant")
	assert.Equal(t, "homie.depth [] {device=pond device_id=pond entity=water/depth} 2\nshed.level [] {device=a} 7\n", seriesOf(t, config, capture))
}

func TestSuggestHoldsWhatSeldomComes(t *testing.T) {
	for want, lines := range map[string]string{
		"optional: true}":            `{"topic":"a/b/level","payload":"1","received":"2026-03-14T10:00:00Z"}` + "\n" + `{"topic":"a/b/level","payload":"5","received":"2026-03-14T10:00:10Z"}`,
		"optional: true, hold: 3h}":  `{"topic":"a/b/level","payload":"1","received":"2026-03-14T10:00:00Z"}` + "\n" + `{"topic":"a/b/level","payload":"5","received":"2026-03-14T11:00:00Z"}`,
		"optional: true, hold: 24h}": `{"topic":"a/b/level","payload":"1","retain":true}`,
	} {
		config, _ := suggestFrom(t, lines)
		assert.Contains(t, config, want)
	}
}

func TestSuggestFailsWithoutReadings(t *testing.T) {
	for capture, want := range map[string]string{
		"":                             "found no messages",
		"cmnd/a/Power 1\nchat hello\n": "found no readings in 2 messages",
		"a/b/humidity nan\n":           "found no readings in 1 message",
		"tele/kiln/LWT Online\n":       "Announced but silent: kiln.",
	} {
		stdout, stderr, err := execute(newRootCommand(), capture, "suggest", "--messages", "-")
		require.Error(t, err)
		assert.Contains(t, stderr, want)
		assert.Empty(t, stdout)
	}
}

func TestSuggestStaysShortOnEndlessKeysAndTopics(t *testing.T) {
	word := func(n int) string { return strings.Map(func(r rune) rune { return r + 'q' - '0' }, strconv.Itoa(n)) }
	pairs := []string{"house/a/humidity", "40", "house/b/humidity", "50"}
	for n := range 1500 {
		pairs = append(pairs, "flood/keys", `{"`+word(n)+`":1}`, word(n)+"/data", `{"k`+word(n)+`":1}`)
	}
	capture := captureOf(t, pairs...)
	config, _ := suggestFrom(t, capture)
	assert.Equal(t, 200, strings.Count(config, "      - name: "))
	assert.Less(t, strings.Count(config, "{name: "), 510)
	assert.Contains(t, config, "Past the limits of suggest:")
	assert.Contains(t, seriesOf(t, config, captureOf(t, pairs[:4]...)), "house.humidity [%] {device=b} 50")
}

// Whatever the traffic, the config is valid and fails on none of it.
func TestSuggestedConfigsNeverFailOnTheirOwnCapture(t *testing.T) {
	levels := strings.Split("a,b,,0,L1,tele,SENSOR,status,switch:0,events,rpc,sensor,state,shellies,zigbee2mqtt,N,power,energy,set,$x,{,A1B2C3D4,online", ",")
	keys := strings.Split("value,v,name,id,q,unit,ts,temp_c,total,params,ENERGY,Total,voltage,rooms,tags,,0,a_x,b_x,pin,other", ",")
	plain := []string{"1", "-2.5", "0", "1773480000", "1e400", "true", "null", `"ON"`, `"7"`, `"x"`, `"3 kW"`, `"°C"`, `""`}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		var payload func(depth int) string
		payload = func(depth int) string {
			members := map[string]string{}
			if depth == 0 || random.IntN(3) == 0 {
				return pick(plain)
			}
			for range 1 + random.IntN(4) {
				members[pick(keys)] = payload(depth - 1)
			}
			isList := random.IntN(4) == 0
			var parts []string
			for _, key := range slices.Sorted(maps.Keys(members)) {
				parts = append(parts, map[bool]string{false: strconv.Quote(key) + ":"}[isList]+members[key])
			}
			return map[bool]string{true: "[", false: "{"}[isList] + strings.Join(parts, ",") + map[bool]string{true: "]", false: "}"}[isList]
		}
		pairs := []string{"house/a/level", "1"}
		for range 25 {
			topic := pick([]string{"a", "b", "tele", "shellies", "zigbee2mqtt", "N", "$x", "A1B2C3D4"})
			for range random.IntN(5) {
				topic += "/" + pick(levels)
			}
			pairs = append(pairs, topic, payload(3), topic, payload(3))
		}
		capture := captureOf(t, pairs...)
		config, _ := suggestFrom(t, capture, map[bool][]string{true: {"--all"}}[seed%4 == 0]...)
		assert.NotEmpty(t, seriesOf(t, config, capture), "seed %d", seed)
	}
}
