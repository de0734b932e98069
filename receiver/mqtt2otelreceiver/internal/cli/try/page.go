package try

import (
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/explain"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// The marks that start a line.
const (
	markGave    = "✓"
	markSkipped = "-"
	markFailed  = "✗"
	markNote    = "→"
)

var marks = map[explain.Result]string{explain.Gave: markGave, explain.Skipped: markSkipped, explain.Failed: markFailed}

// page is the text about one report. It escapes all that is written to it.
type page struct {
	text strings.Builder
	// namesReceivers is true if the config has several.
	namesReceivers bool
}

func (p *page) write(indent int, content string) {
	p.text.WriteString(strings.Repeat("  ", indent) + safelog.Text(content) + "\n")
}

func (p *page) report(r *explain.Report) {
	if r.Message == nil {
		p.write(0, "The input ends, as at a shutdown")
	} else {
		p.write(0, explain.DescribeMessage(r.Message))
	}
	for _, note := range r.Notes {
		p.write(1, markNote+" "+note)
	}
	if r.Unmatched != "" {
		p.write(1, markSkipped+" no rule matches this topic")
		p.write(2, r.Unmatched)
	}
	for _, s := range r.Sections {
		p.section(s)
	}
}

func (p *page) section(s explain.Section) {
	title := "the receiver"
	if s.Rule != "" {
		title = "rule " + s.Rule
	}
	if p.namesReceivers {
		title += " (" + s.Receiver + ")"
	}
	p.write(1, title)
	if len(s.Steps)+len(s.Notes) == 0 {
		p.write(2, markSkipped+" there is nothing to flatten")
	}
	for _, step := range s.Steps {
		text := step.Text
		if step.Element != "" {
			text = step.Element + " " + text
		}
		p.write(2, marks[step.Result]+" "+text)
		if step.Detail != "" {
			p.write(4, step.Detail)
		}
	}
	for _, note := range s.Notes {
		p.write(2, markNote+" "+note)
	}
}
