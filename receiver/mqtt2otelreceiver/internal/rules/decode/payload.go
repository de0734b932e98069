package decode

import (
	"errors"
	"iter"
	"strings"

	"github.com/antchfx/xmlquery"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Payload is the payload at hand as one Decoder reads it. Nothing is decoded
// before it is read, or twice, however many rules read it. It holds all the scratch, so each goroutine needs its own.
type Payload struct {
	Decoder *Decoder
	// Budget is charged for all that is done to the payload.
	Budget *value.Budget

	message *message.Message
	stages  stages

	// These keep their memory from one payload to the next.
	document value.Document
	writer   writer
	inflater inflater
}

// stages holds what has been made of the payload so far.
type stages struct {
	content stage[string]
	// utf8 is the text with its padding, and text is without.
	utf8, text stage[string]
	xml        stage[*xmlquery.Node]
	// The result of decoded is in Payload.document.
	decoded stage[struct{}]
}

// stage is a result that is made when first asked for.
type stage[T any] struct {
	result T
	err    error
	isDone bool
	// allowance is the budget that was left for the attempt.
	allowance int
}

func done[T any](result T) stage[T] { return stage[T]{result: result, isDone: true} }

// get tries again only if the budget ran out and the rule that asks now has more of it.
func (s *stage[T]) get(p *Payload, produce func(*Payload) (T, error)) (T, error) {
	if !s.isDone || s.err != nil && errors.Is(s.err, value.ErrBudget) && p.Budget.Left() > s.allowance {
		s.allowance = p.Budget.Left()
		s.result, s.err = produce(p)
		s.isDone = true
	}
	return s.result, s.err
}

// Reset moves on to the next payload. The message must stay unchanged while it is read.
func (p *Payload) Reset(msg *message.Message) {
	p.message = msg
	p.stages = stages{}
	p.document.Use(value.Value{})
}

// Dialect says how paths read the payload's documents.
func (p *Payload) Dialect() value.Dialect { return p.Decoder.Dialect() }

// Splits reports whether the payload must be read through Documents.
func (p *Payload) Splits() bool { return p.Decoder.Splits() }

// Documents points the Payload at each of its documents in turn, and yields nil for each. If there is an error, it yields only that.
func (p *Payload) Documents() iter.Seq[error] {
	return func(yield func(error) bool) {
		parts, err := p.Decoder.split(p)
		if err != nil {
			yield(err)
			return
		}
		defer func(whole stages) { p.stages = whole }(p.stages)
		for _, part := range parts {
			text := done(part.text)
			p.stages = stages{content: text, utf8: text, text: text, decoded: done(struct{}{})}
			p.document.Reset(part.data)
			if !yield(nil) {
				return
			}
		}
	}
}

// Bytes returns the payload as it is once decompressed.
func (p *Payload) Bytes() (string, error) {
	if p.Decoder.compression == nil && !p.stages.content.isDone {
		return p.message.Payload, nil
	}
	return p.stages.content.get(p, decompress)
}

// Text returns the payload as valid UTF-8, without a byte order mark or trailing padding.
func (p *Payload) Text() (string, error) {
	return p.stages.text.get(p, func(p *Payload) (string, error) {
		text, err := p.paddedText()
		return strings.TrimRight(text, padding), err
	})
}

func (p *Payload) paddedText() (string, error) { return p.stages.utf8.get(p, toUTF8) }

func (p *Payload) trimmedText() (string, error) {
	text, err := p.Text()
	return strings.TrimSpace(text), err
}

// XML returns the payload as an XML document, whatever the format.
func (p *Payload) XML() (*xmlquery.Node, error) { return p.stages.xml.get(p, readXML) }

// Get follows a path into the decoded payload.
func (p *Payload) Get(path []value.Step) (value.Value, error) {
	if !p.isDecoded() {
		if _, err := p.stages.decoded.get(p, decodeDocument); err != nil {
			return value.Value{}, err
		}
	}
	p.document.Effort = 0
	v := p.document.Get(path, p.Decoder.Dialect())
	return v, p.Budget.Spend(p.document.Effort)
}

// NodeOf returns v for a walk, which is faster if v is the decoded payload.
func (p *Payload) NodeOf(v value.Value) value.Node { return p.document.NodeOf(v) }

// IsNoReading reports whether the payload was read and is, as a whole, no reading.
func (p *Payload) IsNoReading() bool {
	return p.isDecoded() && p.document.Get(nil, value.Exact).IsNoReading()
}

func (p *Payload) isDecoded() bool { return p.stages.decoded.isDone && p.stages.decoded.err == nil }

func decodeDocument(p *Payload) (struct{}, error) {
	data, err := p.Decoder.parse(p)
	switch {
	case err == nil || isLimit(err):
	case p.isWordForNoReading():
		data = value.NewNull()
		err = nil
	default:
		err = p.hintAtCompression(err)
	}
	// Most parsers have indexed the document already.
	p.document.Use(data)
	return struct{}{}, err
}

// isWordForNoReading reports whether the payload is just a word such as "nan", which is null in every text format.
func (p *Payload) isWordForNoReading() bool {
	if p.Decoder.format.binary {
		return false
	}
	text, err := p.trimmedText()
	return err == nil && value.NewText(text).IsNoReading()
}
