package infer

import (
	"math"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
)

var (
	valueKeys     = lexicon.SetOf("values")
	besideV       = lexicon.SetOf("beside_v")
	kindKeys      = lexicon.List("kinds")
	unitKeys      = lexicon.SetOf("unit_keys")
	displays      = lexicon.SetOf("displays")
	qualityKeys   = lexicon.SetOf("quality_keys")
	goodQualities = lexicon.List("good_qualities")
	exponents     = lexicon.SetOf("exponents")
	multipliers   = lexicon.SetOf("multipliers")
	divisors      = lexicon.SetOf("divisors")
	scales        = lexicon.SetOf("scales")
)

// companions are the columns that say what a number means. Any may be nil.
type companions struct {
	// tag names the reading, as in {"name": "flow", "value": 3}.
	tag     *column
	unit    *column
	quality *column
	scales  []*column
}

func (c companions) columns() []*column {
	return slices.DeleteFunc(append([]*column{c.tag, c.unit, c.quality}, c.scales...), func(one *column) bool { return one == nil })
}

// isValue reports whether the key leaves the naming to what is around it. Beside an i or a p, a v is a voltage.
func (c *column) isValue() bool {
	if c.name() != "v" {
		return valueKeys[c.name()] || len(c.keys) == 0
	}
	return all(c.siblings(), func(other *column) bool { return besideV[other.name()] || other.isText() || other.isScale() })
}

func companionsOf(c *column) companions {
	var found companions
	if !c.kinds.has(kindNumeric|kindSwitch) || c.isScale() && len(c.words) > 1 {
		return found
	}
	isValue := c.isValue()
	siblings := c.siblings()
	if isValue {
		found.tag = tagAmong(siblings)
		found.quality = qualityAmong(siblings)
	}
	// A unit or a scale may also stand further out, once for a whole object or list.
	around := siblings
	for _, t := range slices.Backward(c.table.chain()) {
		for _, other := range t.columns {
			if len(other.keys) == 1 && other != c && !slices.Contains(siblings, other) {
				around = append(around, other)
			}
		}
	}
	units := c.closest(around, isValue, (*column).unitSubject)
	if len(units) == 0 && !isValue {
		units = c.loneUnit(siblings)
	}
	if len(units) > 0 && !c.kinds.has(kindQuantity) {
		found.unit = units[0]
	}
	found.scales = c.closest(around, isValue, (*column).scaleSubject)
	return found
}

// closest returns those candidates whose subject names the column most fully, as power_ac does beside power.
// An empty subject stands for a plain value.
func (c *column) closest(candidates []*column, isValue bool, subjectOf func(*column) (lexicon.Words, bool)) []*column {
	var found []*column
	longest := 0
	for _, other := range candidates {
		subject, isCandidate := subjectOf(other)
		isOwn := all(subject, func(word string) bool {
			isSame := func(own string) bool { return own == word || len(word) > 3 && strings.HasPrefix(own, word) }
			return slices.ContainsFunc(c.words, isSame)
		})
		isRepeat := slices.ContainsFunc(found, func(earlier *column) bool { return earlier.name() == other.name() })
		switch {
		case !isCandidate || !isOwn || isRepeat || len(subject) == 0 && !isValue || len(subject) < longest:
		case len(subject) > longest:
			found = []*column{other}
			longest = len(subject)
		default:
			found = append(found, other)
		}
	}
	return found
}

// loneUnit returns a plain unit key if this is the only reading beside it, as in {"depth": 3, "unit": "m"}.
func (c *column) loneUnit(siblings []*column) []*column {
	isReading := func(other *column) bool {
		return other.kinds.has(kindNumeric) && !other.looksLikeTime() && other.words.OfKey(nil, lexicon.Range{}) == ""
	}
	if !isReading(c) || slices.ContainsFunc(siblings, isReading) {
		return nil
	}
	return c.closest(siblings, true, (*column).unitSubject)
}

// unitSubject returns what a key such as TempUnit gives the unit of.
func (c *column) unitSubject() (subject lexicon.Words, isUnit bool) {
	if c.kinds.has(kindNumeric|kindSwitch) || !c.kinds.has(kindText) || c.words.Has(displays) {
		return nil, false
	}
	if strings.HasPrefix(c.words.String(), "unit_of_") {
		return nil, true
	}
	if !unitKeys[c.words.Last()] {
		return nil, false
	}
	return c.words[:len(c.words)-1], true
}

// scaleSubject returns what a key such as power_scale or W_SF scales.
func (c *column) scaleSubject() (subject lexicon.Words, isScale bool) {
	words := c.words
	if n := len(words); n > 1 && words[n-1] == "factor" && scales[words[n-2]] {
		words = words[:n-1]
	}
	last := words.Last()
	if !c.kinds.has(kindNumber) || !exponents[last] && !multipliers[last] && !divisors[last] && !scales[last] {
		return nil, false
	}
	return words[:len(words)-1], true
}

func (c *column) isScale() bool {
	_, isScale := c.scaleSubject()
	return isScale
}

// scaling is how a scale applies: as OTTL with a place for the scale, and as the factor that a scale stands for.
type scaling struct {
	format string
	factor func(scale float64) float64
}

var (
	byExponent   = scaling{" * Pow(10, Number(%s))", func(scale float64) float64 { return math.Pow(10, scale) }}
	byMultiplier = scaling{" * Number(%s)", func(scale float64) float64 { return scale }}
	byDivisor    = scaling{" / Number(%s)", func(scale float64) float64 { return 1 / scale }}
)

// scaling tells from a scale's name, or else from its values, how it applies. A plain scale of 10 or 2 does not tell.
func (c *column) scaling() (how scaling, isClear bool) {
	const maxExponent = 12
	isExponent := func(one cell) bool {
		return one.number == math.Trunc(one.number) && math.Abs(one.number) <= maxExponent
	}
	isBelowOne := func(one cell) bool { return one.kind.has(kindNumber) && one.number < 1 }
	last := c.words.Last()
	switch {
	case multipliers[last]:
		return byMultiplier, all(c.cells, func(one cell) bool { return one.number > 0 })
	case divisors[last]:
		return byDivisor, all(c.cells, func(one cell) bool { return one.number > 0 })
	case exponents[last] && all(c.cells, isExponent):
		return byExponent, true
	case all(c.cells, isExponent):
		return byExponent, slices.ContainsFunc(c.cells, isBelowOne)
	}
	return byMultiplier, slices.ContainsFunc(c.cells, isBelowOne) && all(c.cells, func(one cell) bool { return one.number > 0 })
}

// kindRank returns how surely a key holds the name of the value beside it. 0 is the surest, and -1 means not at all.
func kindRank(key lexicon.Words) int {
	if key.Has(passing) {
		return -1
	}
	return slices.Index(kindKeys, key.Last())
}

// tagAmong returns the column that names the value beside it. One whose texts name readings comes first, whatever its key.
func tagAmong(siblings []*column) *column {
	var best *column
	bestRank := math.MaxInt
	for _, c := range siblings {
		_, isUnit := c.unitSubject()
		if isUnit || c.kinds.has(kindNumeric|kindSwitch) || !c.kinds.has(kindText) || c.isTimeKey() || qualityKeys[c.name()] {
			continue
		}
		rank := kindRank(c.words)
		namesReading := func(one cell) bool {
			return len(one.text()) <= maxKeyLength && len(lexicon.Split(one.text()).Quantities()) > 0
		}
		isDeviceKey := sourceKeys[c.words.Last()] && (len(c.words) > 1 || c.table.parent == nil && c.name() != "name")
		switch {
		case slices.ContainsFunc(c.cells, namesReading) && rank >= 0 && !isDeviceKey:
			rank -= 2 * len(kindKeys)
		case all(c.cells, func(one cell) bool { return lexicon.Split(one.text()).IsOnlyReading() }):
			rank = -1
		case rank < 0 || isDeviceKey:
			continue
		}
		if rank < bestRank {
			best = c
			bestRank = rank
		}
	}
	return best
}

func qualityAmong(siblings []*column) *column {
	for _, c := range siblings {
		if qualityKeys[c.name()] && c.goodQuality() != "" {
			return c
		}
	}
	return nil
}

// goodQuality returns the value of a quality flag that most surely means good, as an expression writes it.
func (c *column) goodQuality() string {
	for _, good := range goodQualities {
		if i := slices.IndexFunc(c.cells, func(one cell) bool { return strings.EqualFold(one.text(), good) }); i >= 0 {
			return c.cells[i].literal()
		}
	}
	return ""
}
