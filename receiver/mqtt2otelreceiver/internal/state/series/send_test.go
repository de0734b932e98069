package series

import (
	"fmt"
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
	assert.Equal(t, lines{"3 30m0.001s", "apart 2 28m0s"}, h.send(level.of(2).stamped(28*time.Minute), level.of(3).stamped(29*time.Minute)))
}

func TestBacklogKeepsItsTimeAndARepeatFollows(t *testing.T) {
	h, level := startRepeating(t)
	assert.Equal(t, lines{"3 30m1s", "apart 2 10m0s", "apart 3 20m0s"}, h.send(level.of(2).stamped(10*time.Minute), level.of(3).stamped(20*time.Minute)))
}

func TestOvertakenReadingIsNotHeld(t *testing.T) {
	h, level := startRepeating(t)
	assert.Equal(t, lines{"apart 9 -1s"}, h.send(level.of(9).stamped(-time.Second)))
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
	h := start(t, Settings{})
	price := h.item(Gauge, Options{})
	for own, want := range map[time.Duration]string{
		0: "7 0s", 5 * time.Minute: "7 5m0s", 3 * time.Hour: "apart 7 3h0m0s", -3 * time.Hour: "apart 7 -3h0m0s",
	} {
		assert.Equal(t, lines{want, want}, append(h.send(price.of(7).stamped(own)), h.send(price.of(7).stamped(own))...))
	}
}

func TestEachMessageOfATopicGetsAMillisecond(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{})
	h.put(level.of(1).keyed("x"), level.of(1).keyed("y"))
	h.put(level.of(2).keyed("x"), level.of(2).keyed("y"))
	require.NoError(t, h.deliver(h.arrival("other"), level.of(3).keyed("z")))
	assert.Equal(t, lines{"{x} 1 0s", "{y} 1 0s", "{x} 2 1ms", "{y} 2 1ms", "{z} 3 0s"}, h.output())
}

func TestLastReadingOfABurstStands(t *testing.T) {
	for _, count := range []int{200, 10_000} {
		for _, typ := range []*Type{Gauge, total, counter} {
			for _, hold := range []time.Duration{0, time.Hour} {
				t.Run(fmt.Sprint(count, " ", typ.Name, " ", hold), func(t *testing.T) {
					h, prometheus := start(t, Settings{}), newBackend(t)
					it := h.item(typ, Options{Hold: hold})
					for i := 1; i <= count; i++ {
						r := it.of(float64(i))
						if typ == counter {
							r = it.of(1)
						}
						if h.put(r); i%700 == 0 {
							prometheus.take(h.samples())
						}
					}
					prometheus.take(h.samples())
					assert.Equal(t, strconv.Itoa(count), prometheus.newest[""].value)
					assert.Less(t, prometheus.newest[""].time, at(2100*time.Millisecond))
				})
			}
		}
	}
}

func TestResetSurvivesALongBurst(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	for i := range 3000 {
		h.put(energy.of(float64(i + 1)))
	}
	h.put(energy.of(1))
	h.put(energy.of(2))
	got := h.output()
	assert.Equal(t, lines{"3000 0s..2.001s", "2 2.001000001s..2.002s"}, got[len(got)-2:])
}

func TestRecentForgetsOnlyTheOldest(t *testing.T) {
	var table recent[int]
	for key := range 3 * maxRecent {
		table.put(uint64(key), key)
	}
	got, known := table.get(2*maxRecent - 1)
	assert.True(t, known)
	assert.Equal(t, 2*maxRecent-1, got)
	_, known = table.get(0)
	assert.False(t, known)
}

// Whatever the clocks do, only points that are sent apart can be refused, and a held gauge shows its newest reading.
func TestBackendTakesAnyHistory(t *testing.T) {
	steps := []time.Duration{0, 0, 300 * time.Microsecond, time.Millisecond, time.Second, 31 * time.Second, 6 * time.Minute}
	offsets := []time.Duration{0, -time.Second, -40 * time.Second, -20 * time.Minute, -3 * time.Hour, time.Second, 3 * time.Hour}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		h, prometheus := start(t, Settings{Limit: 4 + int(seed%2)*100, Idle: 10 * time.Minute}), newBackend(t)
		var items []item
		for _, typ := range []*Type{Gauge, total, counter, histogram, presence} {
			items = append(items, h.item(typ, Options{Share: h.newRule(), Hold: 10 * time.Minute, Timeout: time.Minute}))
		}
		items = append(items, h.item(total, Options{}), h.item(total, Options{WrapsAt: 128}))

		for range 300 {
			h.now += steps[random.IntN(len(steps))]
			index := random.IntN(len(items))
			r := items[index].of(float64(random.IntN(100)))
			switch random.IntN(8) {
			case 0:
				r = items[index].null()
			case 1, 2:
				h.Tick(at(h.now), random.IntN(5) > 0)
			case 3, 4, 5:
				if !r.Type.Live {
					r = r.stamped(h.now + offsets[random.IntN(len(offsets))])
				}
			}
			if err := h.deliver(h.arrival(strconv.Itoa(random.IntN(2))), r.keyed(strconv.Itoa(index))); err != nil {
				require.ErrorIs(t, err, ErrFull)
			}
			if random.IntN(3) == 0 {
				prometheus.take(h.samples())
			}
		}
		h.now += time.Second
		if h.try(items[0].of(1000).keyed("0").stamped(h.now)) == nil {
			prometheus.take(h.samples())
			require.Equal(t, "1000", prometheus.newest["{0}"].value, "seed %d", seed)
		}
	}
}
