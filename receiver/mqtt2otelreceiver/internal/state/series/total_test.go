package series

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// dup marks a value in a table as one whose message has the DUP flag.
func dup(number float64) float64 { return -number }

func TestValuesOfATotal(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		apart   time.Duration
		given   []float64
		want    lines
	}{
		"sent twice":              {given: []float64{50000, 50001, 50002, 50001, 50003}, want: lines{"50000", "50001", "50002", "50002", "50003"}},
		"a reset":                 {given: []float64{0, 1, 2, 0, 1, 2, 3}, want: lines{"0", "1", "2", "0", "1", "2", "3"}},
		"half is a reset":         {given: []float64{1, 2, 1}, want: lines{"1", "2", "1"}},
		"never seen":              {given: []float64{100, 102, 101}, want: lines{"100", "102", "101"}},
		"among the last four":     {given: []float64{11, 12, 13, 14, 11}, want: lines{"11", "12", "13", "14", "14"}},
		"before the last four":    {given: []float64{11, 12, 13, 14, 15, 11}, want: lines{"11", "12", "13", "14", "15", "11"}},
		"over a minute ago":       {apart: 31 * time.Second, given: []float64{11, 12, 11}, want: lines{"11", "12", "11"}},
		"redelivered":             {given: []float64{5, 100, dup(1), 101}, want: lines{"5", "100", "100", "101"}},
		"redelivered, but new":    {given: []float64{5, dup(6)}, want: lines{"5", "6"}},
		"redelivered over reset":  {given: []float64{900, 901, 2, dup(901), dup(2), 3}, want: lines{"900", "901", "2", "2", "2", "3"}},
		"a dip":                   {options: Options{ResetTolerance: 1}, given: []float64{10, 9, 8.5}, want: lines{"10", "10", "8.5"}},
		"a wrap":                  {options: Options{WrapsAt: 128}, given: []float64{127, 2, 2, 0}, want: lines{"0", "3", "3", "129"}},
		"a wrap at a fraction":    {options: Options{WrapsAt: 2.5}, given: []float64{2, 0.25}, want: lines{"0", "0.75"}},
		"a repeat is no wrap":     {options: Options{WrapsAt: 128}, given: []float64{126, 127, 126, 2}, want: lines{"0", "1", "1", "4"}},
		"a dip is no wrap":        {options: Options{WrapsAt: 128, ResetTolerance: 2}, given: []float64{50, 48, 51}, want: lines{"0", "0", "1"}},
		"redelivered over a wrap": {options: Options{WrapsAt: 128}, given: []float64{127, 2, dup(127), dup(2), 3}, want: lines{"0", "3", "3", "3", "4"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t, Settings{})
			energy := h.item(total, c.options)
			var got lines
			for _, number := range c.given {
				h.now += max(c.apart, time.Second)
				arrival := h.arrival("a")
				arrival.Duplicate = number < 0
				require.NoError(t, h.deliver(arrival, energy.of(math.Abs(number))))
				for _, s := range h.samples() {
					got = append(got, s.value)
				}
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestResetStartsANewRun(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	assert.Equal(t, lines{"900 0s..0s"}, h.send(energy.of(900)))
	assert.Equal(t, lines{"2 1ns..10s"}, h.sendAt(10*time.Second, energy.of(2)))
	assert.Equal(t, lines{"3 1ns..20s"}, h.sendAt(20*time.Second, energy.of(3)))
}

func TestResetWithinOneSecondOfTheDevice(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	assert.Equal(t, lines{"900 0s..0s"}, h.sendAt(100*time.Millisecond, energy.of(900).stamped(0)))
	assert.Equal(t, lines{"2 1ns..1ms"}, h.sendAt(600*time.Millisecond, energy.of(2).stamped(0)))
}

func TestOvertakenTotalIsSentApartAndIsNoReset(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	h.send(energy.of(100).stamped(-30 * time.Second))
	h.send(energy.of(120).stamped(-10 * time.Second))
	assert.Equal(t, lines{"apart 3 -30s..-20s"}, h.send(energy.of(3).stamped(-20*time.Second)))
	assert.Equal(t, lines{"121 -30s..0s"}, h.send(energy.of(121).stamped(0)))
}

func TestOvertakenReadingAddsNothingToAWrappingTotal(t *testing.T) {
	h := start(t, Settings{})
	rain := h.item(total, Options{WrapsAt: 128})
	h.send(rain.of(50).stamped(-10 * time.Second))
	assert.Empty(t, h.send(rain.of(3).stamped(-20*time.Second)))
	assert.Equal(t, lines{"1 -10s..0s"}, h.send(rain.of(51).stamped(0)))
}

func TestTotalThatMayFall(t *testing.T) {
	h := start(t, Settings{})
	balance := h.item(total, Options{}).of(5)
	balance.Metric.Monotonic = false
	h.send(balance)
	balance.Value = value.NewDouble(-2)
	assert.Equal(t, lines{"-2 0s..1s"}, h.sendAt(time.Second, balance))
}

func TestLargeIntegersStayExact(t *testing.T) {
	const large = 1 << 62
	h := start(t, Settings{})
	plain, wrapping := h.item(total, Options{}), h.item(total, Options{WrapsAt: large})
	h.send(plain.with(value.NewInt(large+1)).keyed("plain"), wrapping.with(value.NewInt(large-1)).keyed("wrapping"))
	assert.Equal(t, lines{"{plain} int(4611686018427387904) 1ns..1s", "{wrapping} int(3) 0s..1s"},
		h.sendAt(time.Second, plain.with(value.NewInt(large)).keyed("plain"), wrapping.with(value.NewInt(2)).keyed("wrapping")))
}

func TestWrappingTotalRefusesWhatIsOutOfRange(t *testing.T) {
	h := start(t, Settings{})
	rain := h.item(total, Options{WrapsAt: 128})
	require.ErrorIs(t, h.try(rain.of(128)), ErrOutOfRange)
	assert.Zero(t, h.Len())

	below := rain.of(-1)
	require.ErrorIs(t, h.try(below), ErrNegative)
	below.Metric.Monotonic = false
	require.ErrorIs(t, h.try(below), ErrOutOfRange)
	assert.Empty(t, h.output())
}

func TestItemsThatShareATotalMustAgreeOnWrapping(t *testing.T) {
	for _, ranges := range [][2]float64{{0, 128}, {128, 0}, {128, 16}} {
		h := start(t, Settings{})
		h.put(h.item(total, Options{WrapsAt: ranges[0]}).of(100))
		assert.ErrorIs(t, h.try(h.item(total, Options{WrapsAt: ranges[1]}).of(1)), ErrConflict, ranges)
	}
}
