// Package safelog keeps text from messages from forging log lines, driving a terminal or flooding the log.
package safelog

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// TextLimit is the number of bytes of one text that a log line or report shows.
const TextLimit = 1024

// Text cuts s to TextLimit bytes, and writes control characters, invisible ones
// and invalid bytes as Go escapes. The result shares no memory with s.
func Text(s string) string { return escape(s, TextLimit) }

func escape(s string, limit int) string {
	var out strings.Builder
	out.Grow(min(len(s), limit))
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if i+size > limit {
			out.WriteString("…")
			break
		}
		if char := s[i : i+size]; strconv.IsPrint(r) && utf8.ValidString(char) {
			out.WriteString(char)
		} else {
			quoted := strconv.Quote(char)
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		i += size
	}
	return out.String()
}

// Error returns err with its text escaped as by Text, but whole and with its line breaks. It is nil for nil.
func Error(err error) error {
	if err == nil {
		return nil
	}
	return escapedError{err}
}

type escapedError struct{ cause error }

func (e escapedError) Unwrap() error { return e.cause }

func (e escapedError) Error() string {
	lines := strings.Split(e.cause.Error(), "\n")
	for i, line := range lines {
		lines[i] = escape(line, len(line))
	}
	return strings.Join(lines, "\n")
}
