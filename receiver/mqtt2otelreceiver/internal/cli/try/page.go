package try

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
)

// The marks that start a line.
const (
	markGave    = "✓"
	markSkipped = "-"
	markFailed  = "✗"
	markNote    = "→"
)

// section is what one rule did.
type section struct {
	title string
	// isReceiver is set for what no rule did.
	isReceiver bool
	steps      []line
	notes      []line
}

type line struct {
	order   int
	element string
	mark    string
	text    string
	// detail stands on a line of its own.
	detail string
}

// page is the text about one message. It escapes all that is written to it.
type page struct {
	text strings.Builder
}

func (p *page) write(indent int, content string) {
	p.text.WriteString(strings.Repeat("  ", indent) + safelog.Text(content) + "\n")
}

func (p *page) section(s section) {
	p.write(1, s.title)
	slices.SortStableFunc(s.steps, func(a, b line) int { return cmp.Compare(a.order, b.order) })
	if len(s.steps)+len(s.notes) == 0 {
		p.write(2, markSkipped+" there is nothing to flatten")
	}
	for _, l := range append(s.steps, s.notes...) {
		if l.element != "" {
			l.text = l.element + " " + l.text
		}
		if p.write(2, l.mark+" "+l.text); l.detail != "" {
			p.write(4, l.detail)
		}
	}
}
