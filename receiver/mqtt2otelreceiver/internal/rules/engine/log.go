package engine

import (
	"fmt"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

type logRule struct {
	body, severity part
	minSeverity    plog.SeverityNumber
}

func (r *run) evaluateLog(f *frame) *Failure {
	log := r.rule.log
	record := output.Record{Origin: f.origin, Time: f.time, Observed: r.arrival.Time, Attributes: f.attributes}
	if failure := r.evaluatePart(log.severity, func(v value.Value) *Failure { return setSeverity(&record, v) }); failure != nil {
		return failure
	}
	if record.Severity != plog.SeverityNumberUnspecified && record.Severity < log.minSeverity {
		r.skip(r.rule.unit, SkipSeverity, nil)
		return nil
	}
	if failure := r.evaluatePart(log.body, func(v value.Value) *Failure { return setBody(&record, v) }); failure != nil {
		return failure
	}
	if record.Body.IsNil() {
		text, err := r.env.Payload.Text()
		if err != nil {
			return newFailure(CauseDecode, "decode", err).endingRule()
		}
		record.Body = value.NewText(text)
	}
	r.records = append(r.records, stagedRecord{Record: record, at: r.at})
	r.at.order++
	return r.reserve(record.Size())
}

func setBody(record *output.Record, v value.Value) *Failure {
	if err := v.CheckWidth(); err != nil {
		return fixedFailure(CauseLimit, "body", err.Error())
	}
	record.Body = v
	return nil
}

func setSeverity(record *output.Record, v value.Value) *Failure {
	if v.IsNoReading() {
		return nil
	}
	text := strings.TrimSpace(v.String())
	severity, ok := parseSeverity(text)
	if !ok {
		return newFailure(CauseSeverity, "severity", fmt.Errorf("%.80q is neither a known name nor a number from 1 to 24", text))
	}
	record.Severity, record.SeverityText = severity, text
	if text[0] <= '9' {
		record.SeverityText = strings.ToUpper(severity.String())
	}
	return nil
}

var severityNames = func() map[string]plog.SeverityNumber {
	names := map[string]plog.SeverityNumber{}
	for severity := plog.SeverityNumberTrace; severity <= plog.SeverityNumberFatal4; severity++ {
		names[strings.ToLower(severity.String())] = severity
		names[strconv.Itoa(int(severity))] = severity
	}
	for severity, aliases := range map[plog.SeverityNumber]string{
		plog.SeverityNumberTrace: "t trc v vrb verbose",
		plog.SeverityNumberDebug: "d dbg",
		plog.SeverityNumberInfo:  "i inf information informational",
		plog.SeverityNumberInfo2: "n notice",
		plog.SeverityNumberWarn:  "w wrn warning",
		plog.SeverityNumberError: "e err severe",
		plog.SeverityNumberFatal: "f ftl c crt ctl crit critical a alt alrt alert emerg emergency panic",
	} {
		for alias := range strings.FieldsSeq(aliases) {
			names[alias] = severity
		}
	}
	return names
}()

func parseSeverity(text string) (plog.SeverityNumber, bool) {
	severity, ok := severityNames[strings.ToLower(text)]
	return severity, ok
}
