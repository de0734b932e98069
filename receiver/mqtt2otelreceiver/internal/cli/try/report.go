package try

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/observe/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
)

// The marks that start a line.
const (
	markGave    = "✓"
	markSkipped = "-"
	markFailed  = "✗"
	markNote    = "→"
)

// report gathers the lines of one message, and then writes them. All text is escaped on the way out.
type report struct {
	out io.Writer
	// receiver is named beside each rule if there are several.
	receiver string
	message  *message.Message
	sections []section
	// isRead is set once a rule has taken the payload as bytes.
	isRead bool

	messages, points, records, failures int
}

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

func (r *report) begin(msg *message.Message) {
	r.message, r.sections, r.isRead = msg, nil, false
	r.messages++
}

func (r *report) current() *section { return &r.sections[len(r.sections)-1] }

func (r *report) open(title string) {
	if r.receiver != "" {
		title += " (" + r.receiver + ")"
	}
	r.sections = append(r.sections, section{title: title})
}

func (r *report) step(step engine.Step) {
	if step.Rule == "" && (len(r.sections) == 0 || !r.current().isReceiver) {
		r.open("the receiver")
		r.current().isReceiver, r.isRead = true, true
	}
	l := line{order: step.Order, element: step.Element}
	switch {
	case step.Reading != nil:
		r.points++
		l.mark, l.text = markGave, describeReading(step.Reading, r.message.Received)
	case step.Record != nil:
		r.records++
		l.mark, l.text, l.detail = markGave, describeRecord(step.Record), describeAttributes(step.Record.Attributes)
	case step.Skipped:
		l.mark, l.text = markSkipped, label(step.Place)+describeSkip(step.Reason, step.Failure)
	case step.Failure != nil:
		r.failures++
		l.mark, l.text = markFailed, label(step.Place)+describeFailure(step.Failure, step.Item)
	case step.Advice != "":
		if advice := (line{mark: markNote, text: step.Advice}); !slices.Contains(r.current().notes, advice) {
			r.note(step.Advice)
		}
		return
	default:
		r.open("rule " + step.Rule)
		r.isRead = r.isRead || step.ReadsBytes
		return
	}
	// A sparse payload would list its keys under every optional item, and bury the hints that matter.
	if step.Failure != nil && (step.Reason != engine.SkipOptional || !strings.Contains(step.Failure.Detail, " has the keys ")) {
		l.detail = step.Failure.Detail
	}
	r.current().steps = append(r.current().steps, l)
}

func (r *report) note(text string) {
	r.current().notes = append(r.current().notes, line{mark: markNote, text: text})
}

// Settled implements engine.Observer.
func (r *report) Settled(place engine.Place, verdict engine.Verdict) {
	who := cmp.Or(place.Leaf, place.Item, "the rule")
	switch verdict.Change {
	case blocking.Blocked:
		r.note(who + " is now blocked for this topic")
	case blocking.Deactivated:
		r.note(fmt.Sprintf("%s is now deactivated: it failed on more than %s", who, count(place.Policy.BlockedTopicLimit, "topic")))
	case blocking.Unblocked, blocking.Reactivated:
		r.note(who + " works again")
	}
}

// Noted implements engine.Observer.
func (r *report) Noted(place engine.Place, level zapcore.Level, text string) {
	r.note(fmt.Sprintf("%slogs at %s: %s", label(place), level, text))
}

// SeriesRefused implements engine.Observer. The step has said it already.
func (*report) SeriesRefused(engine.Place) {}

// BirthMissed implements engine.Observer. The step will say it.
func (*report) BirthMissed(*message.Message) {}

func (r *report) oversized(limit int) {
	r.failures++
	r.open("dropped")
	r.current().steps = []line{{mark: markFailed, text: fmt.Sprintf("%d bytes are more than limits.payload_size (%d)", len(r.message.Payload), limit)}}
}

func (r *report) ended(built output.Built) {
	for _, name := range endedSeries(built.Metrics) {
		if len(r.sections) == 0 {
			r.open("meanwhile")
		}
		r.note("the held series of " + name + " ends")
	}
}

func (r *report) end(consumers []engine.RuleFilter) error {
	var text strings.Builder
	write := func(indent int, content string) {
		text.WriteString(strings.Repeat("  ", indent) + safelog.Text(content) + "\n")
	}
	write(0, describeMessage(r.message))
	if !r.isRead && decode.NeedsCharset(r.message.Payload) {
		write(1, markNote+" the payload is not UTF-8; unless it starts with a byte order mark, its rule needs decode.charset")
	}
	if len(r.sections) == 0 {
		write(1, markSkipped+" no rule matches this topic")
		write(2, unmatchedHint(r.message.Topic, consumers))
	}
	for _, s := range r.sections {
		write(1, s.title)
		slices.SortStableFunc(s.steps, func(a, b line) int { return cmp.Compare(a.order, b.order) })
		if len(s.steps) == 0 {
			write(2, markSkipped+" there is nothing to flatten")
		}
		for _, l := range append(s.steps, s.notes...) {
			if l.element != "" {
				l.text = l.element + " " + l.text
			}
			if write(2, l.mark+" "+l.text); l.detail != "" {
				write(4, l.detail)
			}
		}
	}
	_, err := fmt.Fprintln(r.out, text.String())
	return err
}

func (r *report) rejected(cause error) error {
	r.failures++
	_, err := fmt.Fprintf(r.out, "%s %s\n\n", markFailed, safelog.Text(cause.Error()))
	return err
}

func (r *report) summary() error {
	_, err := fmt.Fprintf(r.out, "%s: %s, %s, %s\n",
		count(r.messages, "message"), count(r.points, "point"), count(r.records, "log record"), count(r.failures, "failure"))
	return err
}

func count(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, noun, ""))
}
