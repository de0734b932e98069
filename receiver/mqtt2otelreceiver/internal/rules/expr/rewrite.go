package expr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// OTTL has no hook for its comparisons, or for the keys after a converter. Both must be charged, and
// both must understand a payload's numbers. So an expression that is known to be valid is rewritten to call converters.

// indexer is the converter that f(x)[key] becomes. A config cannot call it.
const indexer = "At"

var sourceToken = regexp.MustCompile(`"(?:\\.|[^\\"])*"|0x[[:xdigit:]]+|[\d.]+(?:[eE][-+]?\d+)?|\w+|[=!<>]=|\s+|.`)

// tokens are those of an expression, white space included.
type tokens []string

// rewrite turns a < b into Compare(a, "<", b), and f(x)[key] into At(f(x), key).
func (t tokens) rewrite() string {
	t = slices.Clone(t)
	// What is inserted joins a token, so that the positions stay.
	before, after := make([]string, len(t)), make([]string, len(t))
	for i, token := range t {
		if _, isOperator := relations[token]; isOperator {
			start, end := t.operandEnd(i, -1), t.operandEnd(i, 1)
			before[start], t[i], after[end] = " Compare("+before[start], ","+strconv.Quote(token)+",", ") "
		}
	}
	isIndexed := map[int]int{} // From the end of a call or of a key after it, to the start of the call.
	for i, token := range t {
		if previous := t.next(i, -1); token == "(" && previous >= 0 && t[previous][0] >= 'A' && t[previous][0] <= 'Z' {
			isIndexed[t.closer(i)] = previous
		} else if start, follows := isIndexed[previous]; follows && token == "[" {
			end := t.closer(i)
			isIndexed[end] = start
			before[start], t[i], t[end] = before[start]+indexer+"(", ",", ")"
		}
	}
	var text strings.Builder
	for i, token := range t {
		text.WriteString(before[i] + token + after[i])
	}
	return text.String()
}

// next returns the position of the nearest token in a direction that is not white space. It may lie outside.
func (t tokens) next(i, direction int) int {
	for i += direction; i >= 0 && i < len(t) && strings.TrimSpace(t[i]) == ""; {
		i += direction
	}
	return i
}

// nesting is 1 for a token that opens a bracket, and -1 for one that closes it.
func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func (t tokens) closer(i int) int {
	for depth := 1; depth > 0; depth += nesting(t[i]) {
		i++
	}
	return i
}

// operandEnd returns the position of the outermost token of the operand on one side of an operator.
func (t tokens) operandEnd(i, direction int) int {
	for depth := 0; ; {
		next := t.next(i, direction)
		if next < 0 || next == len(t) {
			return i
		}
		if depth += direction * nesting(t[next]); depth < 0 || depth == 0 && slices.Contains([]string{"and", "or", "not"}, t[next]) {
			return i
		}
		i = next
	}
}
