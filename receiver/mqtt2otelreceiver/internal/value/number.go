package value

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// maxExact is the size up to which a double holds every integer.
const maxExact = 1 << 53

// maxDigits bounds a number in text. Any double can be written out in full within it.
const maxDigits = 1100

// ErrSeparators marks digits whose commas, points or spaces do not fit the rule's separators.
var ErrSeparators = Advise(errors.New("its separators do not fit"), "set decode.decimal_separator or decode.group_separator")

var separatedDigits = regexp.MustCompile(`^[+-]?\d+([.' \x{a0}\x{202f}]\d{3})*,[\d,]+(\.\d+)?$|` +
	`^[+-]?\d+(\.\d+|([' \x{a0}\x{202f}]\d{3})+(\.\d+)?)$`)

// Separators says how numbers are written in text. The zero value is a decimal point and no grouping.
type Separators struct {
	Decimal, Group rune
}

// Number reads v as a metric's value. It gives a Double, an Int past 2^53, or null for no reading.
func (s Separators) Number(v Value) (Value, error) {
	switch v.kind {
	case Null:
		return v, nil
	case Bool:
		return NewDouble(float64(v.bits)), nil
	case Int:
		return NewInteger(v.Int()), nil
	case Double:
		if isFinite(v.Float()) {
			return v, nil
		}
		if math.IsNaN(v.Float()) {
			return NewNull(), nil
		}
		return Value{}, errors.New("the number is infinite")
	case Text:
		return s.parse(strings.TrimSpace(v.text))
	case Map:
		if text := v.Get([]Step{{Key: TextKey}}, Exact); text.kind == Text {
			return s.Number(text)
		}
	}
	if v.IsContainer() {
		return Value{}, Advise(fmt.Errorf("%s is not a number", v.kind), "pick a key, or use flatten or for_each")
	}
	return Value{}, fmt.Errorf("%s is not a number", v.kind)
}

// IsNoReading reports whether v is null or a text that devices send in its place.
func (v Value) IsNoReading() bool {
	return v.kind == Null || v.kind == Text && (v.text == "" || isOneOf(v.text, "nan", "-nan", "none", "null"))
}

// Digits reads text that is a number in digits, as Number does. Words such as "on" are not.
func (s Separators) Digits(text string) (number Value, ok bool) {
	text = strings.TrimSpace(text)
	if len(text) > maxDigits {
		return Value{}, false
	}
	plain, ok := s.normalize(text)
	if !ok {
		return Value{}, false
	}
	f, err := parseFloat(plain)
	if math.Abs(f) >= maxExact {
		if i, err := strconv.ParseInt(plain, 10, 64); err == nil && (i > maxExact || i < -maxExact) {
			return NewInt(i), true
		}
	}
	return Value{kind: Double, bits: math.Float64bits(f), text: plain}, err == nil
}

func (s Separators) parse(text string) (Value, error) {
	if number, ok := s.Digits(text); ok {
		return number, nil
	}
	switch {
	case NewText(text).IsNoReading():
		return NewNull(), nil
	case isOneOf(text, "on", "true", "online", "open"):
		return NewDouble(1), nil
	case isOneOf(text, "off", "false", "offline", "closed"):
		return NewDouble(0), nil
	case len(text) <= maxDigits && separatedDigits.MatchString(text):
		return Value{}, fmt.Errorf("%.80q is not a number: %w", text, ErrSeparators)
	}
	return Value{}, fmt.Errorf("%.80q is not a number", text)
}

// normalize rewrites text for strconv, and keeps out what that reads beyond
// decimal notation: hex, underscores and infinities.
func (s Separators) normalize(text string) (string, bool) {
	text = strings.Replace(text, "−", "-", 1)
	if s != (Separators{}) {
		decimal := "."
		if s.Decimal != 0 {
			decimal = string(s.Decimal)
		}
		whole, fraction, hasFraction := strings.Cut(text, decimal)
		whole, ok := s.ungroup(whole)
		if !ok || strings.Contains(whole, ".") {
			return "", false
		}
		text = whole
		if hasFraction {
			text += "." + fraction
		}
	}
	return text, strings.Trim(text, "0123456789+-.eE") == "" && !strings.Contains(text, "_")
}

// ungroup takes groups of three only, or of two before the last as in India, so that 1,5 is never 15.
func (s Separators) ungroup(whole string) (string, bool) {
	if s.Group == 0 {
		return whole, true
	}
	if unicode.IsSpace(s.Group) {
		for _, space := range []string{" ", "\u00a0", "\u202f"} {
			whole = strings.ReplaceAll(whole, space, string(s.Group))
		}
	}
	groups := strings.Split(whole, string(s.Group))
	if len(groups) == 1 {
		return whole, true
	}
	if first := strings.TrimLeft(groups[0], "+-"); first == "" || first[0] == '0' || len(first) > 3 {
		return "", false
	}
	for i, group := range groups[1:] {
		if isLast := i == len(groups)-2; len(group) != 3 && (isLast || len(group) != 2) {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}

func isOneOf(text string, words ...string) bool {
	for _, word := range words {
		if len(text) == len(word) && strings.EqualFold(text, word) {
			return true
		}
	}
	return false
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
