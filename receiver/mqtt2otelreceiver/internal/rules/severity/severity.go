// Package severity reads the names and numbers by which devices give the severity of a log line.
package severity

import (
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
)

var aliases = map[plog.SeverityNumber]string{
	plog.SeverityNumberTrace: "t trc v vrb verbose",
	plog.SeverityNumberDebug: "d dbg",
	plog.SeverityNumberInfo:  "i inf information informational",
	plog.SeverityNumberInfo2: "n notice",
	plog.SeverityNumberWarn:  "w wrn warning",
	plog.SeverityNumberError: "e err severe",
	plog.SeverityNumberFatal: "f ftl c crt ctl crit critical a alt alrt alert emerg emergency panic",
}

var byName = func() map[string]plog.SeverityNumber {
	names := map[string]plog.SeverityNumber{}
	for severity := plog.SeverityNumberTrace; severity <= plog.SeverityNumberFatal4; severity++ {
		names[strings.ToLower(severity.String())] = severity
		names[strconv.Itoa(int(severity))] = severity
		for alias := range strings.FieldsSeq(aliases[severity]) {
			names[alias] = severity
		}
	}
	return names
}()

// Parse reads a name in any letter case, or a number from 1 to 24.
func Parse(text string) (plog.SeverityNumber, bool) {
	severity, ok := byName[strings.ToLower(text)]
	return severity, ok
}
