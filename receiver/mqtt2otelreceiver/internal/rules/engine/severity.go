package engine

import (
	"fmt"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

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
