// Package lexicon guesses what a key or a topic level means from the words in it.
package lexicon

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
)

// Words are the lower-case words of a name.
type Words []string

// Set is a set of words.
type Set map[string]bool

// NewSet returns the set of the words in list, which white space parts.
func NewSet(list string) Set {
	set := Set{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

var (
	// quantities name what is measured.
	quantities = NewSet(`temperature temp tmp humidity humid hum rh moisture dewpoint pressure press baro co2 eco2 co voc tvoc nox pm1
		pm25 pm10 aqi illuminance lux light brightness uv uvi irradiance irradiation radiation noise sound power apower watts watt
		energy aenergy voltage volt volts vbat vbatt vcc vrms current amps frequency freq factor pf soc soh charge battery batt bat rssi snr
		signal linkquality lqi quality flow rate speed velocity rpm torque vibration acceleration level depth height distance
		altitude weight mass load volume rain rainfall precipitation wind gust direction ph orp conductivity ec tds turbidity
		oxygen salinity uptime runtime latency duration hours odometer count counter cycles pulse pulses errors yield consumption
		production usage efficiency position cpu memory mem ram heap disk resistance concentration force occupancy motion contact
		leak smoke tamper presence formaldehyde hcho radon ozone o3 no2 so2 nh3 steps starts strokes`)
	// qualifiers say which of several readings of one quantity is meant.
	qualifiers = NewSet(`total today day daily yesterday month monthly year yearly week import export imported exported in out
		input output min max avg average mean peak active reactive apparent ac dc forward reverse returned delivered consumed
		produced charged discharged free used remaining actual sum net rx tx sent received supply return inlet outlet`)
	// structure is the words of topics and payloads that only give them their form.
	structure = NewSet(`state states status stat stats telemetry tele data value values val v reading readings measurement
		measurements metrics metric sensor sensors binary device devices dev node nodes things event events evt up uplink report
		reported json payload message messages msg live latest now update object decoded fields tags properties api v1 v2 v3 dt
		climate env environment sys health vitals diagnostics summary`)
	// unbroken are the words that a change of case or a point seems to cut in two, as in kWh and PM2.5.
	unbroken = NewSet(`kwh mwh kw mw mv kv ma mah dbm db hpa kpa mpa kva kvar kvarh khz ph soc soh wifi pm1 pm2 pm25 pm10 eco2 setpoint
		dewpoint linkquality kib mib gib kb mb gb ml mmhg inhg degc degf`)

	trailingNumber = regexp.MustCompile(`^(\pL+)(\d{1,2})$`)
	heatAndScale   = regexp.MustCompile(`^(temp|temperature|dewpoint)([cf])$`)
	// knownEnding matches a word that ends in one which is hardly ever the end of another, as flowtemp does.
	knownEnding = regexp.MustCompile(`^(\pL{1,20}?)(temperature|temp|humidity|hum|co2|pressure|voltage|energy|total|speed|dir|kwh|mph|kmh|ppm)$`)
	phase       = regexp.MustCompile(`^(l|phase|ph)([123])$|^(phase)([abc])$`)
	uuid        = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
)

// signs spells out the units that would be lost with punctuation and letter case.
var signs = strings.NewReplacer("%", " pct ", "°", " deg ", "_mWh", " milliwatthours ", "_mW", " milliwatts ", "_MWh", " mwh ", "_MW", " megawatts ")

// Split cuts a name at punctuation and changes of case.
func Split(name string) Words {
	var words Words
	for _, part := range cut(signs.Replace(name)) {
		if last := len(words) - 1; last >= 0 && unbroken[words[last]+part] {
			words[last] += part
		} else if quantity, prefix := cutLastLetter(words.Last()); quantities[quantity] && unbroken[prefix+part] {
			words = append(words[:last], quantity, prefix+part) // The k of powerkW is the unit's.
		} else if part == "0" && strings.HasPrefix(words.Last(), "pm") {
			continue // PM1.0 is PM1.
		} else {
			words = append(words, splitCompound(part)...)
		}
	}
	return words
}

func cutLastLetter(word string) (before, letter string) {
	end := max(len(word)-1, 0)
	return word[:end], word[end:]
}

func cut(name string) []string {
	var parts []string
	for field := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
		runes, start := []rune(field), 0
		for i := 1; i < len(runes); i++ {
			beginsWord := i+1 < len(runes) && unicode.IsLower(runes[i+1])
			if unicode.IsUpper(runes[i]) && (unicode.IsLower(runes[i-1]) || beginsWord) {
				parts, start = append(parts, strings.ToLower(string(runes[start:i]))), i
			}
		}
		parts = append(parts, strings.ToLower(string(runes[start:])))
	}
	return parts
}

// splitCompound parts two known words that are written as one, such as yieldtotal or temp2.
func splitCompound(word string) []string {
	if isKnown(word) || unbroken[word] {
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
		if quantities[first] && (isKnown(second) || len(second) > 2 && unit.OfWord(second) != "") || qualifiers[first] && quantities[second] {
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

// Without returns the words less the first run of them that equals other.
func (w Words) Without(other Words) Words {
	for i := 0; len(other) > 0 && i+len(other) <= len(w); i++ {
		if slices.Equal(w[i:i+len(other)], other) {
			return slices.Concat(w[:i], w[i+len(other):])
		}
	}
	return w
}

// Quantities returns only the words that name something measured.
func (w Words) Quantities() Words {
	return slices.DeleteFunc(slices.Clone(w), func(word string) bool { return !quantities[word] })
}

// NamesReading reports whether any word says what is measured, or in which unit.
func (w Words) NamesReading() bool {
	_, unit := w.CutUnit(nil)
	return unit != "" || slices.ContainsFunc(w, isKnown)
}

// IsOnlyReading reports whether the words say what is measured and nothing else, so that they name no device.
func (w Words) IsOnlyReading() bool {
	w, _ = w.CutUnit(nil)
	return len(w) > 0 && !slices.ContainsFunc(w, func(word string) bool { return !isKnown(word) && !structure[word] })
}

// parts are the quantities that may as well be a part of a device, with readings of its own.
var parts = NewSet("battery batt bat cpu memory mem ram heap disk wind rain light signal load charge yield counter")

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

// CutChannel takes a phase or a small number out of the words, as in voltage_l2 and temp1.
// The key is that of the attribute which should hold it, and is empty if there is none.
func (w Words) CutChannel() (rest Words, key, value string) {
	for i, word := range w {
		switch {
		case phase.MatchString(word):
			return slices.Concat(w[:i], w[i+1:]), "phase", strings.ToUpper(strings.TrimPrefix(strings.TrimPrefix(word, "phase"), "ph"))
		case word == "phase" && i+1 < len(w) && len(w[i+1]) == 1:
			return slices.Concat(w[:i], w[i+2:]), "phase", strings.ToUpper(w[i+1])
		case IsChannel(word):
			return slices.Concat(w[:i], w[i+1:]), "channel", word
		}
	}
	return w, "", ""
}

// IsChannel reports whether a level or key is a small whole number.
func IsChannel(name string) bool {
	return name != "" && len(name) <= 2 && strings.Trim(name, "0123456789") == ""
}

// IsPhase reports whether a level or key is a phase of the mains, such as L1.
func IsPhase(name string) bool { return phase.MatchString(strings.Join(Split(name), "")) }

// IsSerial reports whether a level or key looks like a serial number or an address.
func IsSerial(name string) bool {
	digits := 0
	for _, r := range name {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits >= 4 || strings.HasPrefix(name, "0x") && len(name) >= 6 || digits >= 2 && len(name) >= 6 && strings.Trim(name, "0123456789abcdefABCDEF:-") == "" || uuid.MatchString(name)
}

// IsNumbered reports whether a level looks like one of a series, such as pump-3.
func IsNumbered(name string) bool {
	words := Split(name)
	return strings.ContainsAny(name, "0123456789") && !words.IsStructure() && !words.IsOnlyReading()
}
