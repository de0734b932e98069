package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
)

// reading is the verdict on those cells of a column that have one tag and one unit: an item, or the reason why they get none.
type reading struct {
	column *column
	companions
	cells []cell
	label label
	noise lexicon.Noise

	// name is set last, when all readings are known.
	name string
	unit string
	// itemType is empty for a gauge.
	itemType   string
	value      string
	conditions []string
	hold       time.Duration
	// guesses say what of this rests on words alone.
	guesses []string
}

var altitudes = lexicon.SetOf("altitudes")

const (
	typeTotal        = "total"
	typeAvailability = "availability"
)

// tagText returns the name that the payload gives the reading, if any.
func (r *reading) tagText() string {
	if r.tag == nil || r.tag.at(r.cells[0].row).kind.has(kindNull) {
		return ""
	}
	return r.tag.at(r.cells[0].row).text()
}

// unitText returns the unit as the payload writes it, in the value or beside it.
func (c companions) unitText(one cell) string {
	if c.unit == nil || c.unit.at(one.row).kind.has(kindNull) {
		return one.unit
	}
	return c.unit.at(one.row).text()
}

// readingsOf parts a column by its tags and units, and judges each part.
func (a *Analysis) readingsOf(g *group, c *column, with companions) []*reading {
	type key struct{ tag, unit string }
	var readings []*reading
	byKey := map[key]*reading{}
	for _, one := range c.cells {
		k := key{unit: with.unitText(one)}
		if with.tag != nil {
			k.tag = with.tag.at(one.row).literal()
		}
		if byKey[k] == nil && len(readings) > maxItems {
			continue
		}
		if byKey[k] == nil {
			byKey[k] = &reading{column: c, companions: with}
			readings = append(readings, byKey[k])
		}
		byKey[k].cells = append(byKey[k].cells, one)
	}
	for _, r := range readings {
		r.label = labelOf(g, r)
		seen := r.seenRange()
		r.noise = a.noiseOf(r, seen)
		r.writeValue()
		r.conditions = r.tests(len(readings) > 1)
		r.hold = holdOf(g, r)
		switch {
		case g.isWill || r.isAvailability():
			r.itemType = typeAvailability
			r.noise = ""
			r.hold = 0
		case r.kinds().has(kindNumeric):
			r.findUnit(seen)
			r.findType(g, seen)
		}
	}
	return readings
}

func (r *reading) kinds() kind {
	var kinds kind
	for _, one := range r.cells {
		kinds |= one.kind
	}
	return kinds
}

// isAvailability reports whether a key at the top of a payload says if the device is online.
func (r *reading) isAvailability() bool {
	if r.column.table.parent != nil || len(r.column.keys) > 1 || r.tag != nil {
		return false
	}
	var texts []string
	for _, one := range r.cells {
		texts = append(texts, strings.ToLower(one.text()))
	}
	name := r.column.words
	if r.column.isValue() {
		name = r.label.lastLevel
	}
	return saysAvailability(name, texts)
}

// seenRange follows the numbers of each source from one to the next.
func (r *reading) seenRange() lexicon.Range {
	var s lexicon.Range
	var goodFlags []string
	if r.quality != nil {
		goodFlags = []string{"nil", r.quality.goodQuality()}
	}
	last := map[string]float64{}
	for _, one := range r.cells {
		isBad := r.quality != nil && !slices.Contains(goodFlags, r.quality.at(one.row).literal())
		if !one.kind.has(kindNumeric) || isBad {
			continue
		}
		number := one.number
		for _, c := range r.scales {
			number *= c.scale.factor(c.at(one.row).number)
		}
		if len(last) == 0 {
			s = lexicon.Range{Min: number, Max: number}
		}
		s.Min = min(s.Min, number)
		s.Max = max(s.Max, number)
		key := seriesKey(one.row, one.row.table.sources)
		if before, exists := last[key]; exists {
			s.Rose = s.Rose || number > before
			s.Fell = s.Fell || number < before
		}
		last[key] = number
	}
	return s
}

func (a *Analysis) noiseOf(r *reading, s lexicon.Range) lexicon.Noise {
	kinds := r.kinds()
	byName := r.label.noise(s)
	switch {
	case r.tag != nil && a.isSecret(r.tagText()), a.secrets[r.unitText(r.cells[0])]:
		return lexicon.Secret
	case len(r.tagText()) > maxKeyLength || len(r.unitText(r.cells[0])) > maxNumberLength:
		return pastLimit
	case !a.Keeps(byName):
		return byName
	case r.column.isAltitude() && !a.Keeps(lexicon.Position):
		return lexicon.Position
	case kinds.has(kindComma):
		return decimalComma
	case r.mayBeHex():
		return hexDigits
	case !kinds.has(kindNumeric|kindSwitch) && kinds.has(kindText):
		return freeText
	case !kinds.has(kindNumeric | kindSwitch):
		return noValue
	case r.sharesScale, slices.ContainsFunc(r.scales, func(c *column) bool { return c.scale == unclear }):
		return unclearScale
	case r.column.table.noise != "":
		return r.column.table.noise
	case r.column.looksLikeTime():
		return lexicon.Timestamp
	}
	return ""
}

// isAltitude reports whether the column is the third coordinate of a position.
func (c *column) isAltitude() bool {
	return c.words.Has(altitudes) && slices.ContainsFunc(c.siblings(), func(other *column) bool { return other.words.IsPosition(nil) })
}

// mayBeHex reports whether text that reads as a decimal number, at least at times, may be hex. Devices pad hex with zeros.
func (r *reading) mayBeHex() bool {
	kinds := r.kinds()
	if kinds.has(kindPadded) || kinds.has(kindHex) && kinds.has(kindNumeric) {
		return true
	}
	isLongHex := func(one cell) bool { return one.kind.has(kindHex) && strings.ContainsAny(one.text(), "0123456789") }
	if kinds.has(kindHex) {
		return slices.ContainsFunc(r.cells, isLongHex)
	}
	// A device that writes one reading in hex writes those beside it so too.
	width := len(r.cells[0].text())
	return kinds.has(kindDigits) && slices.ContainsFunc(r.column.siblings(), func(other *column) bool {
		isAlike := func(one cell) bool { return isLongHex(one) && len(one.text()) == width }
		return other.kinds.has(kindHex) && slices.ContainsFunc(other.cells, isAlike) && other.words.OfKey(nil, lexicon.Range{}) == ""
	})
}

func (r *reading) writeValue() {
	t := r.column.table
	text := r.column.expression(t)
	if r.cells[0].kind.has(kindQuantity) {
		text = "Quantity(" + text + `)["value"]`
	} else if len(r.scales) > 0 {
		text = "Number(" + text + ")"
	}
	for _, c := range r.scales {
		text += fmt.Sprintf(c.scale.format, c.expression(t))
		r.guesses = append(r.guesses, "that "+shown(c.String())+" scales it")
	}
	r.value = text
}

// tests returns the conditions under which a row holds this reading. The unit is always tested, so that a device with
// another one gives nothing and not a wrong value.
func (r *reading) tests(hasVariants bool) []string {
	t := r.column.table
	first := r.cells[0]
	var tests []string
	for _, c := range []*column{r.tag, r.companions.unit} {
		if c != nil {
			tests = append(tests, c.expression(t)+" == "+c.at(first.row).literal())
		}
	}
	if r.column.kinds.has(kindQuantity) && (first.unit != "" || hasVariants) {
		tests = append(tests, fmt.Sprintf(`Try(Quantity(%s)["unit"], "") == %q`, r.column.expression(t), first.unit))
	}
	return append(tests, r.qualityTest())
}

// qualityTest returns the condition that the flag beside the value, if there is one, says good.
func (r *reading) qualityTest() string {
	if r.quality == nil {
		return ""
	}
	return fmt.Sprintf("(%s == %s or %[1]s == nil)", r.quality.expression(r.column.table), r.quality.goodQuality())
}

// findUnit takes the unit from the payload, or else from the name, or else guesses the usual one.
func (r *reading) findUnit(s lexicon.Range) {
	// Most air and water is below this in Celsius, and above it in Fahrenheit.
	const mildFahrenheit = 50
	written := r.unitText(r.cells[0])
	r.unit = unit.UCUM(written)
	if r.unit == "" || strings.Contains(r.unit, "{") {
		// Prometheus would drop the part in braces, so rpm stays rpm.
		r.unit = cmp.Or(unit.Respell(written), r.label.unit)
	}
	isNamedKey := r.companions.unit != nil && len(r.companions.unit.words) > 1 && !r.column.isValue()
	switch {
	case isNamedKey && r.label.unit != "":
		r.unit = r.label.unit
	case isNamedKey && r.unit == "[degF]" && s.Max < mildFahrenheit:
		r.unit = ""
		r.guesses = append(r.guesses, "no unit, since "+shown(r.companions.unit.String())+" may only say what the device's display shows")
	case isNamedKey && r.unit == "[degF]":
		r.guesses = append(r.guesses, "the unit, unless "+shown(r.companions.unit.String())+" only says what the device's display shows")
	case r.unit == "":
		r.unit = r.label.bare().UsualUnit(s)
		if r.unit != "" {
			r.guesses = append(r.guesses, "the unit, which is the usual one")
		}
	}
}

func (r *reading) findType(g *group, s lexicon.Range) {
	place := lexicon.Split(g.samples[0].Topic)
	if r.label.isTotal(r.unit, s) || r.label.bare().IsMeterVolume(place, r.unit, s) {
		r.itemType = typeTotal
		r.guesses = append(r.guesses, "a total, by its name and since it never fell")
	}
}

// holdOf returns how long a value is repeated, so that a device which seldom reports leaves no gaps.
func holdOf(g *group, r *reading) time.Duration {
	const (
		// often is well within the five minutes for which Prometheus looks back.
		often    = 2 * time.Minute
		briefly  = 15 * time.Minute
		onChange = 24 * time.Hour
	)
	var gap time.Duration
	for _, s := range g.samples {
		gap = max(gap, s.longestGap)
	}
	isRetained := slices.ContainsFunc(g.samples, func(s *Sample) bool { return s.isRetained })
	cameOnce := all(g.samples, func(s *Sample) bool { return s.count == 1 })
	switch {
	case isRetained, r.kinds().has(kindSwitch) && g.format == formatText:
		return onChange
	case gap > often || cameOnce:
		return max(briefly, min(3*gap, onChange).Round(briefly))
	}
	return 0
}
