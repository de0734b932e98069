package series

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func TestCounterGivesOnePointForEachBatch(t *testing.T) {
	for delta, want := range map[bool]lines{
		false: {"0 -1.000001ms..-1ms", "3 -1.000001ms..0s", "4 -1.000001ms..1s"},
		true:  {"3 -1ns..0s", "1 0s..1s"},
	} {
		h := start(t, Settings{Delta: delta})
		events := h.item(counter, Options{})
		h.put(events.of(1))
		h.put(events.of(2))
		assert.Equal(t, 1, h.Pending())
		assert.Equal(t, want, append(h.output(), h.sendAt(time.Second, events.of(1))...))
	}
}

func TestHistogramCountsUpToAndWithEachBound(t *testing.T) {
	for delta, want := range map[bool]lines{
		false: {"sum=0[0 0 0] -1.000001ms..-1ms", "sum=24[2 1 1] -1.000001ms..0s", "sum=-6[3 1 1] -1.000001ms..1s"},
		true:  {"sum=24[2 1 1] -1ns..0s", "sum=-30[1 0 0] 0s..1s"},
	} {
		h := start(t, Settings{Delta: delta})
		sizes := h.item(histogram, Options{})
		first := h.send(sizes.of(0.5), sizes.of(1), sizes.of(10), sizes.of(12.5))
		assert.Equal(t, want, append(first, h.sendAt(time.Second, sizes.of(-30))...))
	}
}

func TestSumsOpenWithZero(t *testing.T) {
	for typ, want := range map[*Type]lines{
		counter:   {"0 -1.000001ms..-1ms", "7 -1.000001ms..0s"},
		histogram: {"sum=0[0 0 0] -1.000001ms..-1ms", "sum=7[0 1 0] -1.000001ms..0s"},
		total:     {"7 0s..0s"},
	} {
		for _, hold := range []time.Duration{0, time.Hour} {
			h := start(t, Settings{})
			assert.Equal(t, want, h.send(h.item(typ, Options{Hold: hold}).of(7)), typ.Name)
		}
	}
}

func TestHeldCounterGoesOnAfterItsEnd(t *testing.T) {
	h := start(t, Settings{})
	alarms := h.item(counter, Options{Hold: time.Minute})
	h.send(alarms.of(1))
	assert.Equal(t, lines{"1 -1.000001ms..30s"}, h.tickAt(30*time.Second))
	assert.Equal(t, lines{"ended -1.000001ms..1m0s"}, h.tickAt(time.Minute))
	assert.Equal(t, lines{"1 -1.000001ms..59m59.999s", "2 -1.000001ms..1h0m0s"}, h.sendAt(time.Hour, alarms.of(1)),
		"the old sum comes first, so that the new event shows as a rise")
}

func TestTypesThatAreAboutNowTakeBackfillAsItComes(t *testing.T) {
	h := start(t, Settings{})
	past := h.item(histogram, Options{}).of(7)
	past.Backfill = true
	assert.Contains(t, h.send(past), "sum=7[0 1 0] -1.000001ms..0s")
}

func TestState(t *testing.T) {
	for _, hold := range []time.Duration{0, time.Hour} {
		h := start(t, Settings{})
		mode := h.item(states, Options{States: []string{"idle", "Heat", "3"}, Hold: hold})
		assert.Equal(t, lines{"{idle} 0 0s", "{Heat} 1 0s", "{3} 0 0s"}, h.send(mode.with(value.NewText(" HEAT "))))
		assert.Equal(t, lines{"{idle} 0 1s", "{Heat} 0 1s", "{3} 1 1s"}, h.sendAt(time.Second, mode.of(3)))

		h.now = 2 * time.Second
		require.ErrorIs(t, h.try(mode.with(value.NewText("defrost"))), ErrUnknownState)
		assert.Equal(t, lines{"{idle} 0 2s", "{Heat} 0 2s", "{3} 0 2s"}, h.output())
	}
}

func TestNullEndsAllHeldStates(t *testing.T) {
	h := start(t, Settings{})
	mode := h.item(states, Options{States: []string{"off", "on"}, Hold: time.Hour})
	h.send(mode.with(value.NewText("on")).keyed("k"))
	assert.Equal(t, lines{"{k}{off} ended 1s", "{k}{on} ended 1s"}, h.sendAt(time.Second, mode.null().keyed("k")))
	assert.Zero(t, h.Len())
}

func TestInfoIsAlwaysOne(t *testing.T) {
	h := start(t, Settings{})
	firmware := h.item(info, Options{}).of(42).keyed("v1")
	assert.Equal(t, lines{"{v1} 1 0s"}, h.send(firmware))
	firmware.AsInt = true
	assert.Equal(t, lines{"{v1} int(1) 1s"}, h.sendAt(time.Second, firmware))
	assert.Zero(t, h.Len())
}

func TestPresence(t *testing.T) {
	h := start(t, Settings{})
	alive := h.item(presence, Options{Timeout: 45 * time.Second}).of(1)
	assert.Equal(t, lines{"1 0s"}, h.send(alive))
	assert.Equal(t, lines{"1 30s"}, h.tickAt(30*time.Second))
	assert.Empty(t, h.tickAt(44*time.Second))
	assert.Equal(t, lines{"0 45s"}, h.tickAt(45*time.Second), "it does not wait for the next repeat")
	assert.Equal(t, lines{"0 1m15s"}, h.tickAt(75*time.Second))
	assert.Equal(t, lines{"1 1h0m0s"}, h.sendAt(time.Hour, alive))
	assert.Equal(t, lines{"0 24h0m0s"}, h.tickAt(24*time.Hour))
	assert.Equal(t, lines{"ended 25h0m0s"}, h.tickAt(25*time.Hour))
}

func TestTimeoutStandsStillWhileDisconnected(t *testing.T) {
	h := start(t, Settings{})
	h.send(h.item(presence, Options{Timeout: time.Minute}).of(1))
	h.tickAt(20 * time.Second)
	assert.Empty(t, h.tickOfflineAt(time.Hour+20*time.Second))
	assert.Equal(t, lines{"1 1h0m59s"}, h.tickAt(time.Hour+59*time.Second))
	assert.Equal(t, lines{"0 1h1m0s"}, h.tickAt(time.Hour+time.Minute))
}

func TestExcusedSilenceDelaysTheTimeout(t *testing.T) {
	h := start(t, Settings{})
	alive := h.item(presence, Options{Timeout: 4 * time.Second}).of(1)
	h.send(alive.keyed("before"))
	h.ExcuseSilence(at(time.Second), at(9*time.Second))
	h.sendAt(2*time.Second, alive.keyed("waited"))
	assert.Empty(t, h.tickAt(11*time.Second))
	assert.Equal(t, lines{"{before} 0 12s"}, h.tickAt(12*time.Second))
	assert.Equal(t, lines{"{waited} 0 13s"}, h.tickAt(13*time.Second))
}

func TestRefusedReadingChangesNothing(t *testing.T) {
	h := start(t, Settings{})
	sizes, events := h.item(histogram, Options{}), h.item(counter, Options{})
	h.send(sizes.of(1e308))

	otherUnit, otherBuckets := sizes.of(1), sizes.of(1)
	otherUnit.Metric.Unit, otherBuckets.Buckets = "s", &[]float64{5}
	for _, c := range []struct {
		reading reading
		want    error
	}{
		{events.of(1), ErrConflict},
		{h.item(Gauge, Options{}).of(1), ErrConflict},
		{otherUnit, ErrConflict},
		{otherBuckets, ErrConflict},
		{sizes.of(1e308), ErrOverflow},
		{events.of(-1).keyed("other"), ErrNegative},
		{events.of(1).keyed(strings.Repeat("x", maxKeySize)), ErrKeySize},
	} {
		require.ErrorIs(t, h.try(c.reading), c.want)
	}
	assert.EqualValues(t, 1, h.Len())
	assert.Equal(t, lines{"sum=1e+308[1 0 1] -1.000001ms..1s"}, h.sendAt(time.Second, sizes.of(1)))
}

func TestSeriesThatFollowsItsUnitEndsAndStartsAnew(t *testing.T) {
	h := start(t, Settings{})
	pressure := h.item(Gauge, Options{Hold: time.Hour, FollowsUnit: true}).of(1)
	pressure.Metric.Unit = "bar"
	h.send(pressure)
	pressure.Metric.Unit = "kPa"
	assert.Equal(t, lines{"bar ended 1s", "kPa 1 1s"}, h.sendAt(time.Second, pressure))
	assert.Equal(t, lines{"kPa 1 31s"}, h.tickAt(31*time.Second))
}

func TestIdleSeriesIsForgottenUnlessHeld(t *testing.T) {
	h := start(t, Settings{Idle: time.Minute})
	events := h.item(counter, Options{})
	h.send(events.of(1), h.item(Gauge, Options{Hold: time.Hour}).of(1).keyed("held"))
	h.tickAt(59 * time.Second)
	assert.EqualValues(t, 2, h.Len())
	h.tickAt(70 * time.Second)
	assert.EqualValues(t, 1, h.Len())
	assert.Equal(t, lines{"0 1m9.998999999s..1m9.999s", "1 1m9.998999999s..1m10s"}, h.send(events.of(1)))
}
