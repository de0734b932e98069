package series

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// edited returns an item of the same ID, as a changed config would have it.
func (it item) edited(edit func(*Options)) item {
	options := *it.options
	edit(&options)
	return item{it.typ, &options}
}

// eachChange runs a test with a program that changes while the store lives on, and with one that changes at a restart.
func eachChange(t *testing.T, test func(t *testing.T, h *harness, change func(...item))) {
	t.Helper()
	for name, restarts := range map[string]bool{"live": false, "restored": true} {
		t.Run(name, func(t *testing.T) {
			h := start(t, Settings{})
			test(t, h, func(items ...item) {
				h.now += time.Second
				h.items = nil
				for _, it := range items {
					h.items = append(h.items, it.options)
				}
				if restarts {
					h.restart(h.records())
				} else {
					h.Bind(h.items, at(h.now))
				}
			})
		})
	}
}

func TestItemThatIsGoneOrReshapedStartsAnew(t *testing.T) {
	eachChange(t, func(t *testing.T, h *harness, change func(...item)) {
		t.Helper()
		gone := h.item(Gauge, Options{Hold: time.Hour})
		reshaped := h.item(total, Options{Hold: time.Hour, Shape: "Wh"})
		events := h.item(counter, Options{})
		h.send(gone.of(1).keyed("gone"), reshaped.of(5000).keyed("energy"), events.of(1).keyed("events"))

		reshaped = reshaped.edited(func(o *Options) { o.Shape = "kWh" })
		events = events.edited(func(*Options) {})
		change(reshaped, events)
		assert.Equal(t, lines{"{gone} ended 1s", "{energy} ended 0s..1s"}, h.output())
		assert.Equal(t, lines{"{energy} 5 2s..2s", "{events} 2 -1.000001ms..2s"},
			h.sendAt(2*time.Second, reshaped.of(5).keyed("energy"), events.of(1).keyed("events")))
	})
}

func TestHoldFollowsItsNewTimes(t *testing.T) {
	eachChange(t, func(t *testing.T, h *harness, change func(...item)) {
		t.Helper()
		dropped := h.item(Gauge, Options{Hold: time.Hour})
		shortened := h.item(Gauge, Options{Hold: time.Hour})
		h.send(dropped.of(1).keyed("dropped"), shortened.of(1).keyed("shortened"))
		change(dropped.edited(func(o *Options) { o.Hold = 0 }), shortened.edited(func(o *Options) { o.Hold = time.Minute }))
		assert.Equal(t, lines{"{dropped} ended 1s"}, h.output())
		assert.Equal(t, lines{"{shortened} ended 1m1s"}, h.tickAt(61*time.Second))
	})
}

func TestSeriesFromBeforeNewAttributesEndsWhenItsTopicGivesAnother(t *testing.T) {
	eachChange(t, func(t *testing.T, h *harness, change func(...item)) {
		t.Helper()
		level := h.item(Gauge, Options{Hold: time.Hour})
		otherLeaf := level.of(1).keyed("other leaf")
		otherLeaf.Leaf = "other"
		h.put(level.of(1).keyed("north"), level.of(1).keyed("kept"), otherLeaf)
		require.NoError(t, h.deliver(h.arrival("b"), level.of(1).keyed("other topic")))
		h.output()

		level = level.edited(func(o *Options) { o.Naming = "new sites" })
		change(level)
		change(level)
		assert.Empty(t, h.output())
		assert.Equal(t, lines{"{south} 2 2s", "{kept} 2 2s", "{north} ended 2s"}, h.send(level.of(2).keyed("south"), level.of(2).keyed("kept")))
		assert.Equal(t, lines{"{east} 3 3s"}, h.sendAt(3*time.Second, level.of(3).keyed("east")), "one topic may feed many series in turn")
		assert.EqualValues(t, 5, h.Len())
	})
}

func TestChangedTableOutdatesTheSeriesThatReadIt(t *testing.T) {
	h := start(t, Settings{})
	level := h.item(Gauge, Options{Hold: time.Hour})
	h.send(level.of(1).keyed("north"))
	h.Begin(h.arrival("a"))
	h.Outdate(level.options, at(time.Second))
	assert.Equal(t, lines{"{south} 2 1s", "{north} ended 1s"}, h.sendAt(time.Second, level.of(2).keyed("south")))
	assert.Zero(t, h.binding.outdated)
}

func TestForgottenCountsOpenWithZeroAgain(t *testing.T) {
	eachChange(t, func(t *testing.T, h *harness, change func(...item)) {
		t.Helper()
		events := h.item(counter, Options{})
		rain := h.item(total, Options{WrapsAt: 128})
		h.send(events.of(5), rain.of(127).keyed("rain"))
		change(events, rain)
		h.ForgetCounts()
		assert.ElementsMatch(t, lines{"0 998.999999ms..999ms", "1 998.999999ms..1s", "{rain} 3 0s..1s"},
			h.send(events.of(1), rain.of(2).keyed("rain")))
	})
}

func TestLowerLimitEvictsTheNewestSeries(t *testing.T) {
	h := start(t, Settings{})
	h.floodKeys(h.item(Gauge, Options{Hold: time.Hour}), "a", 4)
	h.output()
	h.settings.Limit = 2
	h.now = time.Second
	h.restart(h.records())
	assert.Equal(t, lines{"{a3} ended 1s", "{a2} ended 1s"}, h.output())
}
