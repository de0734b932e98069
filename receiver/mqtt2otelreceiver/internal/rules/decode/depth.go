package decode

import (
	"encoding/xml"
	"errors"
	"strings"
)

// ErrTooDeep marks a payload that is nested past the limit.
var ErrTooDeep = errors.New("the payload is nested deeper than limits.payload_depth")

// CheckJSONDepth returns ErrTooDeep for JSON or JSON5 that is nested past limit.
// It does not recurse, and takes any text.
func CheckJSONDepth(text string, limit int) error {
	if strings.Count(text, "[")+strings.Count(text, "{") <= limit {
		return nil
	}
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '[', '{':
			if depth++; depth > limit {
				return ErrTooDeep
			}
		case ']', '}':
			depth = max(depth-1, 0)
		case '"', '\'':
			i = closingQuote(text, i)
		case '/':
			i = commentEnd(text, i)
		}
	}
	return nil
}

func closingQuote(text string, open int) int {
	i := open + 1
	for ; i < len(text) && text[i] != text[open]; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// commentEnd returns the last byte of the comment at start, or start if there is none.
func commentEnd(text string, start int) int {
	length := 0
	switch rest := text[start:]; {
	case strings.HasPrefix(rest, "//"):
		length = strings.IndexAny(rest, "\r\n")
	case strings.HasPrefix(rest, "/*"):
		if length = strings.Index(rest[2:], "*/"); length >= 0 {
			length += 3
		}
	}
	if length < 0 {
		return len(text)
	}
	return start + length
}

// CheckXMLDepth returns ErrTooDeep for XML that is nested past limit. It does not recurse, and takes any text.
func CheckXMLDepth(text string, limit int) error {
	tokens := xml.NewDecoder(strings.NewReader(text))
	tokens.Strict = false
	tokens.CharsetReader = alreadyUTF8
	for depth := 0; depth <= limit; {
		token, _ := tokens.RawToken()
		switch token.(type) {
		case nil:
			// The end, or an error that the real parser will report.
			return nil
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth = max(depth-1, 0)
		}
	}
	return ErrTooDeep
}
