package traffic

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Traits is a set of things that were seen of a field in at least one message.
type Traits uint32

// The traits. The first six are the kinds of value.
const (
	// Number is a number, in JSON or in text.
	Number Traits = 1 << iota
	// Switch is a boolean, or a word such as ON that a metric's value may be.
	Switch
	// Presence is the word online or offline, which is also a Switch.
	Presence
	// Quantity is a number and a unit in one text.
	Quantity
	// Text is any other text.
	Text
	// Null is no reading.
	Null
	// Clock is an epoch near the arrival time, or a time with an offset. NoClock is any other value.
	Clock
	NoClock
	// Rose and Fell compare each number with the one before it on the topic.
	Rose
	Fell
	// DeviceRose and DeviceFell compare it with the one before from the device that the payload names.
	DeviceRose
	DeviceFell
	// Leapt and DeviceLeapt are any step but one up, which a sequence number seldom makes.
	Leapt
	DeviceLeapt
	// Varied is a change of an identity or a unit, and Recurred an identity that came again.
	Varied
	Recurred
	// Link is an identity that is a URL, and so may hold a login.
	Link
	// Value is a key such as "value", which leaves the naming to what is around it. Quality is a flag beside one.
	Value
	Quality
)

// Has reports whether any of the traits was seen.
func (t Traits) Has(traits Traits) bool { return t&traits != 0 }

// Field is what was seen at one path of one topic.
type Field struct {
	Path     *Path
	Min, Max float64
	last     float64
	// label is a unit, or the value of a quality flag that means good. No other text is kept.
	label  *string
	Count  uint32
	Traits Traits
}

// Label returns the unit that the field holds or ends with. For a quality flag it is the good value, as OTTL.
func (f *Field) Label() string {
	if f == nil || f.label == nil || f.Traits.Has(Varied) {
		return ""
	}
	return *f.label
}

func (f *Field) setLabel(text string) {
	switch {
	case f.label == nil && len(text) <= maxLabelLength:
		f.label = new(strings.Clone(text))
	case f.label != nil && *f.label != text:
		f.Traits |= Varied
	}
}

var quantity = regexp.MustCompile(`^(-?\d+(?:\.\d+)?) ?([^\d\s.,:+-].{0,8})$`)

// classify returns the kind of a plain value, its number if it has one, and the unit that it ends with.
func classify(v value.Value) (kind Traits, number float64, writtenUnit string) {
	switch {
	case v.IsNumber():
		return Number, v.Float(), ""
	case v.Kind() == value.Bool:
		return Switch, 0, ""
	case v.IsNoReading():
		return Null, 0, ""
	}
	text := strings.TrimSpace(v.String())
	if len(text) > maxLabelLength {
		return Text, 0, ""
	}
	if number, ok := (value.Separators{}).Digits(text); ok {
		return Number, number.Float(), ""
	}
	switch strings.ToLower(text) {
	case "on", "off", "true", "false", "open", "closed":
		return Switch, 0, ""
	case "online", "offline":
		return Switch | Presence, 0, ""
	}
	if match := quantity.FindStringSubmatch(text); match != nil && unit.UCUM(match[2]) != "" {
		number, _ = strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
		return Quantity, number, match[2]
	}
	return Text, 0, ""
}

// clockSkew is how far from the arrival a number still counts as a time.
const clockSkew = 15 * time.Hour

func isClock(v value.Value, number float64, arrival time.Time) bool {
	if number == 0 {
		text := v.String()
		if len(text) < len("2006-01-02T15:04:05Z") || text[10] != 'T' {
			return false
		}
		at, err := time.Parse(time.RFC3339Nano, text)
		return err == nil && at.Sub(arrival).Abs() < clockSkew
	}
	for unit := 1.0; unit <= 1e9 && number >= 1e9*unit; unit *= 1e3 {
		if math.Abs(number/unit-float64(arrival.Unix())) < clockSkew.Seconds() {
			return true
		}
	}
	return false
}

func trend(before, now float64, rose, fell, leapt Traits) Traits {
	switch {
	case now == before+1:
		return rose
	case now > before:
		return rose | leapt
	case now < before:
		return fell | leapt
	}
	return leapt
}

// goodQuality ranks the values of a quality flag by how surely they mean good. OPC DA has 192, and OPC UA has 0.
var goodQuality = map[string]int{"true": 4, `"good"`: 4, `"ok"`: 4, `"valid"`: 4, "192": 3, `"192"`: 3, "1": 2, "0": 1}

// noteQuality keeps the value that most surely means good.
func (f *Field) noteQuality(v value.Value) {
	literal := v.String()
	if v.Kind() == value.Text {
		literal = strconv.Quote(literal)
	}
	if BetterQuality(f.Label(), literal) != f.Label() {
		f.label = new(strings.Clone(literal))
	}
}

// BetterQuality returns that label of a quality flag which more surely means good.
func BetterQuality(a, b string) string {
	if goodQuality[strings.ToLower(b)] > goodQuality[strings.ToLower(a)] {
		return b
	}
	return a
}
