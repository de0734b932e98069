package safelog

import (
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONWriter escapes the control and invisible characters that JSON allows as they are.
// Each write must hold whole characters.
type JSONWriter struct{ Out io.Writer }

func (w JSONWriter) Write(text []byte) (int, error) {
	escaped := make([]byte, 0, len(text))
	for _, char := range string(text) {
		if char == '\n' || strconv.IsPrint(char) {
			escaped = utf8.AppendRune(escaped, char)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	if _, err := w.Out.Write(escaped); err != nil {
		return 0, err
	}
	return len(text), nil
}
