package decode

import (
	"errors"
	"unicode/utf8"
	"unsafe"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// slowNumberCost is charged for a number that strconv may need tens of microseconds to read:
// one with many digits, or near the ends of a double's range.
const slowNumberCost = 8192

var (
	errFalseLength  = errors.New("the payload is cut short, or a length in it is false")
	errContainerKey = errors.New("a map has a list or a map as a key")
)

// bytesOf and textOf let libraries that take bytes read a payload in place. Nothing may write to the bytes.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

func textOf(raw []byte) string { return unsafe.String(unsafe.SliceData(raw), len(raw)) }

// keyText spells a scalar that a map has as a key. Some encoders write all strings as bytes.
func keyText(key value.Value) string {
	if key.Kind() == value.Bytes && utf8.ValidString(key.Raw()) {
		return key.Raw()
	}
	return key.String()
}

// numberCost returns what it costs to parse a number's digits, beyond valueCost.
func numberCost(digits string) int {
	if len(digits) > len("-1.7976931348623157e+10") {
		return slowNumberCost
	}
	for i := range len(digits) {
		if digits[i] == 'e' || digits[i] == 'E' {
			if _, exponent := cutSign(digits[i+1:]); len(exponent) > 2 {
				return slowNumberCost
			}
		}
	}
	return 0
}
