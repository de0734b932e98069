package expr

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// tokenPattern matches text in quotes, bytes, a number, a word, a comparison or any other character.
var tokenPattern = regexp.MustCompile(`^(?s:"(?:\\.|[^\\"])*"|0[xX][[:xdigit:]]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\w+|[=!<>]=|.)`)

// lexer steps through the tokens of a source. It is a small value, so a copy of it can look ahead.
type lexer struct {
	// token is the current one, and is empty at the end. rest is the source after it.
	token, rest string
}

func newLexer(source string) lexer {
	l := lexer{rest: source}
	l.next()
	return l
}

// next returns the current token and moves on.
func (l *lexer) next() string {
	current := l.token
	source := strings.TrimLeft(l.rest, " \t\r\n\f")
	l.token = tokenPattern.FindString(source)
	l.rest = source[len(l.token):]
	return current
}

// accept moves on if the current token is the given one.
func (l *lexer) accept(token string) bool {
	if l.token != token {
		return false
	}
	l.next()
	return true
}

// peek returns the token after the current one.
func (l *lexer) peek() string { return newLexer(l.rest).token }

func isWord(token string) bool {
	return isCapitalized(token) || token != "" && 'a' <= token[0] && token[0] <= 'z'
}

func isCapitalized(token string) bool { return token != "" && 'A' <= token[0] && token[0] <= 'Z' }

// literalOf reads a token that spells a value. For any other token the value is absent.
func literalOf(token string) (value.Value, error) {
	switch {
	case token == "nil":
		return value.NewNull(), nil
	case token == "true" || token == "false":
		return value.NewBool(token == "true"), nil
	case token == `"`:
		return value.Value{}, errors.New("a text has no closing quote")
	case strings.HasPrefix(token, `"`):
		return unquote(token)
	case strings.HasPrefix(token, "0x") || strings.HasPrefix(token, "0X"):
		return hexOf(token[len("0x"):])
	case token != "" && token != "." && strings.ContainsAny(token[:1], "0123456789."):
		return numberOf(token)
	}
	return value.Value{}, nil
}

// hexOf gives bytes, as OTTL does. An odd number of digits, which OTTL refuses, can only be meant as a number.
func hexOf(digits string) (value.Value, error) {
	if raw, err := hex.DecodeString(digits); err == nil {
		return value.NewBytes(string(raw)), nil
	}
	integer, err := strconv.ParseInt(digits, 16, 64)
	if err != nil {
		return value.Value{}, fmt.Errorf("the bytes 0x%.40s need an even number of hex digits", digits)
	}
	return value.NewInt(integer), nil
}

// hexAsNumber gives the integer that written bytes such as 0x0FFF spell, and any other node as it is.
func hexAsNumber(n node) node {
	fixed, isFixed := n.(*constant)
	if !isFixed || fixed.Kind() != value.Bytes {
		return n
	}
	integer, err := strconv.ParseInt(hex.EncodeToString([]byte(fixed.Raw())), 16, 64)
	if err != nil {
		return n
	}
	return newConstant(value.NewInt(integer))
}

func numberOf(token string) (value.Value, error) {
	if integer, err := strconv.ParseInt(token, 10, 64); err == nil {
		return value.NewInt(integer), nil
	}
	number, isNumber := value.Separators{}.Digits(token)
	if !isNumber {
		return value.Value{}, fmt.Errorf("the number %.40s is too large", token)
	}
	return value.NewDouble(number.Float()), nil
}

// unquote takes Go's escapes, as OTTL does. Unlike strconv.Unquote, it also takes a raw line break.
func unquote(token string) (value.Value, error) {
	var text strings.Builder
	rest := token[1 : len(token)-1]
	for rest != "" {
		char, _, tail, err := strconv.UnquoteChar(rest, '"')
		if err != nil {
			return value.Value{}, fmt.Errorf(`%.2s is no escape; write a backslash in a text as \\`, rest)
		}
		text.WriteRune(char)
		rest = tail
	}
	return value.NewText(text.String()), nil
}
