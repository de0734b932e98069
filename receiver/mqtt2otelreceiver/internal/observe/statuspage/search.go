package statuspage

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// cutMark ends a topic of which only the start is kept.
const cutMark = "…"

// shownEscape matches the form in which the page shows an invisible character, such as \u00a0.
var shownEscape = regexp.MustCompile(`\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8}|[abfnrtv])`)

// search finds the topics that fit what the reader has typed or pasted. One goroutine uses it.
type search struct {
	// filter is set if the text is an MQTT filter with a wildcard.
	filter string
	trie   topic.Trie
	// typed is the folded text, and unescaped is the same with its escapes read, as for a topic that was copied from the page.
	typed, unescaped []byte
	// folded is reused for each topic.
	folded []byte
}

func newSearch(text string) *search {
	text = strings.TrimSuffix(text, cutMark)
	unescaped := unescape(text)
	s := &search{typed: fold(nil, text), unescaped: fold(nil, unescaped)}
	if strings.ContainsAny(text, "+#") && topic.ValidateFilter(unescaped) == nil {
		s.filter = unescaped
		s.trie.Add(s.filter, 0)
	}
	return s
}

// Search returns a test for the topics that fit what a reader has typed or pasted. One goroutine uses it.
func Search(text string) func(topic string) bool { return newSearch(strings.TrimSpace(text)).fits }

// ShownAs returns a test for the topics that the page shows as text, which may be cut and have escapes.
func ShownAs(text string) func(topic string) bool {
	start, wasCut := strings.CutSuffix(unescape(text), cutMark)
	return func(topic string) bool { return topic == start || wasCut && strings.HasPrefix(topic, start) }
}

func unescape(text string) string {
	return shownEscape.ReplaceAllStringFunc(text, func(escape string) string {
		char, err := strconv.Unquote(`"` + escape + `"`)
		if err != nil {
			return escape
		}
		return char
	})
}

// fold appends text without the differences that a reader cannot see or does not mean:
// letter case, the kind of a space, and characters that have no width.
func fold(to []byte, text string) []byte {
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			to = append(to, ' ')
		case r < utf8.RuneSelf || !unicode.Is(unicode.Cf, r):
			to = utf8.AppendRune(to, unicode.ToLower(r))
		}
	}
	return to
}

// fits reports whether the reader is looking for a topic.
func (s *search) fits(name string) bool {
	if s.filter != "" {
		return len(s.trie.Match(name, nil)) > 0
	}
	if len(s.typed) == 0 {
		return true
	}
	s.folded = fold(s.folded[:0], name)
	return holds(s.folded, s.typed) || holds(s.folded, s.unescaped)
}

// holds reports whether a topic contains text. A topic that was cut also holds a text that starts with all that was kept.
func holds(name, text []byte) bool {
	kept, wasCut := bytes.CutSuffix(name, []byte(cutMark))
	return bytes.Contains(name, text) || wasCut && bytes.HasPrefix(text, kept)
}

// couldFit reports whether the reader may be looking for a topic under an MQTT filter.
func (s *search) couldFit(filter string) bool {
	if s.filter != "" {
		return topic.Overlap(s.filter, filter)
	}
	parts := strings.Split(string(s.unescaped), "/")
	levels := strings.Split(string(fold(nil, filter)), "/")
	for start := range levels {
		// Any text could stand below a final #. One with several levels is taken for a whole topic, which lies elsewhere.
		if start > 0 && levels[start] == "#" && len(parts) > 1 {
			break
		}
		if linesUp(parts, levels[start:]) {
			return true
		}
	}
	return false
}

// linesUp reports whether the parts of a text fit the first levels of a filter. The text may start and end inside a level.
func linesUp(parts, levels []string) bool {
	for i, part := range parts {
		switch {
		case i == len(levels):
			return false
		case levels[i] == "#":
			return true
		case levels[i] == "+" || levels[i] == part:
		case i > 0 && i < len(parts)-1, !strings.Contains(levels[i], part):
			return false
		}
	}
	return true
}
