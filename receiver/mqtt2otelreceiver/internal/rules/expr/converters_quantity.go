package expr

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// maxQuantity bounds the text of a number and its unit.
const maxQuantity = 256

var (
	// leadingNumber takes any separators. Those of the rule then decide whether it is a number.
	leadingNumber = regexp.MustCompile(`^[-+−]?[.,]?\d+(?:[.,'’_]\d+|[ \x{a0}\x{202f}]\d{3})*(?:[eE][-+]?\d+)?`)
	// furtherNumber finds what makes the rest no unit, as in 12:30, 1/2 in, 0x1F or 1h 30m. A unit may be 1/min or l/100 km.
	furtherNumber = regexp.MustCompile(`^[-–+:/.,x]?\d|^[.,]|[^/] \d|^[hdm]\d+[hms]`)
)

// quantity splits text such as "21.5 °C" into its value and its unit.
func quantity(env *Env, v value.Value) (value.Value, error) {
	if v.IsNumber() {
		return newQuantity(v, ""), nil
	}
	text := strings.TrimSpace(v.String())
	firstWord, _, _ := strings.Cut(text, " ")
	if value.NewText(firstWord).IsNoReading() {
		return value.NewNull(), nil
	}
	digits := leadingNumber.FindString(value.Cut(text, maxQuantity))
	// Meters that follow IEC 62056-21 write a star between the two, as in 000318.042*kWh.
	unit := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text[len(digits):]), "*"))
	if v.Kind() != value.Text || digits == "" || len(text) > maxQuantity || furtherNumber.MatchString(strings.TrimPrefix(unit, "1/")) {
		return v, fmt.Errorf("%.80q is not one number followed by a unit", text)
	}
	number, err := env.number(env.Separators, value.NewText(digits))
	return newQuantity(number, unit), err
}

func newQuantity(number value.Value, unit string) value.Value {
	var b value.Builder
	b.Begin(value.Map)
	b.Put("value", number)
	b.Put("unit", value.NewText(unit))
	return b.Value()
}
