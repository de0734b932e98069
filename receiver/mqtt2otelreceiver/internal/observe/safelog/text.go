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
// and invalid bytes as Go escapes.
func Text(s string) string {
	var out strings.Builder
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if i+size > TextLimit {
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
