package program

import (
	"cmp"
	"strconv"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/severity"
)

func (s site) log(r *Rule, cfg *config.LogRule) {
	level := cfg.Severity
	if _, isName := severity.Parse(string(level)); isName {
		// No path has such a name, so `severity: warn` can mean only one thing.
		level = config.Expression(strconv.Quote(string(level)))
	}
	r.Log = &Log{Body: s.part(r, "body", cfg.Body), Severity: s.part(r, "severity", level)}

	least, known := severity.Parse(string(cfg.MinSeverity))
	if !known && cfg.MinSeverity != "" {
		s.fault("min_severity", "%q is neither a name such as warn nor a number from 1 to 24", cfg.MinSeverity)
	}
	r.Log.MinSeverity = least

	if cfg.Span != "" {
		r.Log.Span = s.part(r, "span", cfg.Span)
		r.Log.SpanGroup = cmp.Or(cfg.SpanGroup, r.Name)
		s.checkSpanGroup(r.Log.SpanGroup)
	} else if cfg.SpanGroup != "" {
		s.fault("span_group", "applies only beside span")
	}
	r.separateAttributes()
}
