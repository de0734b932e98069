package hivemq

import (
	"iter"
	"strings"
)

// Lines yields the lines of a log without their ends, which are LF, CRLF or CR.
// A CR inside the ID or topic of a whole drop line belongs to that line.
func Lines(log string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text := range strings.Lines(log) {
			text = strings.TrimRight(strings.TrimSuffix(text, "\n"), "\r")
			for more := true; more; {
				var line string
				line, text, more = cutAtCR(text)
				if !yield(line) {
					return
				}
			}
		}
	}
}

func cutAtCR(text string) (line, rest string, found bool) {
	line, rest, found = strings.Cut(text, "\r")
	if !found || !strings.Contains(line, dropMarker) || strings.Contains(line, reasonLabel) {
		return line, rest, found
	}
	beforeNextDrop, _, _ := strings.Cut(rest, dropMarker)
	reason := strings.Index(beforeNextDrop, reasonLabel)
	if reason < 0 || strings.Contains(beforeNextDrop[:reason], clientEvent) {
		return line, rest, true // the line was cut short
	}
	last, rest, found := strings.Cut(rest[reason:], "\r")
	return text[:len(line)+len("\r")+reason+len(last)], rest, found
}
