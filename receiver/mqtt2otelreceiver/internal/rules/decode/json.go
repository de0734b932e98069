package decode

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// strictJSONCost is charged for each byte of JSON that is checked in place.
const strictJSONCost = 2

// maxReread bounds the sound JSON that is read again to find the format that would take what follows it.
const maxReread = 256 << 10

func parseJSON(p *Payload) (value.Value, error) {
	return readJSON(p, func(p *Payload, text string) (value.Value, error) {
		data, err := rewriteJSON(p, text, plainJSON)
		if err != nil && !isLimit(err) {
			err = explainJSON(p, text, err)
		}
		return data, err
	})
}

func parseJSON5(p *Payload) (value.Value, error) {
	return readJSON(p, func(p *Payload, text string) (value.Value, error) {
		data, err := rewriteJSON(p, text, json5)
		return data, malformed("JSON5", err)
	})
}

func parseJSONLines(p *Payload) (value.Value, error) {
	text, err := p.Text()
	if err != nil {
		return value.Value{}, err
	}
	data, err := rewriteJSON(p, text, jsonLines)
	return data, malformed("a sequence of JSON documents", err)
}

// readJSON checks and indexes strict JSON in place, and hands any other text to otherwise.
func readJSON(p *Payload, otherwise func(p *Payload, text string) (value.Value, error)) (value.Value, error) {
	text, err := p.trimmedText()
	if err == nil {
		err = p.Budget.Spend(strictJSONCost * len(text))
	}
	if err != nil {
		return value.Value{}, err
	}
	if err := p.document.Parse(text, p.Decoder.maxDepth); !errors.Is(err, value.ErrNotJSON) {
		return p.document.Root(), err
	}
	return otherwise(p, text)
}

// explainJSON says what text is, if it is not JSON, and which key reads it.
func explainJSON(p *Payload, text string, cause error) error {
	reads := func(syntax jsonSyntax) bool {
		if fault, ok := errors.AsType[*syntaxError](cause); ok && fault.offset > maxReread {
			return false
		}
		_, err := rewriteJSON(p, text, syntax)
		return err == nil
	}
	opens := opensJSON(text)
	switch {
	case opens && errors.Is(cause, errCutShort):
		// text may be longer than what was sent, since it is repaired to UTF-8.
		sent, _ := p.Bytes()
		return value.Advise(fmt.Errorf("not JSON: %w, after %d bytes", cause, len(sent)), "check the size of the sender's buffer")
	case opens && reads(json5):
		return value.Advise(errors.New("not strict JSON"), "decode.format: json5 reads it")
	case opens && reads(jsonLines):
		return value.Advise(errors.New("not JSON, but several documents"), "decode.format: json_lines reads them")
	case looksLikeUTF16(text):
		return value.Advise(value.ErrNotJSON, "it looks like UTF-16, for which set decode.charset: utf-16le or utf-16be")
	case opens && !looksBinary(text[:min(len(text), 8)]):
		return malformed("JSON", cause)
	case strings.HasPrefix(text, "<"):
		return value.Advise(value.ErrNotJSON, "it looks like XML, for which set decode.format: xml")
	case looksBinary(text):
		return value.Advise(value.ErrNotJSON, "it looks binary, so set decode.compression or a binary decode.format such as cbor")
	case strings.Contains(text, `":`) && strings.ContainsAny(text[len(text)-1:], "}]"):
		return errors.New("not JSON; the start of the document is missing, or other text stands before it")
	}
	return value.Advise(value.ErrNotJSON, "for a plain value set decode.format: text")
}

func opensJSON(text string) bool { return text != "" && (text[0] == '{' || text[0] == '[') }

func looksLikeUTF16(text string) bool {
	text = strings.TrimPrefix(text, "\x00")
	return len(text) > 3 && strings.ContainsAny(text[:1], "{[") && text[1] == 0 && text[3] == 0
}

// looksBinary reports whether text starts with a byte that was not UTF-8, or has control characters.
func looksBinary(text string) bool {
	return strings.HasPrefix(text, string(utf8.RuneError)) || hasControlCharacters(text)
}
