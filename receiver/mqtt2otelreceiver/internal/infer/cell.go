package infer

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/unit"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// kind is a set of the ways in which a plain value can be written.
type kind uint16

const (
	// kindNumber is a number, in JSON or in text.
	kindNumber kind = 1 << iota
	// kindQuantity is a number and a unit in one text.
	kindQuantity
	// kindSwitch is a boolean, or a word such as ON that a metric's value may be.
	kindSwitch
	kindText
	kindNull

	// The rest come on top of one of the above.

	// kindDigits is text of nothing but digits, and kindPadded such a text with needless zeros in front.
	kindDigits
	kindPadded
	// kindHex is hex digits, among them a letter.
	kindHex
	kindComma

	kindNumeric = kindNumber | kindQuantity
)

func (k kind) has(other kind) bool { return k&other != 0 }

// cell is one plain value of a payload.
type cell struct {
	row    *row
	raw    value.Value
	kind   kind
	number float64
	// unit is as written after a quantity.
	unit string
}

func (c cell) text() string { return c.raw.String() }

func (c cell) isWhole() bool { return c.number == math.Trunc(c.number) }

func (c cell) isBelowOne() bool { return c.kind.has(kindNumber) && c.number < 1 }

// literal returns the value as an expression writes it.
func (c cell) literal() string {
	switch {
	case c.raw.IsNil():
		return "nil"
	case c.raw.Kind() == value.Text:
		return strconv.Quote(c.text())
	}
	return c.text()
}

// maxNumberLength is the longest text that is looked at for a number.
const maxNumberLength = 32

var (
	quantityText = regexp.MustCompile(`^(-?\d+(?:\.\d+)?) ?([^\d\s.,:+-].{0,8})$`)
	commaText    = regexp.MustCompile(`^[-+]?\d[\d. ]*,\d+(\.\d+)? ?([^\d\s.,:;+-].{0,8})?$`)
	switchWords  = lexicon.SetOf("switch_words")
	hexText      = regexp.MustCompile(`^(0[xX][[:xdigit:]]+|\d*[a-fA-F][[:xdigit:]]*)$`)
)

func newCell(r *row, v value.Value) cell {
	c := cell{row: r, raw: v, kind: kindText}
	switch {
	case v.IsNumber():
		c.kind = kindNumber
		c.number = v.Float()
	case v.Kind() == value.Bool:
		c.kind = kindSwitch
	case v.IsNoReading():
		c.kind = kindNull
	case len(v.String()) <= maxNumberLength:
		c.readText(strings.TrimSpace(v.String()))
	}
	return c
}

func (c *cell) readText(text string) {
	number, isNumber := value.Separators{}.Digits(text)
	quantity := quantityText.FindStringSubmatch(text)
	switch {
	case commaText.MatchString(text):
		c.kind = kindText | kindComma
	case isNumber:
		c.kind = kindNumber
		c.number = number.Float()
	case switchWords[strings.ToLower(text)]:
		c.kind = kindSwitch
	case quantity != nil && unit.UCUM(quantity[2]) != "":
		c.kind = kindQuantity
		c.number, _ = strconv.ParseFloat(quantity[1], 64) // The pattern admits only numbers.
		c.unit = quantity[2]
	}
	switch {
	case hexText.MatchString(text):
		c.kind |= kindHex
	case strings.Trim(text, "0123456789") != "":
	case len(text) >= 4 && text[0] == '0':
		c.kind |= kindDigits | kindPadded
	default:
		c.kind |= kindDigits
	}
}

func isLink(text string) bool { return strings.Contains(text, "://") }
