package decode

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// lineProtocolCost is charged for each byte.
const lineProtocolCost = 8

// token says where a part of a line ends, and what a backslash does in it. Before any other byte, a backslash is itself.
type token struct {
	// stops is set for the backslash too.
	stops [256]bool
	// A byte of escaped stands, after a backslash, for the byte of meant at the same position.
	escaped, meant string
}

func newToken(ends, escaped, meant string) *token {
	t := &token{escaped: escaped, meant: meant}
	for _, c := range []byte(ends + `\`) {
		t.stops[c] = true
	}
	return t
}

var (
	measurementToken = newToken(", \t\r\n\x00", ", ", ", ")
	// nameToken is the key of a tag or a field, or the value of a tag.
	nameToken   = newToken(",= \t\r\n\x00", ",= ", ",= ")
	stringToken = newToken(`"`, `"\nrt`, "\"\\\n\r\t")
	// bareToken is a number, a boolean or a timestamp.
	bareToken = newToken(", \r\n", "", "")
)

func parseLineProtocol(p *Payload) (value.Value, error) {
	text, err := p.Text()
	if err != nil {
		return value.Value{}, err
	}
	data, err := p.build(len(text), func(w *writer) {
		r := lineReader{text: text, rest: text, w: w}
		w.spend(lineProtocolCost * len(text))
		r.lines()
	})
	return data, malformed("line protocol", err)
}

// lineReader reads InfluxDB's line protocol. InfluxData's own decoder is slower, and drops the rest of a line
// after one nan. The tests check that the two agree otherwise.
type lineReader struct {
	// rest is the end of text that is still to be read.
	text, rest string
	w          *writer
}

func (r *lineReader) lines() {
	r.w.begin(value.List)
	for r.rest != "" && r.w.err == nil {
		switch r.rest[0] {
		case ' ', '\t', '\r', '\n':
			r.rest = r.rest[1:]
		case '#':
			_, r.rest = cutLine(r.rest)
		default:
			r.line()
		}
	}
}

func (r *lineReader) line() {
	r.w.begin(value.Map)
	r.w.put("measurement", value.NewText(r.name(measurementToken, "a measurement")))
	r.w.key("tags")
	r.w.begin(value.Map)
	for r.skip(',') {
		r.key("a tag")
		r.w.add(value.NewText(r.name(nameToken, "the value of a tag")))
	}
	r.w.end()
	if !r.skipSpaces() {
		r.expected("a space and a field")
	}
	r.w.key("fields")
	r.w.begin(value.Map)
	for more := true; more; more = r.skip(',') {
		r.key("a field")
		r.field()
	}
	r.w.end()
	r.w.put("timestamp", r.timestamp())
	r.w.end()
	r.skipSpaces()
	if !r.atLineEnd() {
		r.expected("the end of the line")
	}
}

func (r *lineReader) key(of string) {
	r.w.key(r.name(nameToken, of))
	if !r.skip('=') {
		r.expected(`"="`)
	}
}

func (r *lineReader) name(t *token, what string) string {
	name := r.take(t)
	if name == "" {
		r.expected(what)
	}
	return name
}

func (r *lineReader) field() {
	if r.skip('"') {
		text := r.take(stringToken)
		if !r.skip('"') {
			r.expected("a closing quote")
		}
		r.w.add(value.NewText(text))
		return
	}
	start := r.rest
	word := r.take(bareToken)
	if digits, isInt := strings.CutSuffix(word, "i"); isShortNumber(digits) && (!isInt || countDigits(digits) == len(digits)) {
		r.w.addDigits(digits)
		return
	}
	r.w.spend(numberCost(word))
	v, ok := parseField(word)
	if !ok {
		r.rest = start
		r.expected("a number, a boolean or a string in quotes")
	}
	r.w.add(v)
}

// parseField also takes nan and the infinities, as a device's printf writes them. They become null.
func parseField(word string) (_ value.Value, ok bool) {
	switch word {
	case "t", "T", "true", "True", "TRUE":
		return value.NewBool(true), true
	case "f", "F", "false", "False", "FALSE":
		return value.NewBool(false), true
	}
	if digits, isInt := strings.CutSuffix(word, "i"); isInt {
		n, err := strconv.ParseInt(digits, 10, 64)
		return value.NewInt(n), err == nil
	}
	if digits, isUnsigned := strings.CutSuffix(word, "u"); isUnsigned {
		n, err := strconv.ParseUint(digits, 10, 64)
		return value.NewUnsigned(n), err == nil
	}
	_, digits := cutSign(word)
	f, err := strconv.ParseFloat(word, 64)
	if err != nil && strings.EqualFold(digits, "nan") {
		return value.NewNull(), true
	}
	return value.NewDouble(f), err == nil
}

// timestamp gives null for a line that has none, so that a rule takes the arrival time.
func (r *lineReader) timestamp() value.Value {
	if !r.skipSpaces() || r.atLineEnd() {
		return value.NewNull()
	}
	start := r.rest
	n, err := strconv.ParseInt(r.take(bareToken), 10, 64)
	if err != nil {
		r.rest = start
		r.expected("a timestamp that is a 64-bit integer")
	}
	return value.NewInt(n)
}

// take returns the token that starts here, without its escapes.
func (r *lineReader) take(t *token) string {
	var unescaped []byte
	text := r.rest
	end := 0
	for {
		for end < len(text) && !t.stops[text[end]] {
			end++
		}
		if end == len(text) || text[end] != '\\' {
			break
		}
		end++
		if end == len(text) {
			break
		}
		if i := strings.IndexByte(t.escaped, text[end]); i >= 0 {
			unescaped = append(unescaped, text[:end-1]...)
			unescaped = append(unescaped, t.meant[i])
			text = text[end+1:]
			end = 0
		}
	}
	r.rest = text[end:]
	if unescaped == nil {
		return text[:end]
	}
	return textOf(append(unescaped, text[:end]...))
}

// skip reports false after an error, which ends every loop.
func (r *lineReader) skip(c byte) bool {
	if r.rest == "" || r.rest[0] != c || r.w.err != nil {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *lineReader) skipSpaces() (found bool) {
	for r.skip(' ') {
		found = true
	}
	return found
}

func (r *lineReader) atLineEnd() bool { return r.rest == "" || r.rest[0] == '\n' || r.rest[0] == '\r' }

func (r *lineReader) expected(what string) {
	if r.w.err != nil {
		return
	}
	cause := errors.New("it is missing")
	if r.rest == "" {
		cause = errCutShort
	} else if line, _ := cutLine(r.rest); line != "" {
		cause = fmt.Errorf("found %.40q", line)
	}
	r.w.fail(fmt.Errorf("line %d needs %s: %w", strings.Count(r.text[:len(r.text)-len(r.rest)], "\n")+1, what, cause))
}
