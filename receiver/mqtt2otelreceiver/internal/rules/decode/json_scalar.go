package decode

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const hexDigits = "0123456789abcdefABCDEF"

// quoted rewrites the string that starts here.
func (r *rewriter) quoted() error {
	quote := r.rest[0]
	r.replace(1, `"`)
	for {
		plain := 0
		for plain < len(r.rest) && r.rest[plain] >= ' ' && r.rest[plain] != quote && r.rest[plain] != '"' && r.rest[plain] != '\\' {
			plain++
		}
		r.copy(plain)
		switch {
		case r.at(quote):
			r.replace(1, `"`)
			return nil
		case r.at('\\'):
			if err := r.escape(); err != nil {
				return err
			}
		case r.rest == "" || !r.isJSON5:
			return r.unexpected()
		default:
			c := r.rest[0]
			r.replace(1, `\u00`)
			r.out = append(r.out, hexDigits[c>>4], hexDigits[c&0xf])
		}
	}
}

// escape rewrites the backslash that stands here, and what belongs to it.
func (r *rewriter) escape() error {
	c, size := utf8.DecodeRuneInString(r.rest[1:])
	switch {
	case size == 0:
		return errCutShort
	case strings.ContainsRune(`"\/bfnrt`, c):
		r.copy(2)
	case c == 'u':
		return r.hexEscape(`\u`, 4)
	case !r.isJSON5:
		return r.unexpectedText(1 + size)
	case c == 'x':
		return r.hexEscape(`\u00`, 2)
	case c == 'v':
		r.replace(2, `\u000b`)
	case c == '0' && countDigits(r.rest[2:]) == 0:
		r.replace(2, `\u0000`)
	case '0' <= c && c <= '9':
		// No escape starts with a digit, so the sender meant a backslash, as in a Windows path.
		r.replace(1, `\\`)
	case strings.HasPrefix(r.rest[1:], "\r\n"):
		r.replace(3, "")
	case strings.ContainsRune("\n\r\u2028\u2029", c):
		r.replace(1+size, "")
	case c == '\'':
		r.replace(2, "'")
	default:
		r.replace(1, "")
	}
	return nil
}

func (r *rewriter) hexEscape(prefix string, digits int) error {
	if len(r.rest) < 2+digits {
		return errCutShort
	}
	if strings.Trim(r.rest[2:2+digits], hexDigits) != "" {
		return r.unexpectedText(2)
	}
	r.replace(2, prefix)
	r.copy(digits)
	return nil
}

// literal rewrites the number or the word that starts here.
func (r *rewriter) literal() error {
	length := 0
	for length < len(r.rest) && isLiteralByte(r.rest[length]) {
		length++
	}
	if length == 0 {
		return r.unexpected()
	}
	word := r.rest[:length]
	start := len(r.out)
	if isShortNumber(word) {
		r.copy(length)
		return nil
	}
	isNumber := r.number(word)
	if isNumber && (r.isJSON5 || string(r.out[start:]) == word) {
		r.rest = r.rest[length:]
		return nil
	}
	r.out = r.out[:start]
	_, unsigned := cutSign(word)
	switch {
	case word == "true" || word == "false" || word == "null":
		r.copy(length)
	case r.isJSON5 && (word == "True" || word == "False"):
		r.replace(length, strings.ToLower(word))
	case r.isJSON5 && word == "None",
		strings.EqualFold(unsigned, "nan"), strings.EqualFold(unsigned, "inf"), strings.EqualFold(unsigned, "infinity"):
		r.replace(length, "null")
	case length == len(r.rest) && r.depth > 0:
		return errCutShort
	default:
		return r.unexpectedText(length)
	}
	return nil
}

func isLiteralByte(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '.' || c == '-' || c == '+'
}

// number appends a JSON5 number as strict JSON spells it, with all its digits, and reports whether word is one.
func (r *rewriter) number(word string) bool {
	isNegative, word := cutSign(word)
	if isNegative {
		r.out = append(r.out, '-')
	}
	if strings.HasPrefix(word, "0x") || strings.HasPrefix(word, "0X") {
		n, err := strconv.ParseUint(word[2:], 16, 64)
		r.out = strconv.AppendUint(r.out, n, 10)
		return err == nil
	}
	whole, word := cutDigits(word)
	var fraction string
	if strings.HasPrefix(word, ".") {
		fraction, word = cutDigits(word[1:])
	}
	if whole == "" && fraction == "" || word != "" && !isExponent(word) {
		return false
	}
	whole = strings.TrimLeft(whole, "0")
	if whole == "" {
		whole = "0"
	}
	r.out = append(r.out, whole...)
	if fraction != "" {
		r.out = append(r.out, '.')
		r.out = append(r.out, fraction...)
	}
	r.out = append(r.out, word...)
	return true
}

// isShortNumber reports whether a word is a number that JSON spells the same, and that needs no rounding.
func isShortNumber(word string) bool {
	whole, rest := cutDigits(strings.TrimPrefix(word, "-"))
	return len(word) <= 15 && whole != "" && (whole[0] != '0' || len(whole) == 1) &&
		(rest == "" || rest[0] == '.' && len(rest) > 1 && countDigits(rest[1:]) == len(rest)-1)
}

func isExponent(text string) bool {
	_, digits := cutSign(text[1:])
	return (text[0] == 'e' || text[0] == 'E') && digits != "" && countDigits(digits) == len(digits)
}

func cutSign(text string) (isNegative bool, unsigned string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text string) (digits, rest string) {
	n := countDigits(text)
	return text[:n], text[n:]
}

func countDigits(text string) int {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}
