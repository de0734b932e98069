package series

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/telemetry"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// dup marks a value in a table as one whose message has the DUP flag.
func dup(number float64) float64 { return -number }

func TestValuesOfATotal(t *testing.T) {
	type numbers = []float64
	wraps := Options{WrapsAt: 128}
	for name, c := range map[string]struct {
		options     Options
		every       time.Duration
		given, want numbers
	}{
		"a stray zero":       {given: numbers{812.5, 0, 0, 812.6}, want: numbers{812.5, 812.5, 812.5, 812.6}},
		"a reset":            {given: numbers{812.5, 0, 0.1, 0.2}, want: numbers{812.5, 812.5, 0.1, 0.2}},
		"falling strays":     {given: numbers{100, 50, 20, 101}, want: numbers{100, 100, 100, 101}},
		"a stray, twice":     {given: numbers{100, 0, 100, 1, 101}, want: numbers{100, 100, 100, 100, 101}},
		"a dip":              {given: numbers{412.5, 410.1, 410.2, 412.9}, want: numbers{412.5, 412.5, 412.5, 412.9}},
		"a tenth is no dip":  {given: numbers{100, 89, 90}, want: numbers{100, 100, 90}},
		"a stray, then dips": {given: numbers{100, 0, 95, 5, 101}, want: numbers{100, 100, 100, 100, 101}},
		"a tolerance":        {options: Options{ResetTolerance: new(1.0)}, given: numbers{100, 98, 98.5}, want: numbers{100, 100, 98.5}},
		"within a tolerance": {options: Options{ResetTolerance: new(6.0)}, given: numbers{10, 4, 5}, want: numbers{10, 10, 10}},
		"a tolerance of 0":   {options: Options{ResetTolerance: new(0.0)}, given: numbers{100, 98, 99}, want: numbers{100, 100, 99}},

		"a correction": {
			every: 20 * time.Minute,
			given: numbers{100, 92, 93, 94, 95, 96, 0, 101, 1, 2}, want: numbers{100, 100, 100, 100, 101, 102, 102, 107, 107, 2},
		},
		"a dip that stands still": {every: time.Hour / 2, given: numbers{100, 92, 92, 92, 93, 101}, want: numbers{100, 100, 100, 100, 100, 101}},
		"a dip that falls again":  {every: time.Hour / 2, given: numbers{100, 95, 96, 92, 93}, want: numbers{100, 100, 100, 100, 100}},

		"a stray leap":      {given: numbers{92.2, 92.3, 92.4, 68258.2, 68258.2, 92.5}, want: numbers{92.2, 92.3, 92.4, 92.4, 92.4, 92.5}},
		"a true leap":       {given: numbers{1, 1, 1, 500, 501}, want: numbers{1, 1, 1, 1, 501}},
		"an early leap":     {given: numbers{1, 1, 500}, want: numbers{1, 1, 500}},
		"a leap from zero":  {given: numbers{0, 0, 0, 500}, want: numbers{0, 0, 0, 500}},
		"a fall and a leap": {given: numbers{1, 2, 3, 0, 900, 4}, want: numbers{1, 2, 3, 3, 3, 4}},

		"sent twice":             {given: numbers{11, 12, 13, 14, 11, 12, 15}, want: numbers{11, 12, 13, 14, 14, 14, 15}},
		"before the last four":   {given: numbers{11, 12, 13, 14, 15, 11, 11.5}, want: numbers{11, 12, 13, 14, 15, 15, 11.5}},
		"over a minute ago":      {every: 31 * time.Second, given: numbers{11, 12, 14, 11, 12}, want: numbers{11, 12, 14, 14, 12}},
		"half is no repeat":      {given: numbers{0, 1, 2, 0, 1, 2}, want: numbers{0, 1, 2, 2, 1, 2}},
		"redelivered":            {given: numbers{5, 100, dup(1), dup(2), 101}, want: numbers{5, 100, 100, 100, 101}},
		"redelivered, but new":   {given: numbers{5, dup(6)}, want: numbers{5, 6}},
		"redelivered over reset": {given: numbers{90, 91, 2, 3, dup(91), dup(2), 4}, want: numbers{90, 91, 91, 3, 3, 3, 4}},

		"a wrap":                  {options: wraps, given: numbers{127, 2, 2, 0}, want: numbers{0, 3, 3, 129}},
		"a wrap of nearly all":    {options: wraps, given: numbers{100, 99}, want: numbers{0, 127}},
		"a wrap at a fraction":    {options: Options{WrapsAt: 2.5}, given: numbers{2, 0.25}, want: numbers{0, 0.75}},
		"a repeat is no wrap":     {options: wraps, given: numbers{126, 127, 126, 2}, want: numbers{0, 1, 1, 4}},
		"a dip is no wrap":        {options: Options{WrapsAt: 128, ResetTolerance: new(2.0)}, given: numbers{50, 48, 51}, want: numbers{0, 0, 1}},
		"redelivered over a wrap": {options: wraps, given: numbers{127, 2, dup(127), dup(2), 3}, want: numbers{0, 3, 3, 3, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			// Saving and restoring after each reading shows that the record holds all that a total knows.
			for _, restarts := range []bool{false, true} {
				h := start(t, Settings{})
				energy := h.item(total, c.options)
				for i, number := range c.given {
					h.now += max(c.every, time.Second)
					arrival := h.arrival("a")
					arrival.Duplicate = number < 0
					require.NoError(t, h.deliver(arrival, energy.of(math.Abs(number))))
					require.Equal(t, fmt.Sprint(c.want[i]), h.samples()[0].value, "reading %d", i)
					require.Equal(t, telemetry.Double(c.want[i]), h.outcome.Value)
					if restarts {
						h.restart(h.records())
					}
				}
			}
		})
	}
}

// meter is a device with the faults that totals have in the field, as far as a receiver can tell them from the truth.
type meter struct {
	random *rand.Rand
	// count is what the meter shows when it works, and used what has really been consumed.
	count, used float64
	readings    []float64
}

func (m *meter) rise() {
	step := float64(1 + m.random.IntN(20))
	m.count += step
	m.used += step
	m.readings = append(m.readings, m.count)
}

func (m *meter) misbehave() {
	switch m.random.IntN(6) {
	case 0:
		// A dip, which rises for under an hour.
		first := m.count * (0.91 + 0.08*m.random.Float64())
		for i := range 1 + m.random.IntN(4) {
			m.readings = append(m.readings, first+float64(i)*m.count/1000)
		}
	case 1:
		low := math.Floor(m.count * 0.8 * m.random.Float64() * float64(m.random.IntN(2)))
		m.readings = append(m.readings, slices.Repeat([]float64{low}, 1+m.random.IntN(3))...)
	case 2:
		high := m.count * float64(101+m.random.IntN(1000))
		m.readings = append(m.readings, slices.Repeat([]float64{high}, 1+m.random.IntN(3))...)
	case 3:
		// The last messages are published again. From below half of the count, that would look just like a reset.
		m.rise()
		m.rise()
		if again := m.readings[len(m.readings)-3:]; again[0] > m.count/2 {
			m.readings = append(m.readings, again...)
		}
	case 4:
		// A reset can be seen only if the next readings stay well below the old count.
		if m.count > 100 {
			m.count = 0
			m.rise()
		}
	}
}

func TestRiseOfATotalIsTheTrueRise(t *testing.T) {
	for seed := range uint64(200) {
		m := &meter{random: rand.New(rand.NewPCG(seed, 0)), count: float64(seed * seed)}
		m.readings = []float64{m.count}
		m.rise()
		m.rise()
		for range 50 {
			m.misbehave()
			m.rise()
		}

		h := start(t, Settings{})
		energy := h.item(total, Options{})
		for _, number := range m.readings {
			h.now += 5 * time.Second
			h.put(energy.of(number))
		}
		// This is how Prometheus adds up a counter: after any fall, the new value is all rise.
		rise := 0.0
		last := m.readings[0]
		for _, s := range h.samples() {
			number, err := strconv.ParseFloat(s.value, 64)
			require.NoError(t, err)
			if number < last {
				last = 0
			}
			rise += number - last
			last = number
		}
		require.InDelta(t, m.used, rise, 1e-6, "seed %d: %v", seed, m.readings)
	}
}

func TestOutcomeSaysWhatATotalMadeOfAReading(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	var events []Event
	for _, number := range []float64{100, 101, 100, 99, 20_000, 0, 1} {
		h.put(energy.of(number))
		events = append(events, h.outcome.Event)
	}
	assert.Equal(t, []Event{0, 0, Repeated, Dipped, Leapt, Fell, Reset}, events)
}

func TestResetStartsANewRun(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	assert.Equal(t, lines{"900 0s..0s"}, h.send(energy.of(900)))
	assert.Equal(t, lines{"900 0s..10s"}, h.sendAt(10*time.Second, energy.of(2)))
	assert.Equal(t, lines{"3 10.000000001s..20s"}, h.sendAt(20*time.Second, energy.of(3)))
	assert.Equal(t, lines{"4 10.000000001s..30s"}, h.sendAt(30*time.Second, energy.of(4)))
}

func TestResetWithinOneSecondOfTheDevice(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	assert.Equal(t, lines{"900 0s..0s"}, h.sendAt(100*time.Millisecond, energy.of(900).stamped(0)))
	h.sendAt(300*time.Millisecond, energy.of(1).stamped(0))
	assert.Equal(t, lines{"2 1.000001ms..2ms"}, h.sendAt(600*time.Millisecond, energy.of(2).stamped(0)))
}

func TestOvertakenTotalIsSentSeparatelyAndIsNoReset(t *testing.T) {
	h := start(t, Settings{})
	energy := h.item(total, Options{})
	h.send(energy.of(100).stamped(-30 * time.Second))
	h.send(energy.of(120).stamped(-10 * time.Second))
	assert.Equal(t, lines{"out of order 105 -30s..-20s"}, h.send(energy.of(105).stamped(-20*time.Second)))
	assert.Equal(t, lines{"out of order 3 -1m0s..-1m0s"}, h.send(energy.of(3).stamped(-time.Minute)))
	assert.Empty(t, h.send(energy.of(0).stamped(-15*time.Second), energy.of(500).stamped(-12*time.Second)), "each would read as a reset")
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
	assert.Equal(t, lines{"{plain} int(4611686018427387905) 0s..1s", "{wrapping} int(3) 0s..1s"},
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
