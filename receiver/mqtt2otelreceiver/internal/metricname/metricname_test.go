package metricname

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/prometheus/otlptranslator"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func named(names ...string) (metrics []Metric) {
	for _, name := range names {
		metrics = append(metrics, Metric{Name: name})
	}
	return metrics
}

func TestAmbiguous(t *testing.T) {
	for name, c := range map[string]struct {
		metrics []Metric
		want    []string
	}{
		"ordinary names":        {named("Tank Level", "Tank Level", "tank level", "TankLevel", "Tank:Level", "Temp °C"), nil},
		"letters outside ASCII": {named("炉1/温度", "Température", "Tank①", "1"), []string{"炉1/温度", "Température", "Tank①"}},
		"only punctuation":      {named("%", "_"), []string{"%", "_"}},
		"other punctuation": {
			named("Tank-Level", "x", "Tank Level", "_Tank__Level"),
			[]string{"Tank-Level", "Tank Level", "_Tank__Level"},
		},
		"with units that differ": {[]Metric{{Name: "a.b", Unit: "m"}, {Name: "a/b", Unit: "%"}}, []string{"a.b", "a/b"}},
		"a unit in the name":     {[]Metric{{Name: "power", Unit: "W"}, {Name: "power_watts"}}, []string{"power", "power_watts"}},
		"total in the name": {
			[]Metric{{Name: "rx", IsCounter: true}, {Name: "total.rx", IsCounter: true}},
			[]string{"rx", "total.rx"},
		},
		"total in a gauge": {named("rx", "rx.total"), nil},
	} {
		assert.ElementsMatch(t, c.want, slices.Collect(maps.Keys(Ambiguous(c.metrics))), name)
	}
}

func TestExported(t *testing.T) {
	for written, want := range map[string]string{"炉1/温度": "炉1/温度", "a b": "a b", "温度": "metric.温度", "_": "metric._"} {
		assert.Equal(t, want, Exported(written))
	}
}

func TestNoNameIsRefusedAndNoTwoBecomeOneSeries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "1", "_", "-", " ", ":", "温", "é", "°", "total", "_watts"}
	var screen Screen
	for range 3000 {
		var metrics []Metric
		isSuspect := false
		for range 1 + random.IntN(4) {
			m := Metric{Unit: []string{"", "W"}[random.IntN(2)], IsCounter: random.IntN(2) == 0}
			for range 1 + random.IntN(3) {
				m.Name += pieces[random.IntN(len(pieces))]
			}
			metrics = append(metrics, m)
			isSuspect = screen.Suspect(m) || isSuspect
		}
		ambiguous := Ambiguous(metrics)
		require.True(t, isSuspect || ambiguous == nil, "the screen let %v pass", metrics)

		written := map[string]string{}
		for _, m := range metrics {
			metric := otlptranslator.Metric{Name: Exported(m.Name), Unit: m.Unit, Type: otlptranslator.MetricTypeGauge}
			if m.IsCounter {
				metric.Type = otlptranslator.MetricTypeMonotonicCounter
			}
			series, err := translator.Build(metric)
			require.NoError(t, err)
			if ambiguous[m.Name] {
				series += "{" + m.Name + "}"
			}
			require.Contains(t, []string{"", m.Name}, written[series], "%v share %s", metrics, series)
			written[series] = m.Name
		}
	}
}

func TestAFullScreenMissesNoPair(t *testing.T) {
	var screen Screen
	for i := range maxScreened - 1 {
		require.False(t, screen.Suspect(Metric{Name: "m" + strconv.Itoa(i)}))
	}
	var first, second Memo
	assert.False(t, screen.Recall(&first, Metric{Name: "a-b"}))
	assert.True(t, screen.Recall(&second, Metric{Name: "a b"}))
	assert.Empty(t, screen.suspects)

	assert.False(t, screen.Recall(&second, Metric{Name: "a b"}))
	assert.True(t, screen.Recall(&first, Metric{Name: "a-b"}), "a memo from before the reset does not count")
}

func BenchmarkScreenOfAnOrdinaryName(b *testing.B) {
	var screen Screen
	for b.Loop() {
		screen.Suspect(Metric{Name: "ENERGY.ApparentPower", Unit: "VA"})
	}
}
