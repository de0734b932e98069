package decode

import "strings"

// CheckJSONDepth returns ErrTooDeep for JSON that is nested past limit. It does not recurse, and takes any text.
// It knows nothing of JSON5, whose parser checks the depth itself.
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
		case '"':
			i = closingQuote(text, i)
		}
	}
	return nil
}

func closingQuote(text string, open int) int {
	i := open + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}
