package recent

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/builtin"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/diagnostics"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rulefile"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state"
)

const plugs = `metrics: [{name: plugs, topics: ["tele/{device}"], items: [%s]}]`

// rig is an Engine whose clock moves a second with each message.
type rig struct {
	*Engine
	now time.Time
}

func newRig(tb testing.TB, rules string) *rig {
	tb.Helper()
	file, err := rulefile.Parse("rules.yaml", rules)
	require.NoError(tb, err)
	compiled, err := builtin.Compile(config.Default(), program.Settings{Files: []program.File{file}})
	require.NoError(tb, err)
	observer := diagnostics.NewObserver(zap.NewNop(), safelog.NewLimiter(zap.NewNop()), func(error) {})
	engine := NewStore().NewEngine(compiled, state.New(compiled.Limits, false), worker.Settings{Observer: observer})
	return &rig{Engine: engine, now: time.Now().Truncate(time.Second)}
}

// send runs pairs of a topic and a payload as one batch.
func (r *rig) send(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		r.now = r.now.Add(time.Second)
		r.Process(&message.Message{Topic: pair[0], Payload: pair[1], Received: r.now})
	}
	r.Flush()
}

func (r *rig) topic(name string) Topic {
	t, _ := r.store.Topic(name)
	return t
}

func (r *rig) series(device string) (all []Series) {
	for source := range r.store.Sources() {
		if source.Device.Name == device {
			all = append(all, r.store.Series(source)...)
		}
	}
	return all
}

func valuesOf(points []Point) (values []string) {
	for _, p := range points {
		values = append(values, fmt.Sprint(p.Metric.Value().Name, "=", p.Value.Float()))
	}
	return values
}

func TestATopicHasWhatItsLastMessageGave(t *testing.T) {
	r := newRig(t, fmt.Sprintf(plugs, "{flatten: data}")+"\nlogs: [{name: all, topics: [tele/a]}]")
	r.send("tele/a", `{"x": 1, "y": 2}`, "tele/b", `{"x": 3}`, "tele/a", `{"y": 4}`)
	a := r.topic("tele/a")
	assert.Equal(t, `{"y": 4}`, a.Message.Payload)
	assert.EqualValues(t, 2, a.Messages)
	assert.Equal(t, []string{"y=4"}, valuesOf(a.Points))
	assert.Equal(t, Counts{Points: 1, Logs: 1}, a.Counts)
	assert.Equal(t, []string{"x=3"}, valuesOf(r.topic("tele/b").Points))
	assert.Len(t, r.series("b"), 1)
	assert.Len(t, r.series("a"), 2, "the device keeps the series that only an earlier message gave")
}

func TestValuesAreThoseThatWereExported(t *testing.T) {
	r := newRig(t, fmt.Sprintf(plugs, "{name: energy, type: total}, {name: reports, type: counter, value: '1'}"))
	r.send("tele/a", "812.5")
	assert.ElementsMatch(t, []string{"energy=812.5", "reports=1"}, valuesOf(r.topic("tele/a").Points))
	r.send("tele/a", "812.4")
	assert.ElementsMatch(t, []string{"energy=812.5", "reports=2"}, valuesOf(r.topic("tele/a").Points))
}

func TestASeriesKeepsItsLatestValuesAndShowsItsEnd(t *testing.T) {
	r := newRig(t, fmt.Sprintf(plugs, "{name: power, hold: 10m}"))
	for i := range 40 {
		r.send("tele/a", fmt.Sprint(i))
	}
	latest := r.series("a")[0]
	require.Len(t, latest.History, historyLength)
	assert.Equal(t, []float64{9, 38, 39}, []float64{latest.History[0].Value, latest.History[historyLength-1].Value, latest.Value.Float()})

	r.Tick(r.now.Add(time.Minute), true)
	require.NotEmpty(t, r.Flush())
	assert.Equal(t, latest, r.series("a")[0], "a repeat is no news")
	r.Tick(r.now.Add(time.Hour), true)
	r.Flush()
	assert.True(t, r.series("a")[0].Value.IsNone())
}

func TestAFailureStaysWhileItBlocksTheTopic(t *testing.T) {
	r := newRig(t, `metrics: [{name: plugs, topics: ["tele/+"], error_handling: {retry_after: 0}, items: [{name: p, value: 'data["p"]'}]}]`)
	r.send("tele/a", "{}")
	r.send("tele/a", `{"p": 1}`)
	require.Len(t, r.topic("tele/a").Failures, 1)
	assert.Equal(t, "absent", r.topic("tele/a").Failures[0].Cause)

	r.Stats()[0].Unblock("tele/a")
	r.send("tele/a", `{"p": 1}`)
	assert.Empty(t, r.topic("tele/a").Failures)
}

func TestTheTopicThatWasSilentLongestGivesWay(t *testing.T) {
	r := newRig(t, fmt.Sprintf(plugs, "{name: p}"))
	r.store.topics.limit = 10_000
	for i := range 100 {
		r.send("tele/busy", "1", fmt.Sprint("tele/", i), "1")
	}
	assert.EqualValues(t, 100, r.topic("tele/busy").Messages)
	assert.EqualValues(t, 1, r.topic("tele/99").Messages)
	assert.Zero(t, r.topic("tele/0").Messages)
}

func heapInUse() int {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryStaysNearTheLimits(t *testing.T) {
	const limit = 2 << 20
	for name, payload := range map[string]func(i int) string{
		"small":      func(int) string { return `{"a": 1, "b": 2, "c": 3}` },
		"large":      func(int) string { return `{"a": 1, "b": "` + strings.Repeat("x", 4000) + `"}` },
		"new names":  func(i int) string { return fmt.Sprintf(`{"a%d": 1, "b%[1]d": 2, "c%[1]d": 3}`, i) },
		"not parsed": func(int) string { return "{" },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `metrics: [{name: plugs, topics: ["tele/{device}"], error_handling: {block_topics: false}, items: [{flatten: data}]}]`)
			store := r.store
			store.topics.limit = limit
			store.devices.limit = limit
			before := heapInUse()
			for i := range 6000 {
				r.send(fmt.Sprint("tele/", i), payload(i))
			}
			assert.Less(t, heapInUse()-before, 2*limit*5/4)
			isFull, _ := store.Full()
			assert.True(t, isFull)
		})
	}
}

// BenchmarkMessage measures what the Store adds to a message of ten numbers.
func BenchmarkMessage(b *testing.B) {
	const payload = `{"Time":"2026-03-14T09:07:04","ENERGY":{"Total":12.345,"Yesterday":0.512,"Today":0.211,"Power":45,` +
		`"ApparentPower":52,"ReactivePower":26,"Factor":0.87,"Voltage":229,"Current":0.227},"ESP32":{"Temperature":37.4}}`
	for _, topics := range []int{1000, 100_000} {
		for _, mode := range []string{"off", "on"} {
			b.Run(fmt.Sprint(topics, "/", mode), func(b *testing.B) {
				r := newRig(b, fmt.Sprintf(plugs, "{flatten: data}"))
				engine := map[string]delivery.Engine{"off": r.Worker, "on": r.Engine}[mode]
				messages := make([]message.Message, topics)
				for i := range messages {
					messages[i] = message.Message{Topic: fmt.Sprint("tele/dev", i), Payload: payload}
				}
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					msg := &messages[i%topics]
					msg.Received = r.now.Add(time.Duration(i) * 10 * time.Microsecond)
					engine.Process(msg)
					if engine.Full() {
						engine.Flush()
					}
				}
			})
		}
	}
}
