// Package lexicon guesses what a key or a topic level means from the words in it. The words are in words.txt.
package lexicon

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Words are the lower-case words of a name.
type Words []string

var (
	quantities = SetOf("quantities")
	parts      = SetOf("parts")
	qualifiers = SetOf("qualifiers")
	structure  = SetOf("structure")
	unbroken   = SetOf("unbroken")

	trailingNumber = regexp.MustCompile(`^(\pL+)(\d{1,2})$`)
	heatAndScale   = regexp.MustCompile(`^(temp|temperature|dewpoint)([cf])$`)
	knownEnding    = regexp.MustCompile(`^(\pL{1,20}?)` + anyOf("endings") + `$`)
	phase          = regexp.MustCompile(`^(l|phase|ph)([123])$|^(phase)([abc])$`)
	plural         = regexp.MustCompile(`^[a-z]+[^isu]s$`)
)

// signs spells out the units that would be lost with punctuation and letter case.
var signs = strings.NewReplacer(
	"%", " pct ", "°", " deg ", "_mWh", " milliwatthours ", "_mW", " milliwatts ", "_MWh", " mwh ", "_MW", " megawatts ",
)

// maxNameLength is where a name is cut, since the work on it grows faster than its length.
const maxNameLength = 1024

// Split cuts a name at punctuation and changes of case.
func Split(name string) Words {
	var words Words
	for _, part := range cut(signs.Replace(value.Cut(name, maxNameLength))) {
		last := len(words) - 1
		previous := words.Last()
		lastLetter := max(len(previous)-1, 0)
		switch {
		case last >= 0 && unbroken[previous+part]:
			words[last] += part
		case quantities[previous[:lastLetter]] && unbroken[previous[lastLetter:]+part]:
			// The k of powerkW belongs to the unit.
			words = append(words[:last], previous[:lastLetter], previous[lastLetter:]+part)
		case part == "0" && strings.HasPrefix(previous, "pm"):
			// PM1.0 is PM1.
		default:
			words = append(words, splitCompound(part)...)
		}
	}
	return words
}

func cut(name string) []string {
	var pieces []string
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	for field := range strings.FieldsFuncSeq(name, isBreak) {
		runes := []rune(field)
		start := 0
		for i := 1; i < len(runes); i++ {
			beginsWord := i+1 < len(runes) && unicode.IsLower(runes[i+1])
			if unicode.IsUpper(runes[i]) && (unicode.IsLower(runes[i-1]) || beginsWord) {
				pieces = append(pieces, strings.ToLower(string(runes[start:i])))
				start = i
			}
		}
		pieces = append(pieces, strings.ToLower(string(runes[start:])))
	}
	return pieces
}

// splitCompound parts two known words that are written as one, such as yieldtotal or temp2.
func splitCompound(word string) []string {
	if isKnown(word) || unbroken[word] || events[word] {
		return []string{word}
	}
	if match := trailingNumber.FindStringSubmatch(word); match != nil && quantities[match[1]] {
		return match[1:]
	}
	if match := heatAndScale.FindStringSubmatch(word); match != nil {
		return match[1:]
	}
	for i := 2; i <= len(word)-2; i++ {
		first, second := word[:i], word[i:]
		isUnit := len(second) > 2 && unit.OfWord(second) != ""
		if quantities[first] && (isKnown(second) || isUnit) || qualifiers[first] && quantities[second] {
			return []string{first, second}
		}
	}
	if match := knownEnding.FindStringSubmatch(word); match != nil {
		return append(splitCompound(match[1]), match[2])
	}
	return []string{word}
}

func isKnown(word string) bool { return quantities[word] || qualifiers[word] }

// Has reports whether one of the words is in the set.
func (w Words) Has(set Set) bool {
	return slices.ContainsFunc(w, func(word string) bool { return set[word] })
}

// Last returns the last word, or nothing.
func (w Words) Last() string {
	if len(w) == 0 {
		return ""
	}
	return w[len(w)-1]
}

// String joins the words as in a metric's name.
func (w Words) String() string { return strings.Join(w, "_") }

// Quantities returns only the words that name something measured.
func (w Words) Quantities() Words {
	return slices.DeleteFunc(slices.Clone(w), func(word string) bool { return !quantities[word] })
}

// NamesReading reports whether any word says what is measured, or in which unit.
func (w Words) NamesReading() bool {
	_, code := w.CutUnit(nil)
	return code != "" || slices.ContainsFunc(w, isKnown) || w.Has(tallies) || w.Has(events)
}

// IsOnlyReading reports whether the words say what is measured and nothing else, so that they name no device.
func (w Words) IsOnlyReading() bool {
	bare, _ := w.CutUnit(nil)
	return len(bare) > 0 && !slices.ContainsFunc(bare, func(word string) bool { return !isKnown(word) && !structure[word] })
}

// IsQuantity reports whether the words name one quantity or several, as "temperatures" does.
func (w Words) IsQuantity() bool {
	if len(w) == 1 && quantities[strings.TrimSuffix(w[0], "s")] {
		return !parts[w[0]]
	}
	return w.IsOnlyReading() && len(w.Quantities()) > 0 && !parts[w.Last()]
}

// IsStructure reports whether the words say nothing of the device or the reading, as "telemetry" does.
func (w Words) IsStructure() bool {
	return !slices.ContainsFunc(w, func(word string) bool { return !structure[word] })
}

// IsPlural reports whether the words end in one such as "tanks", below which come the names of single things.
func (w Words) IsPlural() bool { return plural.MatchString(w.Last()) }

// CutChannel takes a phase or a small number out of the words, as in voltage_l2 and temp1.
// The key is that of the attribute which should hold it, and is empty if there is none.
func (w Words) CutChannel() (rest Words, key, value string) {
	for i, word := range w {
		switch {
		case phase.MatchString(word):
			name := strings.TrimPrefix(strings.TrimPrefix(word, "phase"), "ph")
			return slices.Concat(w[:i], w[i+1:]), "phase", strings.ToUpper(name)
		case word == "phase" && i+1 < len(w) && len(w[i+1]) == 1:
			return slices.Concat(w[:i], w[i+2:]), "phase", strings.ToUpper(w[i+1])
		case IsChannel(word):
			return slices.Concat(w[:i], w[i+1:]), "channel", word
		}
	}
	return w, "", ""
}

const digits = "0123456789"

// IsChannel reports whether a level or key is a small whole number.
func IsChannel(name string) bool {
	return name != "" && len(name) <= 2 && strings.Trim(name, digits) == ""
}

// IsPhase reports whether a level or key is a phase of the mains, such as L1.
func IsPhase(name string) bool {
	return len(name) <= len("phase_a") && phase.MatchString(strings.Join(cut(name), ""))
}

// IsSerial reports whether a level or key looks like a serial number or an address.
func IsSerial(name string) bool {
	count := 0
	for _, r := range name {
		if unicode.IsDigit(r) {
			count++
		}
	}
	isHex := count >= 2 && strings.Trim(name, digits+"abcdefABCDEF:-") == ""
	return count >= 4 || len(name) >= 6 && (isHex || strings.HasPrefix(name, "0x"))
}

// IsNumbered reports whether a level looks like one of a series, such as pump-3.
func IsNumbered(name string) bool {
	if !strings.ContainsAny(name, digits) {
		return false
	}
	words := Split(name)
	return !words.IsStructure() && !words.IsOnlyReading()
}
