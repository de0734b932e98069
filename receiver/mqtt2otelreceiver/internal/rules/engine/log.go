package engine

import (
	"cmp"
	"strconv"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// logEmitter gives a log record for each element.
type logEmitter struct {
	itemless
	body, severity part
	minSeverity    plog.SeverityNumber

	// span gives the key, in spanGroup, of the span whose IDs a record gets.
	span      part
	spanGroup string
	spans     *spans.Store

	journal *output.Logs
	staged  []stagedRecord
}

type stagedRecord struct {
	output.Record
	at position
}

func (s site) logEmitter(r *rule, cfg *config.LogRule) emitter {
	severity := cfg.Severity
	if _, isName := parseSeverity(string(severity)); isName {
		// No path has such a name, so `severity: warn` can mean only one thing.
		severity = config.Expression(strconv.Quote(string(severity)))
	}
	l := &logEmitter{body: s.part(r, "body", cfg.Body), severity: s.part(r, "severity", severity), journal: &s.engine.journals.Logs}
	var known bool
	if l.minSeverity, known = parseSeverity(string(cfg.MinSeverity)); !known && cfg.MinSeverity != "" {
		s.fault("min_severity", "%q is neither a name such as warn nor a number from 1 to 24", cfg.MinSeverity)
	}
	if cfg.Span != "" {
		l.span, l.spanGroup, l.spans = s.part(r, "span", cfg.Span), cmp.Or(cfg.SpanGroup, r.name), s.spanStore()
		s.checkSpanGroup(l.spanGroup)
	} else if cfg.SpanGroup != "" {
		s.fault("span_group", "applies only beside span")
	}
	r.leading = len(messagingKeys)
	r.separateAttributes()
	return l
}

func (l *logEmitter) stage(r *run) *Failure {
	var f frame
	if failure := r.fill(&f); failure != nil {
		return failure
	}
	record := output.Record{Origin: f.origin, Time: f.time, Observed: r.arrival.Time, Attributes: f.attributes}
	if failure := l.severity.evaluate(r, func(v value.Value) *Failure { return setSeverity(&record, v) }); failure != nil {
		return failure
	}
	if record.Severity != plog.SeverityNumberUnspecified && record.Severity < l.minSeverity {
		r.tally.skip(r.rule.subject, SkipSeverity, nil)
		return nil
	}
	if failure := l.body.evaluate(r, func(v value.Value) *Failure { return setBody(&record, v) }); failure != nil {
		return failure
	}
	if record.Body.IsNil() {
		var err error
		if record.Body, err = defaultBody(r); err != nil {
			return payloadFailure("decode", err)
		}
	}
	if failure := l.span.evaluate(r, func(key value.Value) *Failure { return l.setSpan(r, &record, key) }); failure != nil {
		return failure
	}
	l.staged = append(l.staged, stagedRecord{Record: record, at: r.tally.mark()})
	return r.reserve(1, weight{size: record.Size(), work: weighSet(record.Attributes).work + weighValue(record.Body).work})
}

func (l *logEmitter) setSpan(r *run, record *output.Record, key value.Value) *Failure {
	text := keyText(key)
	var found bool
	if record.Span, found = l.spans.Find(l.spans.KeyOf(l.spanGroup, text)); !found && text != "" {
		r.tally.skip(l.span.subject, SkipNoSpan, nil)
	}
	return nil
}

// defaultBody is the payload as text or, in a binary format, the element or what the payload decodes to.
func defaultBody(r *run) (value.Value, error) {
	if r.env.Payload.Decoder.HasText() {
		text, err := r.env.Payload.Text()
		return value.NewText(text), err
	}
	var data value.Value
	var err error
	if loops := len(r.env.Elements); loops == 0 {
		data, err = r.env.Payload.Get(nil)
	} else if element := r.env.Elements[loops-1]; element.Record != nil {
		data, err = element.Record.Value(r.budget)
	} else {
		data = element.Value
	}
	return data, cmp.Or(err, data.CheckWidth())
}

func (l *logEmitter) commit(r *run) {
	for i := range l.staged {
		record := &l.staged[i]
		r.tally.at = record.at
		l.journal.Add(&record.Record)
		r.tally.explain(r.rule.subject, Step{Gave: 1, Record: &record.Record})
	}
}

func (l *logEmitter) discard() { l.staged = emptied(l.staged) }

func setBody(record *output.Record, v value.Value) *Failure {
	if err := v.CheckWidth(); err != nil {
		return fixedFailure(CauseLimit, "body", err.Error())
	}
	record.Body = v
	return nil
}
