package discovery

import (
	"errors"
	"math"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

const (
	// A reader may do workPerByte units of work for each byte of the payload, and baseWork besides.
	// So one costly template leaves the rule's budget to the other entities.
	workPerByte = 64
	baseWork    = 1 << 18
)

// ErrNotNumeric is the error of a Reader that should give a number, and finds none.
var ErrNotNumeric = errors.New("the entity is announced as a number, and its value is none")

// Payload is that of one message. All entities of a topic share it, so that it is parsed once.
type Payload struct {
	// Budget is that of the Reader at work.
	Budget value.Budget

	text     string
	document value.Document
	isParsed bool
	maxDepth int
}

// TextOf returns a payload as valid UTF-8, without a byte order mark.
func TextOf(payload string) string { return value.ValidText(strings.TrimPrefix(payload, "\ufeff")) }

func (p *Payload) reset(payload string) {
	p.text = TextOf(payload)
	p.isParsed = false
}

// Text returns the payload as valid UTF-8.
func (p *Payload) Text() string { return p.text }

// JSON returns a document whose root is absent if the payload is not JSON.
func (p *Payload) JSON() *value.Document {
	if !p.isParsed {
		p.isParsed = true
		_ = p.document.Parse(p.text, p.maxDepth) // An error leaves the root absent.
	}
	return &p.document
}

// read runs a reader, and charges its work to the message's budget.
func (p *Payload) read(reader Reader, budget *value.Budget) (value.Value, error) {
	p.Budget.Renew()
	p.Budget.SetLimit(min(baseWork+workPerByte*len(p.text), budget.Left()))
	v, err := reader(p)
	if overrun := budget.Spend(p.Budget.Spent() + 1); overrun != nil {
		return value.Value{}, overrun
	}
	return v, err
}

// Number reads text as a number. It gives null for nan, by which devices say that they have no reading.
func Number(text string) (value.Value, error) {
	number, isNumber := value.Separators{}.Digits(text)
	switch {
	case isNumber && !math.IsInf(number.Float(), 0):
		return number, nil
	case value.NewText(text).IsNoReading():
		return value.NewNull(), nil
	}
	return value.Value{}, ErrNotNumeric
}
