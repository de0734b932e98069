package expr

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// pairSyntax is how a text such as a=1 b="two words" is written.
type pairSyntax struct {
	// delimiter stands between a key and its value, and pairDelimiter between two pairs.
	delimiter, pairDelimiter string
}

// bindParseKeyValue stands in for OTTL's ParseKeyValue, for which one word without a delimiter fails the whole text.
func bindParseKeyValue(site *callSite) (function, error) {
	syntax := pairSyntax{delimiter: cmp.Or(site.text(1), "="), pairDelimiter: cmp.Or(site.text(2), " ")}
	if syntax.delimiter == syntax.pairDelimiter {
		return nil, errors.New("delimiter and pair_delimiter must differ")
	}
	return syntax.parse, nil
}

func (s pairSyntax) parse(env *Env, args []operand) (operand, error) {
	if err := requireText(args[0]); err != nil {
		return operand{}, err
	}
	var pairs orderedMap
	text := args[0].String()
	for rest := text; rest != ""; {
		part, after, err := s.cutPart(rest)
		if err != nil {
			return operand{}, err
		}
		if key, content, isPair := strings.Cut(part, s.delimiter); isPair {
			pairs.put(env, strings.TrimSpace(key), value.NewText(strings.TrimSpace(content)))
		}
		rest = after
	}
	if len(pairs.keys) == 0 {
		return operand{}, fmt.Errorf("%.80q holds no pair with the delimiter %q", text, s.delimiter)
	}
	return pairs.result(), nil
}

// cutPart returns the text up to the first pair delimiter outside quotes, without those quotes.
// A quote counts only at the start of a key or a value, so that Bob's and 3" are plain text.
func (s pairSyntax) cutPart(text string) (part, rest string, err error) {
	var unquoted strings.Builder
	mayOpen := true
	for text != "" && !strings.HasPrefix(text, s.pairDelimiter) {
		length := 1
		switch {
		case mayOpen && (text[0] == '"' || text[0] == '\''):
			end := closingQuote(text)
			if end < 0 {
				return "", "", fmt.Errorf("the quote before %.40q is never closed", text[1:])
			}
			unquoted.WriteString(text[1:end])
			text = text[end+1:]
			mayOpen = false
			continue
		case strings.HasPrefix(text, s.delimiter):
			length = len(s.delimiter)
			mayOpen = true
		case text[0] != ' ':
			mayOpen = false
		}
		unquoted.WriteString(text[:length])
		text = text[length:]
	}
	return unquoted.String(), strings.TrimPrefix(text, s.pairDelimiter), nil
}

// closingQuote returns the position of the quote that closes the one at the start of text, or -1.
func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] && text[i-1] != '\\' {
			return i
		}
	}
	return -1
}
