package infer

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/infertest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
)

// inferred returns the rule file for some messages.
func inferred(t *testing.T, set Settings, list []message.Message) string {
	t.Helper()
	var capture Capture
	for _, msg := range list {
		capture.Add(msg)
	}
	a, err := capture.Analyze(set)
	require.NoError(t, err)
	rules, err := a.Rules(a.Samples)
	require.NoError(t, err)
	require.NotEmpty(t, rules, a.LeftOut)
	text, err := Keys(rules).RenderRuleFile("", a.LeftOut.String())
	require.NoError(t, err)
	return text
}

func TestInferredRulesGiveTheRightSeries(t *testing.T) {
	infertest.RunFiles(t, func(t *testing.T, list []message.Message) string {
		t.Helper()
		return inferred(t, Settings{}, list)
	})
}

func TestASecondGatewayChangesNoSeriesAndNeedsNoEdit(t *testing.T) {
	const gateway = `farm/GW/barn/telemetry {"temp_c":11}
		farm/GW/status online
		GW/power_w 40
		radio/GW/events {"model":"Probe","id":7,"rain_mm":3}
		`
	first := strings.ReplaceAll(gateway, "GW", "north")
	both := infertest.Messages(first + strings.ReplaceAll(gateway, "GW", "south"))
	fromOne := infertest.Series(t, inferred(t, Settings{}, infertest.Messages(first)), both)
	assert.Equal(t, infertest.Series(t, inferred(t, Settings{}, both), both), fromOne)
	assert.Equal(t, 4, strings.Count(fromOne, "device:south"), fromOne)
}

func TestTimes(t *testing.T) {
	const local = `{"time":"2026-03-14 10:19:00","flow":3}`
	start := infertest.Start
	taken := start.Add(-time.Minute)
	for name, c := range map[string]struct {
		payload, zone, comment string
		want                   time.Time
	}{
		"beside a list":        {payload: `{"time":1773479940000,"data":[{"name":"flow","value":3}]}`, want: taken},
		"two levels out":       {payload: `{"ts":1773479940,"rooms":{"den":{"probes":[{"id":"a","flow":3}]}}}`, want: taken},
		"with an offset":       {payload: `{"at":1,"timestamp":"2026-03-14T10:19:00+01:00","flow":3}`, want: taken},
		"no zone, and UTC":     {payload: `{"time":"2026-03-14 09:19:00","flow":3}`, want: taken, comment: "set timestamp.location"},
		"no zone, and local":   {payload: local, want: start, comment: "set its location"},
		"this machine's zone":  {payload: local, zone: "Europe/Oslo", want: taken, comment: "location: Europe/Oslo"},
		"another zone":         {payload: local, zone: "Asia/Tokyo", want: start, comment: "set its location"},
		"a clock that is off":  {payload: `{"ts":1600000000,"flow":3}`, want: start, comment: "ts was far from it"},
		"in a layout its own":  {payload: `{"time":"14.03.2026 10:19","flow":3}`, want: start, comment: "with a layout"},
		"t as the temperature": {payload: `{"t":21.5}`, want: start},
	} {
		t.Run(name, func(t *testing.T) {
			list := infertest.Messages("well/a " + c.payload)
			config := inferred(t, Settings{TimeZone: c.zone}, list)
			assert.Equal(t, c.want, infertest.Points(t, config, list)[0].Time.UTC(), config)
			assert.Contains(t, config, c.comment)
		})
	}
}

func TestATimeUnderAnyKeyIsUsedIfItIsNewInEachMessage(t *testing.T) {
	for key, want := range map[string]time.Time{"polled": infertest.Start.Add(-time.Minute), "last_watered": infertest.Start} {
		list := infertest.Messages(strings.ReplaceAll(`well/a {"KEY":1773479940,"data":[{"name":"flow","value":3}]}
			well/a {"KEY":1773479941,"data":[{"name":"flow","value":5}]}`, "KEY", key))
		assert.Equal(t, want, infertest.Points(t, inferred(t, Settings{}, list), list)[0].Time.UTC(), key)
	}
}

func TestPositionsNeedAll(t *testing.T) {
	list := infertest.Messages(`
		van/a/data {"speed":9,"lat":52.11,"Longitude":4.31,"gps":{"alt":7.1},"location":[4.32,52.12],"site":"52.1300,4.3300"}
		van/b/track {"lat":52.16,"alt":7.12}
		van/a/latitude 52.14
		van/a/tags [{"name":"gps_lon","value":4.34},{"name":"fuel","value":9}]
		net/a/data {"lat_ms":9,"valve":{"position":9}}`)
	later := append(slices.Clone(list), infertest.Messages(`van/a/tags [{"name":"lat","value":52.15}]`)...)
	config := inferred(t, Settings{}, list)
	series := infertest.Series(t, config, later)
	assert.Equal(t, 4, strings.Count(series, " 9\n"), series)
	assert.NotRegexp(t, `52\.1|4\.3|7\.1`, config+series)
	assert.Len(t, infertest.Points(t, inferred(t, Settings{All: true}, list), later), 14)
}

func TestAllKeepsNoiseButNoCommands(t *testing.T) {
	list := infertest.Messages(`a/b/data {"level":1,"seq":2}
		a/b/config {"interval":3}
		a/b/set {"level":4}`)
	config := inferred(t, Settings{}, list)
	assert.Equal(t, "a.level [] {device:b} 1\n", infertest.Series(t, config, list))
	assert.Regexp(t, `Sequence numbers:\n# +a/\+/data: seq\n`, config)
	series := infertest.Series(t, inferred(t, Settings{All: true}, list), list)
	assert.Regexp(t, `(?s)interval.* 3\n.*level.* 1\n.*seq.* 2\n$`, series)
	assert.NotContains(t, series, "} 4\n")
}

func TestNoSecretIsWritten(t *testing.T) {
	list := infertest.Messages(`
		beds/a/data {"temp_c":1,"pin":910001,"wifi":{"password":"SECRET-1"},"apiKey":910002,"keys":{"SECRET-2":910003},"doorCode":910004}
		beds/b/data {"temp_c":2,"userpin":910009,"PASSKEY":910000,"auth":{"token":"SECRET-3"},"https://me:SECRET-4@host":5}
		beds/SECRET-3/data {"temp_c":910005}
		beds/token/SECRET-5 910006
		beds/a/settings/api_token 910007
		cams/all {"address":"rtsp://me:SECRET-6@host","fps":25}
		cams/login {"key":"SECRET-8","value":1}
		cams/tags [{"name":"Door.Pin","value":910008},{"name":"fps","value":3}]`)
	for _, set := range []Settings{{}, {All: true}} {
		config := inferred(t, set, list)
		series := infertest.Series(t, config, list)
		assert.Contains(t, series, "beds.temp [Cel] {device:b} 2")
		assert.NotRegexp(t, "SECRET|91000", config+series)
	}
}

func TestWhatSeldomComesIsHeld(t *testing.T) {
	for gap, want := range map[time.Duration]string{10 * time.Second: "optional: true}", time.Hour: "optional: true, hold: 3h}"} {
		list := infertest.Messages("a/b/level 1\na/b/level 5")
		list[1].Received = infertest.Start.Add(gap)
		assert.Contains(t, inferred(t, Settings{}, list), want)
		list[0].Retained = true
		assert.Contains(t, inferred(t, Settings{}, list), "hold: 24h}")
	}
}

func TestEndlessKeysAndTopicsGiveAShortConfig(t *testing.T) {
	word := func(n int) string { return strings.Map(func(r rune) rune { return r + 'q' - '0' }, strconv.Itoa(n)) }
	list := infertest.Messages("house/a/humidity 40\nhouse/b/humidity 50")
	for n := range 1200 {
		list = append(list, infertest.Messages(fmt.Sprintf("flood/keys {%q:1}\nx%[1]s/a/data {%[1]q:1}", word(n)))...)
	}
	config := inferred(t, Settings{}, list)
	assert.Equal(t, maxRules, strings.Count(config, "  - name: "))
	assert.LessOrEqual(t, strings.Count(config, "{name: "), maxRules+maxItems)
	assert.Contains(t, config, "Past the limits of inference:")
	assert.Contains(t, infertest.Series(t, config, list[:2]), "house.humidity [%] {device:b} 50")
}

func TestTheLoopsOfOneTopicCountTowardsTheLimitOfRules(t *testing.T) {
	var lists []string
	for n := range maxRules + 1 {
		lists = append(lists, fmt.Sprintf(`"list%d":[1,2]`, n))
	}
	config := inferred(t, Settings{}, infertest.Messages("a/b {"+strings.Join(lists, ",")+"}"))
	assert.Equal(t, maxRules, strings.Count(config, "  - name: "))
}

var (
	randomRoots  = strings.Split("a,b,tele,zigbee2mqtt,N,$x,A1B2C3D4", ",")
	randomLevels = strings.Split("a,b,,0,L1,SENSOR,status,events,sensor,state,power,energy,set,$x,{,A1B2C3D4,online", ",")
	randomKeys   = strings.Split("value,v,name,id,q,unit,ts,temp_c,temp_scale,total,from,voltage,rooms,tags,,0,a_x,b_x,pin,other", ",")
	randomValues = strings.Split(`1,-2.5,0,1773480000,1e400,true,null,"ON","7","x","3 kW","°C","","0A1F"`, ",")
)

func randomPayload(random *rand.Rand, depth int) string {
	if depth == 0 || random.IntN(3) == 0 {
		return randomValues[random.IntN(len(randomValues))]
	}
	members := map[string]string{}
	for range 1 + random.IntN(4) {
		members[randomKeys[random.IntN(len(randomKeys))]] = randomPayload(random, depth-1)
	}
	var values, pairs []string
	for _, key := range slices.Sorted(maps.Keys(members)) {
		values = append(values, members[key])
		pairs = append(pairs, strconv.Quote(key)+":"+members[key])
	}
	if random.IntN(4) == 0 {
		return "[" + strings.Join(values, ",") + "]"
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// Whatever the traffic, the inferred rules are valid and fail on none of it.
func TestInferredRulesNeverFailOnTheirOwnCapture(t *testing.T) {
	for seed := range uint64(15) {
		random := rand.New(rand.NewPCG(seed, 0))
		lines := "house/a/level 1\n"
		for range 15 {
			topic := randomRoots[random.IntN(len(randomRoots))]
			for range random.IntN(5) {
				topic += "/" + randomLevels[random.IntN(len(randomLevels))]
			}
			lines += fmt.Sprintf("%s %s\n%[1]s %[3]s\n", topic, randomPayload(random, 3), randomPayload(random, 3))
		}
		text := inferred(t, Settings{All: seed%4 == 0}, infertest.Messages(lines))
		assert.NotEmpty(t, infertest.Series(t, text, infertest.Messages(lines)), "seed %d", seed)
	}
}
