package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
)

// WriteJSON writes a Report or an Explanation. It also escapes the control and
// invisible characters that JSON allows as they are, since they could drive a terminal.
func WriteJSON(out io.Writer, result any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	safe := bufio.NewWriter(out)
	for _, char := range text.String() {
		if char == '\n' || strconv.IsPrint(char) {
			_, _ = safe.WriteRune(char) // Flush has the error.
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			fmt.Fprintf(safe, `\u%04x`, unit)
		}
	}
	return safe.Flush()
}
