package suggest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/cli/suggest/lexicon"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// The reasons for leaving something out that no word of its name gives.
const (
	freeText       lexicon.Noise = "Text"
	binary         lexicon.Noise = "Binary payloads"
	noValue        lexicon.Noise = "Empty, or null whenever it came"
	repeated       lexicon.Noise = "Readings that also come in another form"
	unknownSetting lexicon.Noise = "Numbers that never changed, and may be settings"
	longList       lexicon.Noise = "Long lists of numbers"
	unmatchable    lexicon.Noise = "Topics that no pattern can match"
	pastLimit      lexicon.Noise = "Past the limits of suggest"
)

// What the closing comment shows.
const (
	maxPatternsShown = 15
	maxNamesShown    = 12
	maxNameShown     = 60
)

// leftOut holds, by reason and topic pattern, the fields that no rule reads. No fields stand for the whole topic.
type leftOut map[lexicon.Noise]map[string][]string

func (l leftOut) add(reason lexicon.Noise, pattern string, fields ...string) {
	if l[reason] == nil {
		l[reason] = map[string][]string{}
	}
	known := l[reason][pattern]
	for _, field := range fields {
		if field != "" && len(known) <= maxNamesShown && !slices.Contains(known, field) {
			known = append(known, field)
		}
	}
	l[reason][pattern] = known
}

func (l leftOut) String() string {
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
	var shown []string
	for _, name := range slices.Sorted(slices.Values(names))[:min(len(names), maxNamesShown)] {
		shown = append(shown, safelog.Text(value.Cut(name, maxNameShown)))
	}
	if len(names) > maxNamesShown {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
