package infer

import (
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
)

var (
	exponents   = lexicon.SetOf("exponents")
	multipliers = lexicon.SetOf("multipliers")
	divisors    = lexicon.SetOf("divisors")
	decimals    = lexicon.SetOf("decimals")
	scales      = lexicon.SetOf("scales")
)

// scaling is how a scale applies: as OTTL with a place for the scale, and as the factor that a scale stands for.
type scaling struct {
	format string
	factor func(scale float64) float64
}

var (
	byExponent   = &scaling{" * Pow(10, Number(%s))", func(scale float64) float64 { return math.Pow(10, scale) }}
	byDecimals   = &scaling{" / Pow(10, Number(%s))", func(scale float64) float64 { return math.Pow(10, -scale) }}
	byMultiplier = &scaling{" * Number(%s)", func(scale float64) float64 { return scale }}
	byDivisor    = &scaling{" / Number(%s)", func(scale float64) float64 { return 1 / scale }}
	// unclear is a scale that does not tell how it applies, such as a plain scale of 10 or 2. Its readings get no item.
	unclear = &scaling{byMultiplier.format, byMultiplier.factor}
)

// fits is false for a number of decimals beside a fraction, where it only says how to show the value.
func (s *scaling) fits(c *column) bool { return s != byDecimals || all(c.cells, cell.isWhole) }

// findScaleKey notes whether the column scales others, as power_scale, W_SF and sf_power do.
func (c *column) findScaleKey() {
	words := c.words
	if len(words) == 0 || !c.kinds.has(kindNumber) {
		return
	}
	if n := len(words); n > 1 && (words[n-1] == "factor" && scales[words[n-2]] || words[n-1] == "places") {
		words = words[:n-1]
	}
	front := words[:len(words)-1]
	last := words.Last()
	isPowerOfTen := func(one cell) bool {
		return one.number > 0 && math.Pow(10, math.Round(math.Log10(one.number))) == one.number
	}
	atEnd := c.scalingBy(last)
	atStart := c.scalingBy(words[0])
	switch {
	case atEnd != nil:
		c.scale = atEnd
		c.subject = front
	case last == "factor" && len(front) > 0 && front.Last() != "power" && all(c.cells, isPowerOfTen):
		c.scale = byMultiplier
		c.subject = front
	case atStart != nil && slices.ContainsFunc(c.cells, cell.isBelowOne) && atStart != unclear:
		c.scale = atStart
		c.subject = words[1:]
	}
}

// scalingBy tells from a word of the column's name, or else from its values, how it applies. It is nil for any other word.
func (c *column) scalingBy(word string) *scaling {
	const maxExponent = 12
	areExponents := all(c.cells, func(one cell) bool { return one.isWhole() && math.Abs(one.number) <= maxExponent })
	arePositive := all(c.cells, func(one cell) bool { return one.number > 0 })
	someIsBelowOne := slices.ContainsFunc(c.cells, cell.isBelowOne)
	isScale := exponents[word] || scales[word]
	switch {
	case multipliers[word] && arePositive:
		return byMultiplier
	case divisors[word] && arePositive:
		return byDivisor
	case decimals[word] && areExponents:
		return byDecimals
	case exponents[word] && areExponents, isScale && areExponents && someIsBelowOne:
		return byExponent
	case isScale && arePositive && someIsBelowOne:
		return byMultiplier
	case isScale, multipliers[word], divisors[word]:
		return unclear
	}
	return nil
}

// scalesAnyReading reports whether the column is a scale that names no reading, and changes what it is applied to.
// Abbreviations mean too many things for that: sf is also a radio's spreading factor, and exp an expiry.
func (c *column) scalesAnyReading() bool {
	if c.scale == nil || len(c.subject) > 0 || len(c.name()) <= len("exp") {
		return false
	}
	if c.scale == unclear {
		return c.history().changes > 0
	}
	return !all(c.cells, func(one cell) bool { return c.scale.factor(one.number) == 1 })
}
