package worker

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

func startTimed(t *testing.T, rules string) *harness {
	t.Helper()
	h := start(t, rules)
	h.withTimes = true
	return h
}

func TestTotal(t *testing.T) {
	h := startTimed(t, "temporality: delta\n"+oneRule(`timestamp: {value: 'data[0] + 1773480400'},
		items: [{name: e, type: total, value: 'data[1]', reset_tolerance: 1}]`))
	h.now = epoch.Add(time.Minute)
	for _, step := range []struct{ payload, want, why string }{
		{"[0,10]", "e 10 0s..0s", "it starts at its first point"},
		{"[10,12]", "e 12 0s..10s", ""},
		{"[20,11]", "e 12 0s..20s", "a small dip holds the last value"},
		{"[5,3]", "e 3 0s..5s", "an older point is no reset"},
		{"[30,13]", "e 13 0s..30s", ""},
		{"[40,2]", "e 13 0s..40s", "a fall waits"},
		{"[40,3]", "e 3 40.000000001s..40.001s", "a reset gets a millisecond of its own"},
		{"[35,1]", "e 1 35s..35s", "an older point starts no later than itself"},
	} {
		assert.Equal(t, lines{step.want}, h.send("d/a", step.payload), step.why)
	}
	h.put("d/a", "[50,1]")
	batches, _ := h.Flush()
	sum := batches[0].ResourceMetrics().At(0).ScopeMetrics().At(0).Metrics().At(0).Sum()
	assert.Equal(t, pmetric.AggregationTemporalityCumulative, sum.AggregationTemporality())
	assert.True(t, sum.IsMonotonic())
}

func TestSumsThatMayFall(t *testing.T) {
	h := startTimed(t, oneRule(`items: [{name: t, type: total, monotonic: false}, {name: c, type: counter, value: data, monotonic: false, value_type: int}]`))
	h.send("d/a", "5")
	h.after(time.Second)
	assert.Equal(t, lines{"t -2 0s..1s", "c int(3) -1.000001ms..1s"}, h.send("d/a", "-2"))
}

func TestBacklogAppliesInTimeOrder(t *testing.T) {
	h := startTimed(t, oneRule(`for_each: data, timestamp: {value: 'element.value[0] + 1773480400'},
		items: [{name: e, type: total, value: 'element.value[1]', hold: 1h}]`))
	assert.Equal(t, lines{"e 1 -20s..-20s", "e 2 -20s..-10s", "e 3 -20s..0s"}, h.send("d/a", "[[0,3],[-20,1],[-10,2]]"))
	h.send("d/a", "[[-5,2.5]]")
	assert.Equal(t, lines{"e 3 -20s..30s"}, h.after(30*time.Second))
}

func TestCountersAndHistogramsGiveOnePointABatch(t *testing.T) {
	for temporality, want := range map[string][2]lines{
		"cumulative": {
			{
				"c 0 -1.000001ms..-1ms", "c 3 -1.000001ms..0s",
				"h count=0 sum=0 min=0 max=0 [0 0 0] -1.000001ms..-1ms", "h count=3 sum=13.5 min=0.5 max=12 [2 0 1] -1.000001ms..0s",
			},
			{"c 4 -1.000001ms..1s", "h count=4 sum=20.5 min=0.5 max=12 [2 1 1] -1.000001ms..1s"},
		},
		"delta": {
			{"c 3 -1ns..0s", "h count=3 sum=13.5 min=0.5 max=12 [2 0 1] -1ns..0s"},
			{"c 1 0s..1s", "h count=1 sum=7 min=7 max=7 [0 1 0] 0s..1s"},
		},
	} {
		h := startTimed(t, "temporality: "+temporality+"\n"+oneRule(`items: [{name: c, type: counter}, {name: h, type: histogram, buckets: [1, 10]}]`))
		h.put("d/a", "0.5")
		h.put("d/a", "1")
		assert.Equal(t, want[0], h.send("d/a", "12"))
		assert.Empty(t, h.after(time.Second))
		assert.Equal(t, want[1], h.send("d/a", "7"), temporality)
	}
}

func TestSeriesIsSharedAcrossRulesAndKeepsItsType(t *testing.T) {
	h := start(t, `
metrics:
  - {name: one, topics: one, items: [{name: n, type: counter, attributes: [{key: a, literal: 1}, {key: b, literal: 2}]}]}
  - {name: two, topics: two, items: [{name: n, type: counter, attributes: [{key: b, literal: 2}, {key: a, literal: 1}]}]}
  - name: other
    topics: other
    attributes: [{key: a, literal: 1}, {key: b, literal: 2}]
    items: [{name: n}, {name: n, type: counter, unit: s}, {name: n, attributes: [{key: a, literal: 0}]}]
`)
	h.put("one", "1")
	assert.Equal(t, lines{"n{a=1,b=2} 0", "n{a=1,b=2} 2"}, h.send("two", "1"))
	assert.Equal(t, lines{"n{a=0,b=2} 1"}, h.send("other", "1"))
	assert.Subset(t, h.counts(), counts{"failures other/n/conflict": 2})
}

func TestHold(t *testing.T) {
	h := startTimed(t, "limits: {series_idle: 1s}\n"+oneRule(`attributes: [{key: id, value: 'data["id"]'}],
		items: [{name: g, value: 'data["v"]', hold: 25s, hold_interval: 10s}]`))
	h.send("d/a", `{"id":1,"v":5}`)
	assert.Empty(t, h.after(9*time.Second))
	assert.Equal(t, lines{"g{id=1} 5 ..11s"}, h.after(2*time.Second))
	assert.Equal(t, lines{"g{id=1} 5 ..20s"}, h.after(9*time.Second))
	assert.Equal(t, lines{"g{id=1} ended ..25s"}, h.after(5*time.Second))
	assert.Zero(t, h.state.Series.Len())

	h.withTimes = false
	for _, ending := range []string{"", "null", "nan"} {
		h.send("d/a", `{"id":1,"v":5}`)
		h.send("d/a", `{"id":2,"v":6}`)
		assert.Equal(t, lines{"g{id=1} ended"}, h.send("d/a", `{"id":1,"v":null}`))
		assert.Empty(t, h.send("d/b", ending))
		assert.Equal(t, lines{"g{id=2} ended"}, h.send("d/a", ending), ending)
		assert.Empty(t, h.after(time.Hour))
	}
}

func TestSeriesAreLimitedAndExpire(t *testing.T) {
	h := start(t, "limits: {series: 2, series_idle: 1m}\n"+oneRule(`items: [{name: c, type: counter}]`))
	h.send("d/a", "x")
	h.send("d/b", "x")
	assert.Empty(t, h.send("d/c", "x"))
	h.after(30 * time.Second)
	assert.Equal(t, lines{"c 2"}, h.send("d/a", "x"))
	h.after(30 * time.Second)
	assert.EqualValues(t, 1, h.state.Series.Len())
	assert.Equal(t, lines{"c{device=b} 0", "c{device=b} 1"}, h.send("d/b", "x"))
	assert.Equal(t, counts{"skipped r/series_limit": 1}, h.counts())
}

func TestSeriesRefuseWhatTheyCannotKeep(t *testing.T) {
	h := start(t, oneRule(`items: [{name: c, type: counter, value: data}]`))
	h.send("d/a", "1e308")
	assert.Empty(t, h.send("d/a", "1e308"))
	assert.Empty(t, h.send("d/"+strings.Repeat("x", 5000), "1"))
	assert.Subset(t, h.counts(), counts{"failures r/c/limit": 2})
}

func TestPlainGaugesKeepNothing(t *testing.T) {
	h, bytes := growthPerTopic(t, "type: gauge", 100_000)
	assert.Less(t, bytes*100_000, 2e6, "only the clock of recent topics, which is bounded")
	assert.Zero(t, h.TickInterval())
	assert.Zero(t, h.state.Series.Len())
}

func TestSeriesThatKeepStateAreSmall(t *testing.T) {
	for kind, item := range statefulItems {
		assert.Less(t, bytesPerSeries(t, item, 25_000), 500.0, kind)
	}
}

func TestBlockEndsNoHold(t *testing.T) {
	const items = `items: [{name: v, value: 'data["v"]', hold: 1h}, {name: w, value: 'data["w"]', hold: 1h}]`
	for name, c := range map[string]struct {
		keys, payload string
		want          lines
	}{
		"an item":        {items, `{"v": "E04", "w": 2}`, lines{"w 2"}},
		"a rule":         {items, `{"v`, nil},
		"a leaf":         {`items: [{flatten: data, type: total, hold: 1h}]`, `{"v": -1, "w": 2}`, lines{"w 2"}},
		"a deactivation": {"error_handling: {blocked_topic_limit: 0}, " + items, `{"v": "E04", "w": 2}`, lines{"w 2"}},
	} {
		h := start(t, oneRule(c.keys))
		h.send("d/a", `{"v": 1, "w": 1}`)
		h.send("d/b", `{"v": 1, "w": 1}`)
		assert.ElementsMatch(t, c.want, h.send("d/a", c.payload), name)
		assert.Len(t, h.after(30*time.Second), 4, name)
	}
}

func TestFloodOfKeysSparesANeighboursCount(t *testing.T) {
	h := start(t, `
limits: {series: 100}
metrics:
  - {name: keys, topics: ["k/{device}"], items: [{flatten: data, type: total}]}
  - {name: events, topics: ["d/{device}"], items: [{name: c, type: counter}]}
`)
	h.send("d/a", "x")
	for key := range 300 {
		h.send("k/flood", fmt.Sprintf(`{"k%d": 1}`, key))
	}
	assert.Equal(t, lines{"c{device=new} 0", "c{device=new} 1"}, h.send("d/new", "x"))
	assert.Equal(t, lines{"t{device=new} 1"}, h.send("k/new", `{"t": 1}`))
	assert.Equal(t, lines{"c 2"}, h.send("d/a", "x"))
	assert.Equal(t, counts{"skipped keys/series_limit": 201 + 2}, h.counts())
}

func TestHeldSeriesKeepsNoTopic(t *testing.T) {
	h := start(t, `metrics: [{name: r, topics: ["d/{device}/+"], items: [{name: g, hold: 1h}]}]`)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	for device := range 1000 {
		h.send(fmt.Sprintf("d/%d/%s", device, strings.Repeat("x", 60_000)), "1")
	}
	assert.Less(t, heap()-before, 2e6)
	assert.EqualValues(t, 1000, h.state.Series.Len())
}
