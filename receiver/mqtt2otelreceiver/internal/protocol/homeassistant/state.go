package homeassistant

import (
	"errors"
	"math"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/discovery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/protocol/homeassistant/jinja"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The kinds of discovery.Format. They are saved, so they must keep their text.
const (
	// undeclaredKind is a sensor that is not announced as a number. It gives its state if that is one.
	undeclaredKind = "undeclared"
	// numberKind may have the payload that resets it as Off.
	numberKind = "number"
	// positionKind is a number, or a JSON object that has it as position.
	positionKind     = "position"
	binaryKind       = "binary"
	wordKind         = "word"
	availabilityKind = "availability"
)

// state is what an entity's template, or the lack of one, makes of a payload.
type state struct {
	result jinja.Result
	// isRaw is true if the payload itself is the state.
	isRaw   bool
	payload *discovery.Payload
}

func (s *state) text() string {
	if s.isRaw {
		return strings.TrimSpace(s.payload.Text())
	}
	return s.result.Text()
}

// NewReader implements discovery.Dialect.
func (d *dialect) NewReader(format discovery.Format) (discovery.Reader, error) {
	interpret := interpreter(format)
	if format.Template == "" {
		return func(p *discovery.Payload) (value.Value, error) { return interpret(state{isRaw: true, payload: p}) }, nil
	}
	template, err := d.templates.compile(format.Template)
	if err != nil {
		return nil, err
	}
	// For availability, the else of a template is a real answer: a device that leaves out a key says that the entity is gone.
	takesDummies := format.Kind == availabilityKind
	// Where a template meets something undefined, Home Assistant compares the payload itself. So a plain "online" passes a JSON template.
	fallsBack := format.Kind == availabilityKind || format.Kind == binaryKind
	return func(p *discovery.Payload) (value.Value, error) {
		result, err := d.renderer.Render(template, p, &p.Budget)
		switch {
		case err == nil && (takesDummies || !result.IsDummy):
			return interpret(state{result: result, payload: p})
		case errors.Is(err, jinja.ErrUndefined) && fallsBack:
			return interpret(state{isRaw: true, payload: p})
		case errors.Is(err, jinja.ErrUndefined) || p.Text() == "":
			return value.Value{}, nil
		}
		return value.Value{}, err
	}, nil
}

func interpreter(format discovery.Format) func(state) (value.Value, error) {
	on, off := format.On, format.Off
	switch format.Kind {
	case binaryKind, availabilityKind:
		return func(s state) (value.Value, error) { return readBinary(s.text(), on, off), nil }
	case wordKind:
		return readWord
	case undeclaredKind:
		return readUndeclared
	case positionKind:
		return readPosition
	}
	if off == "" || off == noneText {
		return readNumber
	}
	return func(s state) (value.Value, error) {
		if s.text() == off {
			return value.NewNull(), nil
		}
		return readNumber(s)
	}
}

func readBinary(text, on, off string) value.Value {
	switch text {
	case on:
		return value.NewBool(true)
	case off:
		return value.NewBool(false)
	case noneText:
		return value.NewNull()
	}
	return value.Value{}
}

func readWord(s state) (value.Value, error) {
	text := s.text()
	if text == noneText {
		return value.NewNull(), nil
	}
	return value.NewText(text), nil
}

func readNumber(s state) (value.Value, error) {
	if number, isNumber := s.result.Number(); isNumber && !math.IsInf(number.Float(), 0) {
		return number, nil
	}
	text := s.text()
	switch strings.ToLower(text) {
	case "":
		return value.Value{}, nil
	case "unknown", "unavailable":
		// Home Assistant's own words for no reading, which devices send too.
		return value.NewNull(), nil
	}
	return discovery.Number(text)
}

// readUndeclared takes no text of a JSON document for a number, since that may well be a version or a code.
func readUndeclared(s state) (value.Value, error) {
	if s.result.IsCopiedText() && s.payload.JSON().Root().IsContainer() {
		return value.NewNull(), nil
	}
	number, err := readNumber(s)
	if errors.Is(err, discovery.ErrNotNumeric) {
		return value.NewNull(), nil
	}
	return number, err
}

func readPosition(s state) (value.Value, error) {
	var document value.Document
	if document.Parse(s.text(), maxDepth) != nil || document.Root().Kind() != value.Map {
		return readNumber(s)
	}
	position := document.Get([]value.Step{{Key: "position"}}, value.Exact)
	if position.IsNil() {
		return position, nil
	}
	return discovery.Number(position.String())
}

// maxCachedSize bounds the memory of a templateCache.
const maxCachedSize = 2 << 20

// templateCache lets the entities of many devices share one compiled template.
type templateCache struct {
	bySource map[string]*jinja.Template
	size     int
}

func (c *templateCache) compile(source string) (*jinja.Template, error) {
	if template := c.bySource[source]; template != nil {
		return template, nil
	}
	template, err := jinja.Compile(source)
	if err != nil {
		return nil, err
	}
	if c.bySource == nil || c.size > maxCachedSize {
		*c = templateCache{bySource: map[string]*jinja.Template{}}
	}
	c.bySource[source] = template
	c.size += len(source) + template.Size()
	return template, nil
}
