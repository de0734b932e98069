package decode

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// jsonSyntax is a relative of JSON. In each of them, nan and the infinities are null.
type jsonSyntax uint8

const (
	plainJSON jsonSyntax = iota
	// jsonLines is any number of documents, which become a list.
	jsonLines
	// json5 also takes Python's literals, leading zeros and raw control characters.
	json5
)

// rewriteCost is charged for each byte that is rewritten, which may become six.
const rewriteCost = 16

// rewriter turns a relative of JSON into strict JSON, in one pass.
type rewriter struct {
	// rest is the end of text that is still to be read.
	text, rest string
	out        []byte
	isJSON5    bool
	// depth counts the lists and maps that are open.
	depth, maxDepth int
}

func rewriteJSON(p *Payload, text string, syntax jsonSyntax) (value.Value, error) {
	if err := p.Budget.Spend(rewriteCost * len(text)); err != nil {
		return value.Value{}, err
	}
	r := rewriter{text: text, rest: text, out: make([]byte, 0, len(text)+2), isJSON5: syntax == json5, maxDepth: p.Decoder.maxDepth}
	var err error
	if syntax == jsonLines {
		err = r.documents()
	} else {
		err = r.document()
	}
	if err != nil {
		return value.Value{}, err
	}
	return value.FromJSON(string(r.out)), nil
}

func (r *rewriter) document() error {
	if err := r.value(); err != nil {
		return err
	}
	r.skipSpace()
	if r.rest != "" {
		return r.unexpected()
	}
	return nil
}

func (r *rewriter) documents() error {
	r.out = append(r.out, '[')
	r.skipSeparators()
	for r.rest != "" {
		if len(r.out) > 1 {
			r.out = append(r.out, ',')
		}
		if err := r.value(); err != nil {
			return err
		}
		r.skipSeparators()
	}
	r.out = append(r.out, ']')
	return nil
}

// skipSeparators also takes the record separator of RFC 7464, and what is left where files or C strings were joined.
func (r *rewriter) skipSeparators() { r.rest = strings.TrimLeft(r.rest, padding+"\x1e\ufeff") }

func (r *rewriter) value() error {
	r.skipSpace()
	switch {
	case r.accept('{'):
		return r.members('}', r.entry)
	case r.accept('['):
		return r.members(']', r.value)
	case r.atQuote():
		return r.quoted()
	}
	return r.literal()
}

func (r *rewriter) members(closer byte, member func() error) error {
	r.depth++
	if r.depth > r.maxDepth {
		return value.ErrTooDeep
	}
	for isFirst := true; ; isFirst = false {
		r.skipSpace()
		if r.accept(closer) {
			r.depth--
			return nil
		}
		if !isFirst {
			if !r.accept(',') {
				return r.unexpected()
			}
			r.skipSpace()
			if r.isJSON5 && r.at(closer) {
				r.out = r.out[:len(r.out)-1] // A trailing comma.
				continue
			}
		}
		if err := member(); err != nil {
			return err
		}
	}
}

func (r *rewriter) entry() error {
	if err := r.key(); err != nil {
		return err
	}
	r.skipSpace()
	if !r.accept(':') {
		return r.unexpected()
	}
	return r.value()
}

func (r *rewriter) key() error {
	if r.atQuote() {
		return r.quoted()
	}
	if !r.isJSON5 {
		return r.unexpected()
	}
	return r.identifier()
}

// identifier rewrites a key that has no quotes.
func (r *rewriter) identifier() error {
	before := len(r.rest)
	r.out = append(r.out, '"')
	for {
		r.copy(len(r.rest) - len(strings.TrimLeftFunc(r.rest, isIdentifierPart)))
		if !strings.HasPrefix(r.rest, `\u`) {
			break
		}
		if err := r.escape(); err != nil {
			return err
		}
	}
	if len(r.rest) == before {
		return r.unexpected()
	}
	r.out = append(r.out, '"')
	return nil
}

func isIdentifierPart(c rune) bool {
	return unicode.IsLetter(c) || c == '_' || c == '$' || unicode.IsDigit(c) ||
		c >= utf8.RuneSelf && (unicode.In(c, unicode.Nl, unicode.Mark, unicode.Pc) || c == '\u200c' || c == '\u200d')
}

// skipSpace also skips comments, but stops before one that has no end.
func (r *rewriter) skipSpace() {
	for r.at(' ') || r.at('\n') || r.at('\r') || r.at('\t') {
		r.rest = r.rest[1:]
	}
	for r.isJSON5 {
		r.rest = strings.TrimLeftFunc(r.rest, func(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' })
		if strings.HasPrefix(r.rest, "//") {
			_, r.rest = cutLine(r.rest)
			continue
		}
		comment, opens := strings.CutPrefix(r.rest, "/*")
		if !opens {
			return
		}
		_, rest, ends := strings.Cut(comment, "*/")
		if !ends {
			return
		}
		r.rest = rest
	}
}

func (r *rewriter) at(c byte) bool { return r.rest != "" && r.rest[0] == c }

func (r *rewriter) atQuote() bool { return r.at('"') || r.isJSON5 && r.at('\'') }

// accept copies the next byte if it is c, and reports whether it was.
func (r *rewriter) accept(c byte) bool {
	if !r.at(c) {
		return false
	}
	r.copy(1)
	return true
}

func (r *rewriter) copy(length int) {
	r.out = append(r.out, r.rest[:length]...)
	r.rest = r.rest[length:]
}

func (r *rewriter) replace(length int, with string) {
	r.out = append(r.out, with...)
	r.rest = r.rest[length:]
}

func (r *rewriter) unexpected() error {
	_, length := utf8.DecodeRuneInString(r.rest)
	return r.unexpectedText(length)
}

func (r *rewriter) unexpectedText(length int) error {
	if r.rest == "" {
		return errCutShort
	}
	before := r.text[:len(r.text)-len(r.rest)]
	return &syntaxError{
		text:   fmt.Sprintf("unexpected %.40q at byte %d, in line %d", r.rest[:length], len(before)+1, strings.Count(before, "\n")+1),
		offset: len(before),
	}
}

// syntaxError is a fault that comes after offset bytes of sound text.
type syntaxError struct {
	text   string
	offset int
}

func (e *syntaxError) Error() string { return e.text }
