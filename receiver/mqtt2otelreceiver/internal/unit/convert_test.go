package unit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConvert(t *testing.T) {
	for _, c := range []struct {
		written, to string
		x, want     float64
	}{
		{"°F", "Cel", 212, 100},
		{"K", "Cel", 273.15, 0},
		{"mV", "V", 3100, 3.1},
		{"MW", "W", 2, 2e6},
		{"mW", "W", 2, 0.002},
		{"MJ", "kWh", 36, 10},
		{"kcal", "kWh", 860.42, 1},
		{"inHg", "hPa", 29.9213, 1013.25},
		{"psi", "hPa", 14.696, 1013.25},
	} {
		conversion, found := Convert(c.written, c.to)
		require.True(t, found, c.written)
		assert.InDelta(t, c.want, conversion.Apply(c.x), 0.01*min(c.want, 1), c.written)
	}
	same, found := Convert("℃", "Cel")
	assert.True(t, found)
	assert.Nil(t, same)
	_, found = Convert("%", "V")
	assert.False(t, found)
}

func TestEachConversionIsOfKnownUnits(t *testing.T) {
	for units, c := range loadConversions() {
		respelled := [2]string{UCUM(units[0]), UCUM(units[1])}
		assert.Equal(t, units, respelled)
		assert.Positive(t, c.Times*c.Per, units)
	}
}
