package ncalc

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

type tokenKind int

const (
	endToken tokenKind = iota
	numberToken
	stringToken
	dateToken
	parameterToken
	wordToken
	symbolToken
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

var (
	// tokenPattern has one group for each tokenKind, in their order.
	tokenPattern = regexp.MustCompile(`(?s)^(?:` +
		`(0[xX][[:xdigit:]]+|0[oO][0-7]+|0[bB][01]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)` +
		`|('(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")` +
		`|(#[^#]*#)` +
		`|(\[[^\]]*\]|\{[^}]*\})` +
		`|([\pL_][\pL\pN_]*)` +
		`|(\*\*|<<|>>|<=|>=|==|!=|<>|&&|\|\||\?\?|[-+*/%<>=!~&^|?:(),;]))`)
	escapePattern = regexp.MustCompile(`(?s)(?:\\u[[:xdigit:]]{4})+|\\.`)
	escapes       = map[byte]string{'\\': `\`, '\'': `'`, '"': `"`, 'n': "\n", 'r': "\r", 't': "\t", 'b': "\b", 'f': "\f"}
)

func tokenize(source string) ([]token, error) {
	var tokens []token
	for rest := source; ; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		next := token{offset: len(source) - len(rest)}
		if rest == "" {
			return append(tokens, next), nil
		}
		groups := tokenPattern.FindStringSubmatch(rest)
		if groups == nil {
			if strings.ContainsAny(rest[:1], `'"#[{`) {
				return nil, errorAt(next, "%s is not closed", rest[:1])
			}
			return nil, errorAt(next, "unexpected %q", string([]rune(rest)[0]))
		}
		next.kind = numberToken
		next.text = groups[0]
		for groups[next.kind] == "" {
			next.kind++
		}
		tokens = append(tokens, next)
		rest = rest[len(next.text):]
	}
}

// inner is a token's text without its quotes or brackets.
func (t token) inner() string { return t.text[1 : len(t.text)-1] }

func parseNumber(text string) (any, error) {
	if strings.ContainsAny(text, "xXoObB") {
		return strconv.ParseInt(text, 0, 64)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	return strconv.ParseFloat(text, 64)
}

// unescape keeps the backslash of an unknown escape, so that '\d' is a regular expression.
func unescape(text string) string {
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		if char, ok := escapes[escape[1]]; ok {
			return char
		}
		if len(escape) < len(`\u0000`) {
			return escape
		}
		var units []uint16
		for digits := range strings.SplitSeq(escape[2:], `\u`) {
			unit, _ := strconv.ParseUint(digits, 16, 16) // The pattern allows four hex digits only.
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func parseDate(text string) (any, error) {
	for _, layout := range []string{"2006/1/2", "2006/1/2 15:4:5", "1/2/2006", "1/2/2006 15:4:5"} {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	if clock, err := time.Parse("15:4:5", text); err == nil {
		return clock.Sub(clock.Truncate(24 * time.Hour)), nil
	}
	return nil, errors.New("expected a date such as #2026/01/31# or a time such as #20:42:00#")
}
