package series

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startRepeating holds a 1 that was last repeated at 30m.
func startRepeating(t *testing.T) (*harness, item) {
	t.Helper()
	h := start(t, Settings{})
	level := h.item(Gauge, Options{Hold: time.Hour})
	h.send(level.of(1).stamped(0))
	require.Equal(t, lines{"1 30m0s"}, h.tickAt(30*time.Minute))
	h.now += time.Second
	return h, level
}

func TestCurrentReadingMovesPastARepeat(t *testing.T) {
	h, level := startRepeating(t)
	assert.Equal(t, lines{"2 30m0.001s"}, h.send(level.of(2).stamped(26*time.Minute)))
	assert.Equal(t, lines{"3 30m0.002s"}, h.send(level.of(3).stamped(27*time.Minute)))
	assert.Equal(t, lines{"3 31m0s"}, h.tickAt(31*time.Minute))
}

func TestOnlyTheNewestReadingOfAMessageMoves(t *testing.T) {
	h, level := startRepeating(t)
	assert.Equal(t, lines{"3 30m0.001s", "out of order 2 28m0s"},
		h.send(level.of(2).stamped(28*time.Minute), level.of(3).stamped(29*time.Minute)))
}

func TestBacklogKeepsItsTimeAndARepeatFollows(t *testing.T) {
	h, level := startRepeating(t)
	assert.Equal(t, lines{"3 30m1s", "out of order 2 10m0s", "out of order 3 20m0s"},
		h.send(level.of(2).stamped(10*time.Minute), level.of(3).stamped(20*time.Minute)))
}

func TestOvertakenReadingIsNotHeld(t *testing.T) {
	h, level := startRepeating(t)
	assert.Equal(t, lines{"out of order 9 -1s"}, h.send(level.of(9).stamped(-time.Second)))
	assert.Equal(t, lines{"1 31m0s"}, h.tickAt(31*time.Minute))
}

func TestNothingFollowsTheEndWithinAMessage(t *testing.T) {
	for _, typ := range []*Type{Gauge, total} {
		h := start(t, Settings{})
		level := h.item(typ, Options{Hold: time.Hour})
		h.send(level.of(1))
		h.tickAt(time.Minute)
		h.put(level.of(2).stamped(50*time.Second), level.null().stamped(55*time.Second))
		prometheus := newBackend(t)
		prometheus.take(h.samples())
		assert.Equal(t, "ended", prometheus.newest[""].value, typ.Name)
	}
}

func TestSeriesWithStateTakesTheArrivalForAReadingFromTheFuture(t *testing.T) {
	for _, ahead := range []time.Duration{5 * time.Minute, 3 * time.Hour} {
		h := start(t, Settings{})
		level, energy := h.item(Gauge, Options{Hold: time.Hour}), h.item(total, Options{})
		assert.Equal(t, lines{"{g} 1 0s", "{t} 1 0s..0s"}, h.send(level.of(1).keyed("g").stamped(ahead), energy.of(1).keyed("t").stamped(ahead)))
		assert.Equal(t, lines{"{g} 2 9s", "{t} 2 0s..9s"},
			h.sendAt(10*time.Second, level.of(2).keyed("g").stamped(9*time.Second), energy.of(2).keyed("t").stamped(9*time.Second)))
	}
}

func TestPlainGaugeKeepsTheDevicesTime(t *testing.T) {
	for own, want := range map[time.Duration]lines{
		0:               {"7 0s", "7 1ms"},
		5 * time.Minute: {"7 5m0s", "7 5m0.001s"},
		3 * time.Hour:   {"out of order 7 3h0m0s", "out of order 7 3h0m0.001s"},
		-3 * time.Hour:  {"out of order 7 -3h0m0s", "out of order 7 -2h59m59.999s"},
	} {
		h := start(t, Settings{})
		price := h.item(Gauge, Options{}).of(7).stamped(own)
		assert.Equal(t, want, append(h.send(price), h.send(price)...))
	}
}

func TestNewestTimeOfEachMessageIsSpread(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{})
	older := level.of(1).keyed("older").stamped(-time.Second)
	newer := level.of(2).keyed("newer").stamped(0)
	h.send(older, newer, level.of(3))
	assert.Equal(t, lines{"{older} 1 -1s", "{newer} 2 1ms", "3 1ms"}, h.send(older, newer, level.of(3)))
	assert.Equal(t, lines{"{older} 1 -1s"}, h.send(older), "the clock was set back")
	assert.Equal(t, lines{"{older} 1 -999ms"}, h.send(older))
}

func TestEachMessageOfATopicGetsAMillisecond(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{})
	h.put(level.of(1).keyed("x"), level.of(1).keyed("y"))
	h.put(level.of(2).keyed("x"), level.of(2).keyed("y"))
	require.NoError(t, h.deliver(h.arrival("other"), level.of(3).keyed("z")))
	assert.Equal(t, lines{"{x} 1 0s", "{y} 1 0s", "{x} 2 1ms", "{y} 2 1ms", "{z} 3 0s"}, h.output())
}

func TestEveryReadingOfABurstIsExported(t *testing.T) {
	const count = 33_000
	for name, c := range map[string]struct {
		typ     *Type
		options Options
		ownTime bool
	}{
		"plain":                {typ: Gauge},
		"plain, device's time": {typ: Gauge, ownTime: true},
		"held":                 {typ: Gauge, options: Options{Hold: time.Hour}},
		"total":                {typ: total, ownTime: true},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, Settings{})
			prometheus := newBackend(t)
			it := h.item(c.typ, c.options)
			times := map[instant]bool{}
			for i := 1; i <= count; i++ {
				r := it.of(float64(i))
				if c.ownTime {
					r = r.stamped(0)
				}
				h.put(r)
				if i%660 != 0 {
					continue
				}
				samples := h.samples()
				prometheus.take(samples)
				require.Equal(t, strconv.Itoa(i), prometheus.newest[""].value)
				for _, s := range samples {
					times[s.time] = true
				}
			}
			assert.Len(t, times, count)
			assert.Greater(t, prometheus.stored, 30_000)
			assert.Less(t, prometheus.newest[""].time, at(30*time.Second+20*time.Millisecond))
		})
	}
}

func TestEachSeriesOfATopicKeepsItsNewestValueInABurst(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{})
	for i := range 30_100 {
		h.put(level.of(float64(i)).keyed(strconv.Itoa(i % 2)))
	}
	prometheus := newBackend(t)
	prometheus.take(h.samples())
	assert.Equal(t, "30098", prometheus.newest["{0}"].value)
	assert.Equal(t, "30099", prometheus.newest["{1}"].value)
}

func TestResetSurvivesALongBurst(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	for i := range 31_000 {
		h.put(energy.of(float64(i + 1)))
	}
	h.put(energy.of(1))
	h.put(energy.of(2))
	got := h.output()
	assert.Equal(t, "2 30.002000001s..30.003s", got[len(got)-1])
}

func TestRecentForgetsOnlyTheOldest(t *testing.T) {
	var table recent[int]
	for key := range 3 * maxRecent {
		table.use(strconv.Itoa(key)).value = key
	}
	assert.Equal(t, 2*maxRecent-1, table.get(strconv.Itoa(2*maxRecent-1)).value)
	assert.Nil(t, table.get("0"))
}

// randomHistory makes random readings, ticks and clocks, for series of every type that keeps state.
type randomHistory struct {
	*harness
	random *rand.Rand
	kinds  []item
}

func startRandomHistory(t *testing.T, seed uint64) *randomHistory {
	t.Helper()
	h := &randomHistory{
		harness: start(t, Settings{Limit: 4 + int(seed%2)*100, Idle: 10 * time.Minute}),
		random:  rand.New(rand.NewPCG(seed, 0)),
	}
	for _, typ := range []*Type{Gauge, total, counter, histogram, presence} {
		h.kinds = append(h.kinds, h.item(typ, Options{ID: h.newRule(), Hold: 10 * time.Minute, Timeout: time.Minute}))
	}
	h.kinds = append(h.kinds, h.item(total, Options{}), h.item(total, Options{WrapsAt: 128}))
	return h
}

func (h *randomHistory) step() {
	steps := []time.Duration{0, 0, 300 * time.Microsecond, time.Millisecond, time.Second, 31 * time.Second, 6 * time.Minute}
	offsets := []time.Duration{0, -time.Second, -40 * time.Second, -20 * time.Minute, -3 * time.Hour, time.Second, 3 * time.Hour}
	h.now += steps[h.random.IntN(len(steps))]
	index := h.random.IntN(len(h.kinds))
	r := h.kinds[index].of(float64(h.random.IntN(100)))
	switch h.random.IntN(8) {
	case 0:
		r = h.kinds[index].null()
	case 1, 2:
		h.Tick(at(h.now), h.random.IntN(5) > 0)
	case 3, 4, 5:
		if !r.Type.Live {
			r = r.stamped(h.now + offsets[h.random.IntN(len(offsets))])
		}
	}
	if err := h.deliver(h.arrival(strconv.Itoa(h.random.IntN(2))), r.keyed(strconv.Itoa(index))); err != nil {
		require.ErrorIs(h.tb, err, ErrFull)
	}
}

// Whatever the clocks do, only points that are sent as out of order can be refused, and a held gauge shows its newest reading.
func TestBackendTakesAnyHistory(t *testing.T) {
	for seed := range uint64(100) {
		h := startRandomHistory(t, seed)
		prometheus := newBackend(t)
		for range 300 {
			h.step()
			if h.random.IntN(3) == 0 {
				prometheus.take(h.samples())
			}
		}
		h.now += time.Second
		if h.try(h.kinds[0].of(1000).keyed("0").stamped(h.now)) == nil {
			prometheus.take(h.samples())
			require.Equal(t, "1000", prometheus.newest["{0}"].value, "seed %d", seed)
		}
	}
}
