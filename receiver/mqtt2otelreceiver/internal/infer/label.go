package infer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
)

// label is what the levels, keys and tag on the way to a value say of it.
type label struct {
	// segments has the words of each of them that says something. The last is the value's own.
	segments []lexicon.Words
	// unit is what a name ends with, and unitless the segments without that.
	unit     string
	unitless []lexicon.Words
	// attributes hold the channels, phases and serial numbers that were among the names.
	attributes []config.Attribute
	// lastLevel is the topic's.
	lastLevel lexicon.Words
	// inList is true for a plain number in a list.
	inList bool
}

func labelOf(g *group, r *reading) label {
	c := r.column
	l := label{lastLevel: lexicon.Split(g.levels[len(g.levels)-1].text), inList: len(c.keys) == 0 && c.table.parent != nil}
	for _, level := range g.levels {
		if level.role == roleName {
			l.add(level.text, lexicon.Split(level.text))
		}
	}
	path := c.table.path(c.keys)
	for _, key := range path[:max(len(path)-1, 0)] {
		l.add(key, lexicon.Split(key))
	}
	switch {
	case r.tagText() != "":
		l.segments = append(l.segments, tagWords(r.tagText()))
	case !c.isValue():
		l.addOwnKey(c)
	}
	l.cutUnit()
	return l
}

// tagWords returns the words of a tag's name without the numbered ones, as in Z1.TempC. The whole name is an attribute anyway.
func tagWords(tag string) lexicon.Words {
	return slices.DeleteFunc(lexicon.Split(tag), lexicon.IsNumbered)
}

func (l *label) add(name string, words lexicon.Words) {
	if lexicon.IsSerial(name) && !words.NamesReading() {
		l.attributes = append(l.attributes, config.Attribute{Key: "id", Literal: name})
		return
	}
	words, key, channel := words.CutChannel()
	if key != "" {
		l.attributes = append(l.attributes, config.Attribute{Key: key, Literal: channel})
	}
	if !words.IsStructure() {
		l.segments = append(l.segments, words)
	}
}

var (
	// letterUnits are keys that are units only beside each other.
	letterUnits = map[string]string{"V": "volts", "A": "amps", "W": "watts"}
	phaseLetter = regexp.MustCompile(`^([abcABC])(_.+)$|^(.+_)([abcABC])$|^(.*[a-z])([ABC])$`)
)

func (l *label) addOwnKey(c *column) {
	key := c.keys[len(c.keys)-1]
	has := func(name string) bool {
		return slices.ContainsFunc(c.object.columns, func(other *column) bool { return strings.EqualFold(other.name(), name) })
	}
	if letterUnits[key] != "" && has("v") && (has("a") || has("w")) {
		l.segments = append(l.segments, lexicon.Words{letterUnits[key]})
		return
	}
	// The a of current_a is a phase if there is a current_b, and otherwise a unit.
	if match := phaseLetter.FindStringSubmatch(key); match != nil {
		before := match[3] + match[5]
		after := match[2]
		if has(before+"a"+after) && has(before+"b"+after) {
			l.attributes = append(l.attributes, config.Attribute{Key: "phase", Literal: strings.ToUpper(match[1] + match[4] + match[6])})
			l.add("", lexicon.Split(before+after))
			return
		}
	}
	known := len(l.segments)
	l.add(key, c.words)
	if len(l.segments) == known && len(l.attributes) == 0 {
		// As the last key, even a word such as "state" names the value.
		l.segments = append(l.segments, c.words)
	}
}

// cutUnit looks for the unit in the value's own name and then, for a name such as "max", in the one above.
func (l *label) cutUnit() {
	l.unitless = slices.Clone(l.segments)
	for i, words := range slices.Backward(l.segments) {
		above := slices.Concat(l.segments[:i]...)
		rest, code := words.CutUnit(above)
		l.unit = code
		switch {
		case code == "":
		case words.Last() == "hours" || words.Last() == "rpm":
			// These are also all that names the quantity, as in engine_rpm.
		case len(rest) == 0 && lexicon.Measure(code) != "" && len(above.Quantities()) == 0:
			l.unitless[i] = lexicon.Split(lexicon.Measure(code))
		case len(rest) > 0 || i > 0:
			l.unitless[i] = rest
		}
		if code != "" || len(words.Quantities()) > 0 || !words.IsOnlyReading() {
			return
		}
	}
}

// bare returns all words but those of the unit.
func (l *label) bare() lexicon.Words { return slices.Concat(l.unitless...) }

func (l *label) noise(seen lexicon.Range) lexicon.Noise {
	last := len(l.segments) - 1
	if last < 0 {
		return ""
	}
	if l.inList && l.segments[last].IsPlace() {
		return lexicon.Position
	}
	return l.segments[last].OfKey(slices.Concat(l.segments[:last]...), seen)
}

// isTotal asks all the words, and also the value's own unless they are only such as "import": the flow of a meter is no total.
func (l *label) isTotal(unit string, seen lexicon.Range) bool {
	if !l.bare().IsTotal(unit, seen) {
		return false
	}
	if len(l.unitless) == 0 {
		return true
	}
	own := l.unitless[len(l.unitless)-1]
	onlyQualifies := len(own) == 0 || own.IsOnlyReading() && len(own.Quantities()) == 0
	return onlyQualifies || own.IsTotal(unit, seen)
}
