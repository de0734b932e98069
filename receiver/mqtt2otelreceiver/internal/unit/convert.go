package unit

import (
	_ "embed"
	"strconv"
	"sync"
)

//go:embed conversions.txt
var conversionsFile string

// Conversion turns x into (x + Offset) * Times / Per. Dividing gives the nearest number for 3100 mV, which a factor of 0.001 would not.
type Conversion struct {
	Offset, Times, Per float64
}

// Apply converts a number.
func (c *Conversion) Apply(x float64) float64 { return (x + c.Offset) * c.Times / c.Per }

// loadConversions keys them by the UCUM codes of the two units.
var loadConversions = sync.OnceValue(func() map[[2]string]*Conversion {
	conversions := map[[2]string]*Conversion{}
	for _, row := range rows(conversionsFile) {
		var numbers [3]float64
		for i := range numbers {
			numbers[i], _ = strconv.ParseFloat(row[2+i], 64) // A test checks the file.
		}
		conversions[[2]string{row[0], row[1]}] = &Conversion{Offset: numbers[0], Times: numbers[1], Per: numbers[2]}
	}
	return conversions
})

// Convert returns the way from a unit that a device wrote to one with a UCUM code. It is nil if the two are the same.
// The caller must not change it.
func Convert(written, to string) (c *Conversion, found bool) {
	from := UCUM(written)
	c, found = loadConversions()[[2]string{from, to}]
	return c, found || from == to && from != ""
}
