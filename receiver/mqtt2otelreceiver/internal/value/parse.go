package value

import (
	"errors"
	"strings"
)

// The errors of Parse. They hold no text from the message.
var (
	ErrNotJSON = errors.New("not JSON")
	ErrTooDeep = errors.New("the payload is nested deeper than limits.payload_depth")
	// ErrTooLarge marks a payload that grows past a limit as it is decoded. No error that wraps it holds text from the message.
	ErrTooLarge = errors.New("the payload is too large")
)

// maxIndexedAtOnce is the longest text that Parse indexes whole. In a longer one, Get indexes what it needs.
const maxIndexedAtOnce = 4096

// Parse is Reset for text that may be JSON (RFC 8259). It checks and indexes the text in one pass.
// The text must be valid UTF-8. After an error the root is absent.
func (d *Document) Parse(text string, maxDepth int) error {
	d.Reset(Value{})
	d.open = d.open[:0]
	p := parser{document: d, text: text, depthLeft: maxDepth, indexes: len(text) <= maxIndexedAtOnce}
	if start := p.skipSpace(0); start > 0 {
		p.text = text[start:]
	}
	end := p.value(0)
	switch {
	case p.depthLeft < 0:
		return ErrTooDeep
	case end == invalid || p.skipSpace(end) < len(p.text):
		return ErrNotJSON
	}
	d.root = FromJSON(p.text[:end])
	d.nodes[0] = node{value: newSpan(0, end), members: p.members}
	return nil
}

// invalid stands in for the end of something that is not JSON.
const invalid = -1

// parser's methods take the position at which something starts, and return its end.
type parser struct {
	document  *Document
	text      string
	depthLeft int
	indexes   bool
	// members are those of the container that ended last.
	members span
}

// peek gives 0 at the end of the text.
func (p *parser) peek(i int) byte {
	if uint(i) < uint(len(p.text)) {
		return p.text[i]
	}
	return 0
}

func (p *parser) skipSpace(i int) int {
	for c := p.peek(i); c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); c = p.peek(i) {
		i++
	}
	return i
}

func (p *parser) value(i int) int {
	switch p.peek(i) {
	case '"':
		end, _ := p.quoted(i)
		return end
	case '{':
		return p.container(i, '}')
	case '[':
		return p.container(i, ']')
	case 't':
		return p.word(i, "true")
	case 'f':
		return p.word(i, "false")
	case 'n':
		return p.word(i, "null")
	}
	return p.number(i)
}

func (p *parser) container(i int, closer byte) int {
	p.depthLeft--
	if p.depthLeft < 0 {
		return invalid
	}
	d := p.document
	first := len(d.open)
	i = p.skipSpace(i + 1)
	for more := p.peek(i) != closer; more; {
		var member node
		if closer == '}' {
			i = p.key(i, &member)
			if i == invalid {
				return invalid
			}
		}
		end := p.value(i)
		if end == invalid {
			return invalid
		}
		if p.indexes {
			member.value = newSpan(i, end)
			member.members = p.members
			d.open = append(d.open, member)
		}
		i = p.skipSpace(end)
		more = p.peek(i) == ','
		if more {
			i = p.skipSpace(i + 1)
		}
	}
	if p.peek(i) != closer {
		return invalid
	}
	p.depthLeft++
	if p.indexes {
		p.members = newSpan(len(d.nodes), len(d.nodes)+len(d.open)-first)
		d.nodes = append(d.nodes, d.open[first:]...)
		d.open = d.open[:first]
	}
	return i + 1
}

// key returns the start of the value after the key.
func (p *parser) key(i int, n *node) int {
	if p.peek(i) != '"' {
		return invalid
	}
	end, hasEscapes := p.quoted(i)
	n.key = newSpan(i, end)
	n.keyHasEscapes = hasEscapes
	i = p.skipSpace(end)
	if p.peek(i) != ':' {
		return invalid
	}
	return p.skipSpace(i + 1)
}

func (p *parser) quoted(i int) (end int, hasEscapes bool) {
	text := p.text
	for i++; i < len(text); i++ {
		i += plainPrefix(text[i:])
		switch p.peek(i) {
		case '"':
			return i + 1, hasEscapes
		case '\\':
			i++
			hasEscapes = true
			isUnicode := p.peek(i) == 'u' && i+5 <= len(text) && strings.Trim(text[i+1:i+5], "0123456789abcdefABCDEF") == ""
			if !isUnicode && strings.IndexByte(`"\/bfnrt`, p.peek(i)) < 0 {
				return invalid, false
			}
		default:
			return invalid, false
		}
	}
	return invalid, false
}

// standsForItself marks the bytes that need no care in a string.
var standsForItself = func() (table [256]bool) {
	for c := range table {
		table[c] = c >= ' ' && c != '"' && c != '\\'
	}
	return table
}()

// plainPrefix counts the bytes at the start of text that stand for themselves.
func plainPrefix(text string) int {
	for i := range len(text) {
		if !standsForItself[text[i]] {
			return i
		}
	}
	return len(text)
}

func (p *parser) word(i int, word string) int {
	if !strings.HasPrefix(p.text[i:], word) {
		return invalid
	}
	return i + len(word)
}

func (p *parser) number(i int) int {
	if p.peek(i) == '-' {
		i++
	}
	if p.peek(i) == '0' {
		i++
	} else {
		i = p.digits(i)
	}
	if p.peek(i) == '.' {
		i = p.digits(i + 1)
	}
	if c := p.peek(i); c == 'e' || c == 'E' {
		i++
		if p.peek(i) == '+' || p.peek(i) == '-' {
			i++
		}
		i = p.digits(i)
	}
	return i
}

func (p *parser) digits(start int) int {
	i := start
	for p.peek(i)-'0' <= 9 {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}
