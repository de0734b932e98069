package infer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/infer/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The reasons for leaving something out that no word of its name gives.
const (
	freeText      lexicon.Noise = "Text"
	binaryPayload lexicon.Noise = "Binary payloads"
	noValue       lexicon.Noise = "Empty, or null whenever it came"
	copied        lexicon.Noise = "Values that also come in a JSON payload"
	longList      lexicon.Noise = "Long lists of numbers"
	unmatchable   lexicon.Noise = "Topics that no pattern can match"
	pastLimit     lexicon.Noise = "Past the limits of inference"
)

// The reasons for leaving out a number whose meaning is not certain. Each says what a rule for it needs.
const (
	hexDigits     lexicon.Noise = "Text that may be hex digits. If it is, read it with ParseInt(…, 16)"
	decimalComma  lexicon.Noise = `Numbers that seem to have a decimal comma. If they do, set decode.decimal_separator to ","`
	unclearScale  lexicon.Noise = "Numbers with a scale that may be a factor, a divisor or an exponent, or be for another. Apply it in value"
	unclearSource lexicon.Noise = "Lists whose length changes, and whose elements have no ID. Their place does not tell them apart"
	unclearTime   lexicon.Noise = "Lists of readings whose times have no zone or cannot be read. Set timestamp, with location or layout"
)

// What the closing comment shows.
const (
	maxPatternsShown = 15
	maxNamesShown    = 12
	maxNameShown     = 60
)

// LeftOut holds, by reason and topic pattern, the fields that no rule reads. No fields stand for the whole topic.
type LeftOut map[lexicon.Noise]map[string][]string

// Add notes some fields of a pattern, or with none its whole payload.
func (l LeftOut) Add(reason lexicon.Noise, pattern string, fields ...string) {
	if l[reason] == nil {
		l[reason] = map[string][]string{}
	}
	known := l[reason][pattern]
	for _, name := range fields {
		if name != "" && len(known) <= maxNamesShown && !slices.Contains(known, name) {
			known = append(known, name)
		}
	}
	l[reason][pattern] = known
}

// HasDoubts reports whether a number was left out because its meaning is not certain.
func (l LeftOut) HasDoubts() bool {
	doubts := []lexicon.Noise{hexDigits, decimalComma, unclearScale, unclearSource, unclearTime}
	return slices.ContainsFunc(doubts, func(reason lexicon.Noise) bool { return l[reason] != nil })
}

func (l LeftOut) String() string {
	var lines []string
	for _, reason := range slices.Sorted(maps.Keys(l)) {
		lines = append(lines, "  "+string(reason)+":")
		patterns := slices.Sorted(maps.Keys(l[reason]))
		for _, pattern := range patterns[:min(len(patterns), maxPatternsShown)] {
			line := "    " + safelog.Text(value.Cut(pattern, 2*maxNameShown))
			if fields := l[reason][pattern]; len(fields) > 0 {
				line += ": " + listed(fields)
			}
			lines = append(lines, line)
		}
		if more := len(patterns) - maxPatternsShown; more > 0 {
			lines = append(lines, fmt.Sprintf("    and %d more", more))
		}
	}
	return strings.Join(lines, "\n")
}

// listed shows the first few names from the traffic, on one line.
func listed(names []string) string {
	var texts []string
	for _, name := range slices.Sorted(slices.Values(names))[:min(len(names), maxNamesShown)] {
		texts = append(texts, shown(name))
	}
	if len(names) > maxNamesShown {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}

// shown makes a name from the traffic safe for one line of a comment.
func shown(name string) string { return safelog.Text(value.Cut(name, maxNameShown)) }

// Count returns a number with its noun, as in "1,200 topics".
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
