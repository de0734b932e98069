package jinja

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	// dataToken is text outside of tags.
	dataToken
	nameToken
	numberToken
	stringToken
	// signToken is an operator, a bracket, or the start or end of a tag.
	signToken
)

type token struct {
	kind tokenKind
	text string
}

var (
	tagStart      = regexp.MustCompile(`\{[{%#][-+]?`)
	namePattern   = regexp.MustCompile(`^[\pL_][\pL\pN_]*`)
	numberPattern = regexp.MustCompile(`^(?i:0x[\da-f_]+|0b[01_]+|0o[0-7_]+|\d[\d_]*(\.\d[\d_]*)?(e[-+]?\d+)?)`)
	indexPattern  = regexp.MustCompile(`^\d+`)
	stringPattern = regexp.MustCompile(`^(?s:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`)
	signPattern   = regexp.MustCompile(`^(?:\*\*|//|[=!<>]=|[-+*/%~<>=.,:|()\[\]{}])`)
)

var errOpenTag = errors.New("a tag is not closed")

type lexer struct {
	rest   string
	tokens []token
}

func tokenize(source string) ([]token, error) {
	l := lexer{rest: source}
	for {
		at := tagStart.FindStringIndex(l.rest)
		if at == nil {
			l.addData(l.rest)
			return l.tokens, nil
		}
		data := l.rest[:at[0]]
		opener := l.rest[at[0]:at[1]]
		l.rest = l.rest[at[1]:]
		if strings.HasSuffix(opener, "-") {
			data = strings.TrimRightFunc(data, unicode.IsSpace)
		}
		l.addData(data)

		var err error
		switch opener[:2] {
		case "{#":
			err = l.comment()
		case "{%":
			err = l.tag("{%", "%}")
		default:
			err = l.tag("{{", "}}")
		}
		if err != nil {
			return nil, err
		}
	}
}

func (l *lexer) addData(data string) {
	if data != "" {
		l.tokens = append(l.tokens, token{dataToken, data})
	}
}

func (l *lexer) skipSpace() { l.rest = strings.TrimLeftFunc(l.rest, unicode.IsSpace) }

func (l *lexer) comment() error {
	comment, rest, isClosed := strings.Cut(l.rest, "#}")
	if !isClosed {
		return errOpenTag
	}
	l.rest = rest
	if strings.HasSuffix(comment, "-") {
		l.skipSpace()
	}
	return nil
}

func (l *lexer) tag(opener, closer string) error {
	l.tokens = append(l.tokens, token{signToken, opener})
	// Inside a map, }} closes maps and not the tag.
	openMaps := 0
	for {
		l.skipSpace()
		if openMaps == 0 && l.closes(closer) {
			l.tokens = append(l.tokens, token{signToken, closer})
			return nil
		}
		next, err := l.next()
		if err != nil {
			return err
		}
		l.tokens = append(l.tokens, next)
		switch next {
		case token{signToken, "{"}:
			openMaps++
		case token{signToken, "}"}:
			openMaps--
		}
	}
}

// closes takes the end of a tag, if that comes next.
func (l *lexer) closes(closer string) bool {
	rest, trims := strings.CutPrefix(l.rest, "-")
	rest, found := strings.CutPrefix(rest, closer)
	if !found {
		return false
	}
	l.rest = rest
	if trims {
		l.skipSpace()
	}
	return true
}

func (l *lexer) next() (token, error) {
	if l.rest == "" {
		return token{}, errOpenTag
	}
	kind, pattern := signToken, signPattern
	switch first := l.rest[0]; {
	case first == '"' || first == '\'':
		kind, pattern = stringToken, stringPattern
	case '0' <= first && first <= '9' && l.tokens[len(l.tokens)-1] == token{signToken, "."}:
		// a.0.1 has two indexes, and no fraction.
		kind, pattern = numberToken, indexPattern
	case '0' <= first && first <= '9':
		kind, pattern = numberToken, numberPattern
	case first == '_' || first >= 0x80 || unicode.IsLetter(rune(first)):
		kind, pattern = nameToken, namePattern
	}
	matched := pattern.FindString(l.rest)
	if matched == "" {
		return token{}, fmt.Errorf("unexpected %.1q", l.rest)
	}
	l.rest = l.rest[len(matched):]
	if kind == stringToken {
		matched = unescape(matched[1 : len(matched)-1])
	}
	return token{kind, matched}, nil
}

// unescape keeps the backslash of an unknown escape, as Python does.
func unescape(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted
	}
	var plain strings.Builder
	for quoted != "" {
		quote := byte('"')
		if strings.HasPrefix(quoted, `\'`) {
			quote = '\''
		}
		char, _, rest, err := strconv.UnquoteChar(quoted, quote)
		if err != nil {
			char = rune(quoted[0])
			rest = quoted[1:]
		}
		plain.WriteRune(char)
		quoted = rest
	}
	return plain.String()
}
