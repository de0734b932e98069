package try

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"go.opentelemetry.io/collector/pipeline"
	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/engine"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/safelog"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
)

// report gathers the lines of one message, and then writes them.
type report struct {
	out io.Writer
	// receiver is named beside each rule if there are several.
	receiver string
	message  *message.Message
	sections []section
	// isRead is set once a rule has taken the payload as bytes.
	isRead bool

	messages, failures int
	gave               map[pipeline.Signal]int
}

func (r *report) begin(msg *message.Message) {
	r.message, r.sections, r.isRead = msg, nil, false
	r.messages++
}

// current returns the section of the rule at work, or else the last.
func (r *report) current() *section {
	for i := range slices.Backward(r.sections) {
		if !r.sections[i].isReceiver {
			return &r.sections[i]
		}
	}
	return &r.sections[len(r.sections)-1]
}

// sectionOf opens a section for a step that is no rule's.
func (r *report) sectionOf(step *engine.Step) *section {
	if step.Rule != "" {
		return r.current()
	}
	if len(r.sections) == 0 || !r.sections[len(r.sections)-1].isReceiver {
		r.open("the receiver")
	}
	last := &r.sections[len(r.sections)-1]
	last.isReceiver = true
	return last
}

func (r *report) open(title string) {
	if r.receiver != "" {
		title += " (" + r.receiver + ")"
	}
	r.sections = append(r.sections, section{title: title})
}

func (r *report) step(step engine.Step) {
	r.gave[step.Signal] += step.Gave
	l := line{order: step.Order, element: step.Element}
	switch {
	case step.Reading != nil:
		l.mark, l.text = markGave, describeReading(step.Reading, r.message.Received)
	case step.Record != nil:
		l.mark, l.text, l.detail = markGave, describeRecord(step.Record), describeAttributes(step.Record.Attributes)
	case step.Part != nil:
		l.mark, l.text = markGave, describePart(step.Part)
	case step.Span != nil:
		l.mark = markGave
		l.text, l.detail = describeSpan(step.Span)
	case step.Gave > 0:
		l.mark, l.text = markGave, count(step.Gave, nounOf(step.Signal))+", passed on unchanged"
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
	s := r.sectionOf(&step)
	s.steps = append(s.steps, l)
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

// end writes what became of a message.
func (r *report) end(consumers []engine.RuleFilter) error {
	var p page
	p.write(0, describeMessage(r.message))
	if !r.isRead && decode.NeedsCharset(r.message.Payload) {
		p.write(1, markNote+" the payload is not UTF-8; unless it starts with a byte order mark, its rule needs decode.charset")
	}
	if !slices.ContainsFunc(r.sections, func(s section) bool { return !s.isReceiver }) {
		p.write(1, markSkipped+" no rule matches this topic")
		p.write(2, unmatchedHint(r.message.Topic, consumers))
	}
	return r.writeSections(&p)
}

// shutDown writes what the end of the input has sent, if anything.
func (r *report) shutDown() error {
	if len(r.sections) == 0 {
		return nil
	}
	var p page
	p.write(0, "The input ends, as at a shutdown")
	return r.writeSections(&p)
}

func (r *report) writeSections(p *page) error {
	for _, s := range r.sections {
		p.section(s)
	}
	r.sections = nil
	_, err := fmt.Fprintln(r.out, p.text.String())
	return err
}

func (r *report) rejected(cause error) error {
	r.failures++
	_, err := fmt.Fprintf(r.out, "%s %s\n\n", markFailed, safelog.Text(cause.Error()))
	return err
}

func (r *report) summary() error {
	var counts []string
	for _, signal := range output.Signals {
		// Few configs make spans.
		if gave := r.gave[signal.Signal]; gave > 0 || signal.Signal != pipeline.SignalTraces {
			counts = append(counts, count(gave, signal.Noun))
		}
	}
	_, err := fmt.Fprintf(r.out, "%s: %s, %s\n", count(r.messages, "message"), strings.Join(counts, ", "), count(r.failures, "failure"))
	return err
}

func count(n int, noun string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, noun, ""))
}

func nounOf(signal pipeline.Signal) (noun string) {
	for _, known := range output.Signals {
		if known.Signal == signal {
			noun = known.Noun
		}
	}
	return noun
}
