package series

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func all(Held) bool { return true }

func TestHoldRepeatsInWholeStepsAndEnds(t *testing.T) {
	h := start(t, Settings{})
	h.send(h.item(Gauge, Options{Hold: 30 * time.Second, HoldInterval: 10 * time.Second}).of(5))
	assert.Empty(t, h.tickAt(9*time.Second))
	assert.Equal(t, lines{"5 11s"}, h.tickAt(11*time.Second))
	assert.Equal(t, lines{"5 20s"}, h.tickAt(20*time.Second))
	assert.Equal(t, lines{"ended 30s"}, h.tickAt(30*time.Second), "no repeat shares its time with the end")
	assert.Empty(t, h.tickAt(time.Minute))
	assert.Zero(t, h.Len())
}

func TestEndAndNewStartFollowARepeatOfTheSameMillisecond(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{Hold: time.Hour})
	h.send(level.of(5))
	assert.Equal(t, lines{"5 30s"}, h.tickAt(30*time.Second))
	assert.Equal(t, lines{"ended 30.001s"}, h.send(level.null()))
	assert.Equal(t, lines{"6 30.002s"}, h.send(level.of(6)))
}

func TestManyHoldsRepeatAndEndInBoundedParts(t *testing.T) {
	const count = 2*maxTickPoints + 1
	h := start(t, Settings{Limit: count})
	gauge := h.item(Gauge, Options{Hold: 15 * time.Second, HoldInterval: 10 * time.Second})
	for i := range count {
		h.send(gauge.of(1).keyed(strconv.Itoa(i)))
	}
	for _, now := range []time.Duration{10 * time.Second, 15 * time.Second} {
		parts := []int{len(h.tickAt(now))}
		for h.HasMoreDue() {
			parts = append(parts, len(h.tickAt(now)))
		}
		assert.Equal(t, []int{maxTickPoints, maxTickPoints, 1}, parts)
	}
	assert.Zero(t, h.Len())
}

func TestNoRepeatsWhileDisconnected(t *testing.T) {
	h := start(t, Settings{})
	h.send(h.item(Gauge, Options{Hold: time.Hour}).of(5))
	assert.Empty(t, h.tickOfflineAt(time.Minute))
	assert.Equal(t, lines{"5 2m0s"}, h.tickAt(2*time.Minute))
	assert.Equal(t, lines{"ended 1h0m0s"}, h.tickOfflineAt(time.Hour))
}

func TestEndHoldsKeepsToItsSourceAndItsChoice(t *testing.T) {
	h := start(t, Settings{})
	one, two := h.item(Gauge, Options{Hold: time.Hour}), h.item(Gauge, Options{Hold: time.Hour})
	h.put(one.of(1).keyed("a1"), two.of(1).keyed("a2"), one.of(1).keyed("a3"))
	require.NoError(t, h.deliver(h.arrival("b"), one.of(1).keyed("b1")))
	h.output()

	h.now = time.Second
	h.Begin(h.arrival("a"))
	h.EndHolds(func(held Held) bool { return held.Options == one.options })
	assert.Equal(t, lines{"{a1} ended 1s", "{a3} ended 1s"}, h.output())
	h.EndHolds(all)
	assert.Equal(t, lines{"{a2} ended 1s"}, h.output())
}

func TestHoldBelongsToTheSourceOfItsLatestValue(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{Hold: time.Hour})
	h.put(level.of(1))
	require.NoError(t, h.deliver(h.arrival("b"), level.of(2)))
	h.output()

	h.Begin(h.arrival("a"))
	h.EndHolds(all)
	assert.Equal(t, lines{"2 30s"}, h.tickAt(30*time.Second))
	h.Begin(h.arrival("b"))
	h.EndHolds(all)
	assert.Equal(t, lines{"ended 30.001s"}, h.output())
}

func TestAgelessHoldLastsUntilItLapses(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{Hold: time.Minute})
	arrival := h.arrival("a")
	arrival.Ageless = true
	require.NoError(t, h.deliver(arrival, level.of(1).keyed("gone"), level.of(1).keyed("back")))
	h.output()
	assert.Equal(t, lines{"{gone} 1 1h0m0s", "{back} 1 1h0m0s"}, h.tickAt(time.Hour))

	h.Begin(h.arrival("a"))
	h.LapseHolds()
	h.send(level.of(2).keyed("back"))
	assert.Equal(t, lines{"{gone} ended 1h0m30s", "{back} 2 1h0m30s"}, h.tickAt(time.Hour+30*time.Second))
}

func TestDeferredValueWaitsForTheNextRepeat(t *testing.T) {
	h := start(t, Settings{})
	online := h.item(Gauge, Options{Hold: time.Hour})
	h.send(online.of(1))
	offline := online.of(0)
	offline.Deferred = true
	assert.Empty(t, h.sendAt(10*time.Second, offline))
	assert.Equal(t, lines{"0 30s"}, h.tickAt(30*time.Second))
}

func TestBackfillNeitherSetsNorEndsAHold(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{Hold: time.Hour})
	past, none := level.of(9).stamped(-time.Minute), level.null()
	past.Backfill, none.Backfill = true, true
	assert.Equal(t, lines{"out of order 9 -1m0s"}, h.send(past))
	assert.Zero(t, h.Len())

	h.send(level.of(1))
	assert.Equal(t, lines{"out of order 9 -1m0s"}, h.send(past, none))
	assert.Equal(t, lines{"1 30s"}, h.tickAt(30*time.Second))
}

func TestEndedHoldsAreGoneBeforeTheNextTick(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{Hold: time.Hour})
	churn := func() {
		for range 20_000 {
			h.now += 2 * time.Millisecond
			h.put(level.of(1), level.null())
			h.out.Take(nil)
		}
	}
	churn()
	assert.Less(t, growth(h, churn), 100_000.0)
}
