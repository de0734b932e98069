package decode

import (
	"errors"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// protocolFormat is the format of each of Settings.Protocols. A payload alone does not say what it means there,
// so only a Decoder from WithDocument can read it.
var protocolFormat = format{
	binary:          true,
	neverCompressed: true,
	newParser: fixed(func(*Payload) (value.Value, error) {
		return value.Value{}, errors.New("the format needs what earlier messages have announced")
	}),
}

// WithDocument returns a copy of d that takes each payload's document from a protocol's catalog.
func (d *Decoder) WithDocument(document func(*value.Budget) (value.Value, error)) *Decoder {
	bound := *d
	bound.parse = func(p *Payload) (value.Value, error) { return document(p.Budget) }
	return &bound
}
