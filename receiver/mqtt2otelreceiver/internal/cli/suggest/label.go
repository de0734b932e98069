package suggest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/traffic"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
)

// label is what the levels and keys on the way to a value say of it.
type label struct {
	// segments has the words of each level and key that says something. The last is the value's own.
	segments []lexicon.Words
	// unit is what a name ends with, and unitless the segments without that.
	unit     string
	unitless []lexicon.Words
	// attributes hold the channels, phases and serial numbers that were among the names.
	attributes []config.Attribute
	tag        *traffic.Path
	longName   string
	devices    []string
}

func newLabel(s *shape, c *column) label {
	l, taken := label{devices: s.devices}, map[string]bool{}
	for _, level := range s.stem {
		taken[level.capture] = true
	}
	attribute := func(key, text string) {
		l.attributes = append(l.attributes, config.Attribute{Key: unique(key, taken), Literal: text})
	}
	var plain lexicon.Words
	add := func(name string, words lexicon.Words) {
		if lexicon.IsSerial(name) && !words.NamesReading() {
			attribute("id", name)
			return
		}
		words, key, channel := words.CutChannel()
		if key != "" {
			attribute(key, channel)
		}
		if !words.IsStructure() {
			l.segments = append(l.segments, words)
		} else if len(words) > 0 {
			plain = words
		}
	}
	long := slices.Clone(s.tail)
	for _, text := range s.naming {
		add(text, lexicon.Split(text))
	}
	steps := c.path.Steps()
	for i, step := range steps {
		words, phase := cutPhaseLetter(step)
		switch {
		case i < s.loopDepth-1:
		case step.Kind == traffic.Tag:
			l.tag, l.segments = step, append(l.segments, words)
		case step.Kind == traffic.Index && s.family == &tasmota:
			attribute("phase", "L"+string(step.Name[0]+1))
		case step.Kind == traffic.Index:
			attribute("index", step.Name)
		case step.Kind == traffic.Key && letterUnits[step.Name] != "" && !c.traits.Has(traffic.Value) && hasLetterUnits(step.Parent):
			l.segments = append(l.segments, lexicon.Words{letterUnits[step.Name]})
		case step.Name == "V" && i > 0 && step.Parent.Kind == traffic.Key && step.Parent.Words.NamesReading():
			l.segments = append(l.segments, words)
		case phase != "":
			attribute("phase", phase)
			fallthrough
		case step.Kind == traffic.Key && (step != c.path || !c.traits.Has(traffic.Value)):
			add(step.Name, words)
		}
		long = append(long, step.Name)
	}
	if len(l.segments) == 0 && len(plain) > 0 {
		l.segments = []lexicon.Words{plain}
	}
	l.longName = metricWord(lexicon.Split(strings.Join(long, " ")))
	l.cutUnit()
	return l
}

// letterUnits are keys that are units only beside each other.
var letterUnits = map[string]string{"V": "volts", "A": "amps", "W": "watts"}

func hasLetterUnits(object *traffic.Path) bool {
	return object.Child("V") != nil && (object.Child("A") != nil || object.Child("W") != nil)
}

var phaseLetter = regexp.MustCompile(`^([abcABC])(_.+)$|^(.+_)([abcABC])$|^(.*[a-z])([ABC])$`)

// cutPhaseLetter takes the letter off a key such as current_a, if the same key exists for the phases a and b.
func cutPhaseLetter(key *traffic.Path) (words lexicon.Words, phase string) {
	m := phaseLetter.FindStringSubmatch(key.Name)
	if m == nil || key.Kind != traffic.Key {
		return key.Words, ""
	}
	before, letter, after := m[3]+m[5], m[1]+m[4]+m[6], m[2]
	exists := func(letters ...string) bool {
		return slices.ContainsFunc(letters, func(letter string) bool { return key.Parent.Child(before+letter+after) != nil })
	}
	if !exists("a", "A") || !exists("b", "B") {
		return key.Words, ""
	}
	return lexicon.Split(before + after), strings.ToUpper(letter)
}

// cutUnit looks for the unit in the value's own name, and then, for a name such as "max", in the one above.
func (l *label) cutUnit() {
	l.unitless = slices.Clone(l.segments)
	for i, words := range slices.Backward(l.segments) {
		rest, unit := words.CutUnit(slices.Concat(l.segments[:i]...))
		// Some units are also all that names the quantity, as in engine_rpm.
		switch l.unit = unit; {
		case unit == "" || words.Last() == "hours" || words.Last() == "rpm":
		case len(rest) == 0 && lexicon.Measure(unit) != "" && len(slices.Concat(l.segments[:i]...).Quantities()) == 0:
			l.unitless[i] = lexicon.Split(lexicon.Measure(unit))
		case len(rest) > 0 || i > 0:
			l.unitless[i] = rest
		}
		if unit != "" || len(words.Quantities()) > 0 || !words.IsOnlyReading() {
			return
		}
	}
}

func (l *label) all() lexicon.Words { return slices.Concat(l.segments...) }

// own returns the value's own name.
func (l *label) own() string {
	if len(l.segments) == 0 {
		return ""
	}
	return l.segments[len(l.segments)-1].String()
}

// bare returns all words but those of the unit.
func (l *label) bare() lexicon.Words { return slices.Concat(l.unitless...) }

func (l *label) noise(seen lexicon.Range) lexicon.Noise {
	last := len(l.segments) - 1
	if last < 0 {
		return ""
	}
	return l.segments[last].OfKey(slices.Concat(l.segments[:last]...), seen)
}

// isTotal asks all the words, and also the value's own if they name a quantity: the flow of a meter is no total.
func (l *label) isTotal(unit string, seen lexicon.Range) bool {
	if len(l.segments) == 0 {
		return lexicon.Words{}.IsTotal(unit, seen)
	}
	own := l.unitless[len(l.unitless)-1]
	return l.bare().IsTotal(unit, seen) && (len(own.Quantities()) == 0 || own.IsTotal(unit, seen))
}

// unnamed is the name of a reading of which nothing is known.
const unnamed = "value"

// name returns the metric's name below its namespace.
func (l *label) name() string {
	segments := l.unitless
	if l.tag != nil {
		// A tag's name often holds that of its machine, and is an attribute anyway.
		if segments = l.unitless[len(l.unitless)-1:]; !segments[0].IsOnlyReading() {
			segments = []lexicon.Words{l.bare().Quantities()}
		}
	}
	var parts []string
	for _, words := range segments {
		for _, device := range l.devices {
			words = words.Without(lexicon.Split(device))
		}
		if part := metricWord(words); part != "" {
			parts = append(parts, part)
		}
	}
	name := cmp.Or(strings.Join(parts, "."), unnamed)
	return strings.TrimLeft(name[max(0, len(name)-maxNameLength):], "._")
}

// maxNameLength leaves room for a namespace and a suffix within the 255 bytes of a metric's name.
const maxNameLength = 100

// metricWord joins words with only the characters that a metric's name may have.
func metricWord(words lexicon.Words) string {
	word := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return r
	}, norm.NFKD.String(words.String()))
	word = strings.Join(strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
	return word[:min(len(word), maxNameLength)]
}

// nameMetrics gives each reading its whole name, so that no two readings share a series, and a name has one unit and type.
func nameMetrics(rules []*rule) {
	type kind struct {
		unit           string
		total, mayFall bool
	}
	kinds, owners := map[string]kind{}, map[string]string{}
	for _, rule := range rules {
		for i := range rule.readings {
			r := &rule.readings[i]
			namespace, own := r.shape.namespace, kind{r.unit, r.total, r.mayFall}
			if !unicode.IsLetter(rune(namespace[0])) {
				namespace = defaultNamespace + "_" + namespace
			}
			attributes, source := r.seriesKey(rule)
			take := func(name string) bool {
				if name == otherName {
					return false
				}
				name = namespace + "." + name
				k, isUsed := kinds[name]
				owner := owners[name+attributes]
				if isUsed && k != own || owner != "" && owner != source {
					return false
				}
				kinds[name], owners[name+attributes], r.name = own, source, name
				return true
			}
			suffix := cmp.Or(lexicon.UnitWord(r.unit), "reading")
			if k := kinds[namespace+"."+r.name]; k.unit == r.unit && k != own {
				suffix = map[bool]string{true: "sum", false: "gauge"}[r.total]
			}
			isKindTaken := kinds[namespace+"."+r.name] != own
			if take(r.name) || isKindTaken && take(r.name+"_"+suffix) || r.tag == nil && r.longName != "" && take(r.longName) {
				continue
			}
			for n := 2; !take(r.name + "_" + strconv.Itoa(n)); {
				n++
			}
		}
	}
}

// seriesKey returns what sets the reading's series apart beside its name, and what it is a reading of.
// Two readings may share the first only if they share the second.
func (r *reading) seriesKey(rule *rule) (attributes, source string) {
	var keys []string
	for _, l := range r.shape.stem {
		keys = append(keys, l.capture)
	}
	for _, attribute := range slices.Concat(rule.attributes, r.attributes) {
		if keys = append(keys, attribute.Key); attribute.Literal != nil {
			keys = append(keys, fmt.Sprint(attribute.Literal))
		}
	}
	if r.tag != nil {
		keys = append(keys, r.tag.Name)
	}
	attributes = "\x00" + strings.Join(slices.DeleteFunc(keys, func(key string) bool { return key == "" }), "\x00")
	switch {
	case r.shape.family == &availability, r.shape.family == &espHome, r.isDescribed && r.shape.family != &noFamily:
		return attributes, "the family's"
	case r.shape.family != &noFamily:
		return attributes, strings.Join(r.shape.naming, "/") + "\x00" + r.path.Below(r.path.Loop())
	}
	return attributes, r.shape.filter() + "\x00" + r.path.String()
}
