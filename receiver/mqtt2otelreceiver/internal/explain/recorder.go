package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/worker"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/series"
)

// recorder builds a report from what workers tell it. It implements worker.Observer.
type recorder struct {
	report *Report
	// types lasts from one report to the next, since a held series also gives points between messages.
	types map[string]*series.Type
	// receiver is the ID of the one at work.
	receiver string
	// matched is true once a rule has matched, and readsBytes once one has taken the payload as bytes.
	matched, readsBytes bool
}

func (r *recorder) begin(msg *message.Message, arrival time.Time) {
	*r = recorder{types: r.types, report: &Report{Message: msg, Gave: map[string]int{}, arrival: arrival, types: r.types}}
}

func (r *recorder) open(rule string) *Section {
	r.report.Sections = append(r.report.Sections, Section{Receiver: r.receiver, Rule: rule})
	return &r.report.Sections[len(r.report.Sections)-1]
}

// section returns the latest one of a rule. The receiver's own steps stay in their place between the rules.
func (r *recorder) section(rule string) *Section {
	for i := range slices.Backward(r.report.Sections) {
		s := &r.report.Sections[i]
		if s.Rule == rule && s.Receiver == r.receiver {
			return s
		}
		if rule == "" {
			break
		}
	}
	return r.open(rule)
}

func (r *recorder) step(step worker.Step) {
	r.report.Gave[step.Signal.String()] += step.Gave
	if step.Reading != nil {
		r.types[step.Reading.Metric.Name] = step.Reading.Type
	}
	described := Step{Element: step.Element, order: step.Order}
	switch {
	case step.Gave > 0 || step.Part != nil || step.Row != nil:
		described.Text, described.Detail = describeOutput(&step, cmp.Or(step.Message, r.report.Message))
	case step.Skip != outcome.NotSkipped:
		described.Result = Skipped
		described.Text = label(step.Place) + describeSkip(step.Skip, step.Failure)
		described.Detail = detailOf(&step)
	case step.Failure != nil:
		described.Result = Failed
		described.Text = label(step.Place) + describeFailure(step.Failure, step.Item)
		described.Detail = detailOf(&step)
		r.fail(step.Place, step.Failure)
	case step.Advice != "":
		if !slices.Contains(r.section(step.Rule).Notes, step.Advice) {
			r.note(step.Rule, step.Advice)
		}
		return
	default:
		r.open(step.Rule)
		r.matched = true
		r.readsBytes = r.readsBytes || step.ReadsBytes
		return
	}
	s := r.section(step.Rule)
	s.Steps = append(s.Steps, described)
}

func detailOf(step *worker.Step) string {
	if step.Failure == nil {
		return ""
	}
	// A sparse payload would list its keys under every optional item, and bury the hints that matter.
	if step.Skip == outcome.SkipOptional && strings.Contains(step.Failure.Detail, " has the keys ") {
		return ""
	}
	return step.Failure.Detail
}

func (r *recorder) fail(place worker.Place, f *outcome.Failure) {
	// A shutdown has no message of its own.
	msg := cmp.Or(place.Message, r.report.Message)
	r.report.Failures = append(r.report.Failures, Failure{
		Rule:    place.Rule,
		Item:    place.Item,
		Topic:   msg.Topic,
		Cause:   f.Cause.String(),
		Summary: f.Summary,
	})
}

func (r *recorder) note(rule, text string) {
	s := r.section(rule)
	s.Notes = append(s.Notes, text)
}

func (r *recorder) Settled(place worker.Place, verdict worker.Verdict) {
	who := cmp.Or(place.Leaf, place.Item, "the rule")
	switch verdict.Change {
	case blocking.Blocked:
		r.note(place.Rule, who+" is now blocked for this topic")
	case blocking.Deactivated:
		topics := Count(place.Policy.BlockedTopicLimit, "topic")
		r.note(place.Rule, fmt.Sprintf("%s is now deactivated: it failed on more than %s", who, topics))
	case blocking.Unblocked, blocking.Reactivated:
		r.note(place.Rule, who+" works again")
	}
}

func (r *recorder) Noted(place worker.Place, level zapcore.Level, text string) {
	r.note(place.Rule, fmt.Sprintf("%slogs at %s: %s", label(place), level, text))
}

// Dropped and Warned add nothing to the skips that come with them.
func (*recorder) Dropped(worker.Place, outcome.Reason) {}
func (*recorder) Warned(*message.Message, string)      {}

func (r *recorder) oversized(summary string) {
	r.matched = true
	r.fail(worker.Place{}, &outcome.Failure{Cause: outcome.CauseLimit, Summary: summary})
	r.open("").Steps = []Step{{Result: Failed, Text: "dropped: " + summary}}
}

// exported adds what a receiver hands to its pipelines, and notes the series that end.
func (r *recorder) exported(built output.Built) {
	all := &r.report.Output
	all.Metrics = append(all.Metrics, built.Metrics...)
	all.Logs = append(all.Logs, built.Logs...)
	all.Traces = append(all.Traces, built.Traces...)

	var lastRule string
	for _, s := range r.report.Sections {
		if s.Receiver == r.receiver {
			lastRule = cmp.Or(s.Rule, lastRule)
		}
	}
	for _, name := range endedSeries(built.Metrics) {
		r.note(lastRule, "the held series of "+name+" ends")
	}
}

func (r *recorder) end(filters []program.RuleFilter) *Report {
	report := r.report
	if !r.readsBytes && decode.NeedsCharset(report.Message.Payload) {
		report.Notes = append(report.Notes, "the payload is not UTF-8; unless it starts with a byte order mark, its rule needs decode.charset")
	}
	if !r.matched {
		report.Unmatched = unmatchedHint(report.Message.Topic, filters)
	}
	for _, s := range report.Sections {
		slices.SortStableFunc(s.Steps, func(a, b Step) int { return cmp.Compare(a.order, b.order) })
	}
	return report
}
