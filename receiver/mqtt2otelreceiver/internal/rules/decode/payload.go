package decode

import (
	"github.com/antchfx/xmlquery"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// Payload is the payload at hand as one Decoder reads it. Nothing is decoded
// before it is read, or twice.
type Payload struct {
	Decoder *Decoder

	raw       string
	document  value.Document
	isDecoded bool
	err       error
	// These are empty until first asked for.
	text string
	xml  *xmlquery.Node
}

// Reset moves on to the next payload.
func (p *Payload) Reset(raw string) {
	p.raw, p.isDecoded, p.err, p.text, p.xml = raw, false, nil, "", nil
}

// ResetToPart moves on to one of the documents that Split gave.
func (p *Payload) ResetToPart(part Part) {
	p.Reset(part.Text)
	p.document.Reset(part.Data)
	p.isDecoded, p.text = true, part.Text
}

// Get follows a path into the decoded payload.
func (p *Payload) Get(path []value.Step) (value.Value, error) {
	if !p.isDecoded {
		var data value.Value
		data, p.err = p.Decoder.Decode(p.raw)
		p.document.Reset(data)
		p.isDecoded = true
	}
	return p.document.Get(path, p.Decoder.Dialect()), p.err
}

// TakeEffort returns what Get has cost since the last call, in about the time that a byte takes to scan.
func (p *Payload) TakeEffort() (effort int) {
	effort, p.document.Effort = p.document.Effort, 0
	return effort
}

// IsNoReading reports whether the payload was read and is, as a whole, no reading.
func (p *Payload) IsNoReading() bool {
	return p.isDecoded && p.document.Get(nil, value.Exact).IsNoReading()
}

// Text returns the payload as text.
func (p *Payload) Text() string {
	if p.text == "" {
		p.text = p.Decoder.Text(p.raw)
	}
	return p.text
}

// XML returns the payload as an XML document, whatever the format.
func (p *Payload) XML() (document *xmlquery.Node, err error) {
	if p.xml == nil {
		p.xml, err = p.Decoder.XML(p.raw)
	}
	return p.xml, err
}
