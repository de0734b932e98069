package decode

import (
	"iter"

	"github.com/antchfx/xmlquery"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// Payload is the payload at hand as one Decoder reads it. Nothing is decoded
// before it is read, or twice.
type Payload struct {
	Decoder *Decoder
	// Budget is charged for all that is done to the payload.
	Budget *value.Budget

	raw       string
	document  value.Document
	isDecoded bool
	err       error
	// These are empty until first asked for.
	text string
	xml  *xmlquery.Node
}

// Reset moves on to the next payload.
func (p *Payload) Reset(msg *message.Message) { p.reset(msg.Payload) }

func (p *Payload) reset(raw string) {
	p.raw, p.isDecoded, p.err, p.text, p.xml = raw, false, nil, "", nil
}

// Splits reports whether the payload must be read through Documents.
func (p *Payload) Splits() bool { return p.Decoder.Splits() }

// Documents has the Payload stand for each of its documents in turn. There may be none. An error ends them.
func (p *Payload) Documents() iter.Seq[error] {
	return func(yield func(error) bool) {
		defer p.reset(p.raw)
		for _, part := range p.Decoder.Split(p.raw) {
			p.reset(part.Text)
			p.document.Reset(part.Data)
			if p.isDecoded, p.text = true, part.Text; !yield(nil) {
				return
			}
		}
	}
}

// Bytes returns the payload as it is once decompressed.
func (p *Payload) Bytes() (string, error) { return p.raw, nil }

// Get follows a path into the decoded payload.
func (p *Payload) Get(path []value.Step) (value.Value, error) {
	if !p.isDecoded {
		var data value.Value
		data, p.err = p.Decoder.Decode(p.raw)
		p.document.Reset(data)
		p.isDecoded = true
	}
	if p.err != nil {
		return value.Value{}, p.err
	}
	p.document.Effort = 0
	v := p.document.Get(path, p.Decoder.Dialect())
	return v, p.Budget.Spend(p.document.Effort)
}

// IsNoReading reports whether the payload was read and is, as a whole, no reading.
func (p *Payload) IsNoReading() bool {
	return p.isDecoded && p.document.Get(nil, value.Exact).IsNoReading()
}

// Text returns the payload as text.
func (p *Payload) Text() (string, error) {
	if p.text == "" {
		p.text = p.Decoder.Text(p.raw)
	}
	return p.text, nil
}

// XML returns the payload as an XML document, whatever the format.
func (p *Payload) XML() (document *xmlquery.Node, err error) {
	if p.xml == nil {
		p.xml, err = p.Decoder.XML(p.raw)
	}
	return p.xml, err
}
