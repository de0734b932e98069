package series

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// floodKeys sends new keys from one topic, and floodTopics one key from each of many. Both return how many were taken.
func (h *harness) floodKeys(it item, topic string, count int) (taken int) {
	for key := range count {
		if h.deliver(h.arrival(topic), it.of(1).keyed(fmt.Sprint(topic, key))) == nil {
			taken++
		}
	}
	return taken
}

func (h *harness) floodTopics(it item, prefix string, count int) (taken int) {
	for topic := range count {
		taken += h.floodKeys(it, fmt.Sprint(prefix, topic, "/"), 1)
	}
	return taken
}

func TestFloodSparesASmallOldSeries(t *testing.T) {
	for name, flood := range map[string]func(*harness, item, string, int) int{"keys": (*harness).floodKeys, "topics": (*harness).floodTopics} {
		for _, limit := range []int{20, 1000} {
			t.Run(fmt.Sprint(name, " ", limit), func(t *testing.T) {
				h := start(t, Settings{Limit: limit})
				events, others := h.item(counter, Options{}), h.item(counter, Options{ID: h.newRule()})
				h.put(events.of(1).keyed("old"))
				assert.Equal(t, limit-1, flood(h, events, "flood", 3*limit))
				h.output()

				// That the old series is also the one last heard of does not make it the newest.
				h.sendAt(time.Second, events.of(1).keyed("old"))
				assert.Equal(t, 5, h.floodTopics(others, "other", 5))
				assert.Equal(t, limit-6, flood(h, events, "flood", 3*limit), "the flood keeps the oldest of its series, and gets no more")
				h.output()
				assert.Equal(t, lines{"{old} 3 -1.000001ms..2s"}, h.sendAt(2*time.Second, events.of(1).keyed("old")))
				assert.EqualValues(t, limit, h.Len())
				assert.Equal(t, 5, h.evictions)
			})
		}
	}
}

func TestLargestTopicGivesUpItsNewestSeries(t *testing.T) {
	h := start(t, Settings{Limit: 300})
	level := h.item(Gauge, Options{Hold: time.Hour})
	h.floodKeys(level, "large", 200)
	h.floodKeys(level, "medium", 100)
	h.output()
	assert.Equal(t, lines{"{large199} ended 1s", "{new} 1 1s"}, h.sendAt(time.Second, level.of(1).keyed("new")))
}

func TestRuleOfSmallTopicsGivesUpItsNewestSeriesOnlyToAnotherRule(t *testing.T) {
	h := start(t, Settings{Limit: 300})
	level := h.item(Gauge, Options{Hold: time.Hour})
	h.floodKeys(level, "a hundredth", 3)
	h.floodTopics(level, "small", 297)
	h.output()

	h.now = time.Second
	require.ErrorIs(t, h.try(level.of(1).keyed("own")), ErrFull)
	other := h.item(Gauge, Options{Hold: time.Hour, ID: h.newRule()})
	assert.Equal(t, lines{"{small296/0} ended 1s", "{other} 1 1s"}, h.send(other.of(1).keyed("other")))
}

func TestTwoFloodsSettleAtEqualShares(t *testing.T) {
	h := start(t, Settings{Limit: 101})
	first, second := h.item(total, Options{}), h.item(total, Options{ID: h.newRule()})
	h.floodKeys(first, "first", 200)
	assert.Equal(t, 50, h.floodKeys(second, "second", 200))
	assert.Equal(t, 51, h.floodKeys(first, "first", 200))
	assert.Equal(t, 50, h.evictions, "neither takes back what the other took")
}

func TestEvictedCounterSendsItsLastSum(t *testing.T) {
	h := start(t, Settings{Limit: 2})
	events := h.item(counter, Options{})
	h.floodKeys(events, "flood", 2)
	assert.Contains(t, h.send(events.of(1).keyed("new")), "{flood1} 1 -1.000001ms..0s")
	assert.Equal(t, 1, h.evictions)
}

func TestRefusedReadingEvictsNothing(t *testing.T) {
	h := start(t, Settings{Limit: 2})
	rain := h.item(total, Options{WrapsAt: 128})
	h.floodKeys(rain, "flood", 2)
	require.ErrorIs(t, h.try(rain.of(500)), ErrOutOfRange)
	assert.Zero(t, h.evictions)
}

func TestForgottenSeriesLeaveNothingBehind(t *testing.T) {
	h := start(t, Settings{Limit: 200, Idle: time.Minute})
	level := h.item(total, Options{Hold: time.Minute})
	h.floodKeys(level, "flood", 300)
	h.floodTopics(level, "small", 100)
	h.tickAt(time.Hour)

	assert.Zero(t, h.Len())
	assert.Empty(t, h.names)
	assert.Empty(t, h.holds.bySource)
	assert.Empty(t, h.eviction.shares)
}

func TestIdleSeriesGiveWayFirst(t *testing.T) {
	h := start(t, Settings{Limit: 4})
	energy := h.item(total, Options{})
	h.send(h.item(total, Options{Hold: 24 * time.Hour}).of(1).keyed("held"), energy.of(1).keyed("second"), energy.of(1).keyed("first"))
	h.sendAt(time.Minute, energy.of(1).keyed("second"))
	h.sendAt(30*time.Minute, energy.of(1).keyed("busy"))
	require.ErrorIs(t, h.try(energy.of(1).keyed("early")), ErrFull)

	h.now = 62 * time.Minute
	h.put(energy.of(1).keyed("new"))
	h.output()
	assert.Equal(t, lines{"{second} 2 0s..1h2m0s"}, h.send(energy.of(2).keyed("second")), "the longest idle has gone")
	require.ErrorIs(t, h.try(energy.of(1).keyed("one more")), ErrFull)
	assert.Zero(t, h.evictions)
}
