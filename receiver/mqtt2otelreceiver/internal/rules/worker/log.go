package worker

import (
	"cmp"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/outcome"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/program"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/severity"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// logEmitter gives a log record for each element.
type logEmitter struct {
	itemless
	*program.Log
	staged []stagedRecord
}

type stagedRecord struct {
	output.Record
	at position
}

func (l *logEmitter) stage(r *run) *failure {
	var f frame
	if failed := r.fill(&f); failed != nil {
		return failed
	}
	record := output.Record{Origin: f.origin, Time: f.time, Observed: r.arrival.Time, Attributes: f.attributes}
	if failed := r.evaluatePart(l.Severity, func(v value.Value) *failure { return setSeverity(&record, v) }); failed != nil {
		return failed
	}
	if record.Severity != plog.SeverityNumberUnspecified && record.Severity < l.MinSeverity {
		r.tally.skip(r.rule.whole(), outcome.SkipSeverity, nil)
		return nil
	}
	if failed := l.setBody(r, &record); failed != nil {
		return failed
	}
	if failed := r.evaluatePart(l.Span, func(key value.Value) *failure { return l.setSpan(r, &record, key) }); failed != nil {
		return failed
	}
	l.staged = append(l.staged, stagedRecord{Record: record, at: r.tally.mark()})
	return r.reserve(1, weight{size: record.Size(), work: weighSet(record.Attributes).work + weighValue(record.Body).work})
}

func setSeverity(record *output.Record, v value.Value) *failure {
	if v.IsNoReading() {
		return nil
	}
	text := strings.TrimSpace(v.String())
	number, ok := severity.Parse(text)
	if !ok {
		return newFailure(outcome.CauseSeverity, "severity", fmt.Errorf("%.80q is neither a known name nor a number from 1 to 24", text))
	}
	record.Severity = number
	record.SeverityText = text
	if isNumber := text[0] <= '9'; isNumber {
		record.SeverityText = strings.ToUpper(number.String())
	}
	return nil
}

// setBody never falls back to the payload for a rule that has a body, since the body may be there to keep the rest private.
func (l *logEmitter) setBody(r *run, record *output.Record) *failure {
	if l.Body.Value == nil {
		body, err := defaultBody(r)
		if err != nil {
			return payloadFailure("decode", err)
		}
		record.Body = body
		return nil
	}
	return r.evaluatePart(l.Body, func(v value.Value) *failure {
		if err := v.CheckWidth(); err != nil {
			return fixedFailure(outcome.CauseLimit, "body", err.Error())
		}
		record.Body = v
		return nil
	})
}

// defaultBody is the payload as text or, in a binary format, the element or what the payload decodes to.
func defaultBody(r *run) (value.Value, error) {
	if r.rule.payload.Decoder.HasText() {
		text, err := r.rule.payload.Text()
		return value.NewText(text), err
	}
	var data value.Value
	var err error
	if loops := len(r.env.Elements); loops == 0 {
		data, err = r.rule.payload.Get(nil)
	} else if element := r.env.Elements[loops-1]; element.Record != nil {
		data, err = element.Record.Value(r.budget)
	} else {
		data = element.Value
	}
	return data, cmp.Or(err, data.CheckWidth())
}

func (l *logEmitter) setSpan(r *run, record *output.Record, key value.Value) *failure {
	store := r.state.Spans
	text := keyText(key)
	span, found := store.Find(spans.KeyOf(l.SpanGroup, text))
	if !found && text != "" {
		r.tally.skip(&r.rule.subjects[l.Span.Subject], outcome.SkipNoSpan, nil)
	}
	record.Span = span
	return nil
}

func (l *logEmitter) commit(r *run) {
	for i := range l.staged {
		record := &l.staged[i]
		r.tally.at = record.at
		r.state.Output.Logs.Add(&record.Record)
		r.tally.explain(r.rule.whole(), Step{Gave: 1, Record: &record.Record})
	}
}

func (l *logEmitter) discard() { l.staged = emptied(l.staged) }
