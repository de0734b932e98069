package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

const (
	labelWidth = 13
	proseWidth = 80
)

var kindNames = map[hivemq.Kind]string{
	hivemq.KindConsumer:    "extensions",
	hivemq.KindClient:      "clients",
	hivemq.KindSharedGroup: "shared groups",
}

// page lays out the text reports.
type page struct {
	strings.Builder
}

// line is the only way onto the page, so that no text from a file can drive the terminal.
func (p *page) line(format string, args ...any) {
	p.WriteString(safelog.Text(fmt.Sprintf(format, args...)) + "\n")
}

// field writes the lines that are not empty under one label.
func (p *page) field(label string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			p.line("   %-*s%s", labelWidth, label, line)
			label = ""
		}
	}
}

// Text lays out the report for a terminal.
func (r Report) Text() string {
	var p page
	p.drops(r)
	return p.String()
}

func (p *page) drops(report Report) {
	if report.Drops == 0 {
		p.line("No drops in %s.", countOf(report.Lines, "line"))
		p.line("HiveMQ writes them to event.log while the logger event.message-dropped is at DEBUG.")
	} else {
		consumers := countOf(int64(len(report.Consumers)+report.MoreConsumers), "consumer")
		if report.ConsumerError > 0 {
			consumers = "more than " + consumers
		}
		p.line("%s for %s in %s", countOf(report.Drops, "drop"), consumers, countOf(report.Lines, "line"))
	}
	if report.First != "" {
		p.line("From %s to %s, by the broker's clock", report.First, report.Last)
	}
	p.dropsByKind(report)
	p.caveats(report)
	for i, consumer := range report.Consumers {
		p.line("")
		p.consumer(i+1, consumer, report.Drops)
		p.advice(consumer, report.Consumers[:i])
	}
	if report.MoreConsumers > 0 {
		p.line("")
		p.line("%s; raise --top to list them.", andMore(report.MoreConsumers, "consumer"))
	}
}

func (p *page) dropsByKind(report Report) {
	if len(report.DropsByKind) < 2 {
		return
	}
	var parts []string
	for _, kind := range kindOrder {
		if drops := report.DropsByKind[kind]; drops > 0 {
			parts = append(parts, humanize.Comma(drops)+" for "+kindNames[kind])
		}
	}
	p.line("Of these, %s", english.WordSeries(parts, "and"))
}

func (p *page) caveats(report Report) {
	skipped := func(lines Skipped, noun, why string) {
		if lines.Count > 0 {
			p.line("Note: skipped %s %s; the first is at %s:%d.", countOf(lines.Count, noun), why, lines.First.File, lines.First.Line)
		}
	}
	skipped(report.Damaged, "drop line", "cut short or in an unknown form")
	skipped(report.TooLong, "line", "longer than "+humanize.IBytes(maxLineLength))
	if report.Untimed > 0 {
		p.line("Note: %s had no time in the form 2026-03-14 10:26:40.", countOf(report.Untimed, "drop"))
	}
	cut := func(table string, countError int64) {
		if countError > 0 {
			p.line("Note: too many %s to keep all. The rarest were forgotten, and a count may be up to %s too low.",
				table, humanize.Comma(countError))
		}
	}
	cut("consumers", report.ConsumerError)
	cut("topics", report.TopicError)
}

func (p *page) consumer(rank int, c ConsumerReport, allDrops int64) {
	drops := humanize.Comma(c.Drops)
	counted := func(n int64, text string) string { return fmt.Sprintf("%*s  %s", len(drops), humanize.Comma(n), text) }

	p.line("%d. %s", rank, c.title())
	p.configuration(c.Explanation)
	p.field("Drops", fmt.Sprintf("%s (%.1f%% of all)", drops, 100*float64(c.Drops)/float64(allDrops)))
	p.field("First", c.First)
	p.field("Last", c.Last)

	var reasons []string
	for _, reason := range c.Reasons {
		reasons = append(reasons, counted(reason.Drops, reason.Reason))
		if reason.Max > 0 {
			reasons = append(reasons, fmt.Sprintf("%*s  peak size %s bytes, max %s (%s)",
				len(drops), "", humanize.Comma(reason.PeakSize), humanize.Comma(reason.Max), humanize.IBytes(uint64(reason.Max))))
		}
	}
	if c.OtherReasonDrops > 0 {
		reasons = append(reasons, counted(c.OtherReasonDrops, "for further reasons or limits, too many to list"))
	}
	p.field("Reasons", reasons...)

	var topics []string
	for _, topic := range c.Topics {
		topics = append(topics, counted(topic.Drops, cmp.Or(topic.Topic, "(empty)")))
	}
	p.field("Topics", append(topics, andMore(c.MoreTopics, "topic"))...)
}

// advice points to an earlier consumer with the same steps, in place of repeating them.
func (p *page) advice(c ConsumerReport, earlier []ConsumerReport) {
	if i := slices.IndexFunc(earlier, func(e ConsumerReport) bool { return slices.Equal(e.Advice, c.Advice) }); i >= 0 {
		p.field("Check next", fmt.Sprintf("As for number %d.", i+1))
		return
	}
	var steps []string
	for _, step := range c.Advice {
		steps = append(steps, wrapProse("- "+step, "  ")...)
	}
	p.field("Check next", steps...)
}

func countOf(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

func andMore(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return "... and " + countOf(int64(n), "more "+noun)
}

// wrapProse breaks text into lines, and indents all but the first.
func wrapProse(text, indent string) []string {
	words := strings.Fields(text)
	if len(words) == 0 {
		return nil
	}
	lines := words[:1:1]
	for _, word := range words[1:] {
		if last := &lines[len(lines)-1]; len(*last)+1+len(word) <= proseWidth {
			*last += " " + word
		} else {
			lines = append(lines, indent+word)
		}
	}
	return lines
}
