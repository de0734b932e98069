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
)

// companions are the columns that say what a number means. Any may be nil.
type companions struct {
	// tag names the reading, as in {"name": "flow", "value": 3}.
	tag     *column
	unit    *column
	quality *column
	scales  []*column
	// sharesScale is true if a scale beside it may as well be that of another reading.
	sharesScale bool
}

func (c companions) columns() []*column {
	return slices.DeleteFunc(append([]*column{c.tag, c.unit, c.quality}, c.scales...), func(one *column) bool { return one == nil })
}

// isValue reports whether the key leaves the naming to what is around it. Beside an i or a p, a v is a voltage.
func (c *column) isValue() bool {
	if c.name() != "v" {
		return valueKeys[c.name()] || len(c.keys) == 0
	}
	return all(c.siblings(), func(other *column) bool { return besideV[other.name()] || other.isText() || other.scale != nil })
}

func companionsOf(c *column) companions {
	var found companions
	if !c.kinds.has(kindNumeric|kindSwitch) || c.scale != nil && len(c.words) > 1 {
		return found
	}
	isValue := c.isValue()
	if isValue {
		found.tag = tagAmong(c.siblings())
		found.quality = qualityAmong(c.siblings())
	}
	units := c.closest(func(other *column) bool { return other.isUnit })
	found.scales = c.closest(func(other *column) bool { return other.scale != nil && other.scale.fits(c) })
	if !isValue && c.isReading() {
		// A key that names no reading, as in {"depth": 3, "unit": "m"}, is clear only beside a single one.
		isAlone := !slices.ContainsFunc(c.siblings(), (*column).isReading)
		if len(units) == 0 && isAlone {
			units = c.siblingsThat(func(other *column) bool { return other.isUnit && len(other.subject) == 0 })
		}
		if len(found.scales) == 0 {
			found.scales = c.siblingsThat(func(other *column) bool { return other.scalesAnyReading() && other.scale.fits(c) })
			found.sharesScale = len(found.scales) > 0 && !isAlone
		}
	}
	if len(units) > 0 && !c.kinds.has(kindQuantity) {
		found.unit = units[0]
	}
	return found
}

// isReading reports whether a column has numbers, and a name that does not rule it out.
func (c *column) isReading() bool {
	return c.kinds.has(kindNumeric) && c.scale == nil && !c.looksLikeTime() && c.words.OfKey(nil, lexicon.Range{}) == ""
}

// closest returns those units or scales whose subject names the column most fully, as power_ac does beside power.
// They stand beside it, or further out, once for a whole object or list. One with no subject is about a plain value.
func (c *column) closest(isCandidate func(*column) bool) []*column {
	candidates := c.siblingsThat(isCandidate)
	for _, t := range slices.Backward(c.table.chain()) {
		for _, other := range t.columns {
			if len(other.keys) == 1 && other.object != c.object && isCandidate(other) {
				candidates = append(candidates, other)
			}
		}
	}
	isValue := c.isValue()
	var found []*column
	longest := 0
	for _, other := range candidates {
		length := len(other.subject)
		isRepeat := func(earlier *column) bool { return earlier.name() == other.name() }
		switch {
		case length == 0 && !isValue, length < longest, !all(other.subject, c.hasWord), slices.ContainsFunc(found, isRepeat):
		case length > longest:
			found = []*column{other}
			longest = length
		default:
			found = append(found, other)
		}
	}
	return found
}

// hasWord also takes the start of a word, so that TempUnit is about Temperature.
func (c *column) hasWord(word string) bool {
	return slices.ContainsFunc(c.words, func(own string) bool { return own == word || len(word) > 3 && strings.HasPrefix(own, word) })
}

// findUnitKey notes whether the column holds the unit of others, as TempUnit does.
func (c *column) findUnitKey() {
	switch {
	case c.kinds.has(kindNumeric|kindSwitch) || !c.kinds.has(kindText) || c.words.Has(displays):
	case strings.HasPrefix(c.words.String(), "unit_of_"):
		c.isUnit = true
	case unitKeys[c.words.Last()]:
		c.isUnit = true
		c.subject = c.words[:len(c.words)-1]
	}
}

// kindRank returns how surely a key holds the name of the value beside it. 0 is the surest, and -1 means not at all.
func kindRank(key lexicon.Words) int {
	if key.Has(passing) {
		return -1
	}
	return slices.Index(kindKeys, key.Last())
}

// mayBeTag reports whether a key has no known meaning, so that its text may name the value beside it.
func mayBeTag(key lexicon.Words) bool {
	return !sourceKeys[key.Last()] && !weakSourceKeys[key.Last()] && !unitKeys[key.Last()] && !key.Has(passing)
}

func namesQuantity(text string) bool {
	return len(text) <= maxKeyLength && len(lexicon.Split(text).Quantities()) > 0
}

// tagAmong returns the column that names the value beside it. One whose texts name readings comes first, whatever its key.
func tagAmong(siblings []*column) *column {
	var best *column
	bestRank := math.MaxInt
	for _, c := range siblings {
		if c.isUnit || c.kinds.has(kindNumeric|kindSwitch) || !c.kinds.has(kindText) || c.isTimeKey() || qualityKeys[c.name()] {
			continue
		}
		rank := kindRank(c.words)
		namesReading := func(one cell) bool { return namesQuantity(one.text()) }
		isDeviceKey := sourceKeys[c.words.Last()] && (len(c.words) > 1 || c.table.parent == nil && c.name() != "name")
		switch {
		case slices.ContainsFunc(c.cells, namesReading) && rank >= 0 && !isDeviceKey:
			rank -= 2 * len(kindKeys)
		case all(c.cells, func(one cell) bool { return lexicon.Split(one.text()).IsOnlyReading() }):
			rank = -1
		case rank < 0 && mayBeTag(c.words) && all(c.cells, namesReading):
			rank = len(kindKeys)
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
