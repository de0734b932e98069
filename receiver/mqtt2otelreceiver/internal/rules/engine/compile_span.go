package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unique"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
)

const defaultSpanTimeout = time.Hour

var spanKinds = map[string]ptrace.SpanKind{
	"internal": ptrace.SpanKindInternal, "client": ptrace.SpanKindClient, "server": ptrace.SpanKindServer,
	"producer": ptrace.SpanKindProducer, "consumer": ptrace.SpanKindConsumer,
}

func (s site) spanEmitter(r *rule, cfg *config.TraceRule) emitter {
	duration := cfg.Duration
	if _, err := time.ParseDuration(string(duration)); err == nil {
		// No expression is spelled like that, so `duration: 5s` can mean only one thing.
		duration = config.Expression(strconv.Quote(string(duration)))
	}
	e := &spanEmitter{
		group: cmp.Or(cfg.SpanGroup, r.name), key: s.expression("span", cfg.Span), duration: s.expression("duration", duration),
		eventName: s.part(r, "event_name", cfg.EventName), endCount: s.part(r, "end_count", cfg.EndCount),
		store: s.spanStore(), journal: &s.engine.journals.Spans,
	}
	// One part may give the count for all.
	e.endCount.mayBeAbsent = true
	e.roles = addCondition(s, e.roles, "start", cfg.Start, spans.Start)
	e.roles = addCondition(s, e.roles, "event", cfg.Event, spans.Event)
	e.roles = addCondition(s, e.roles, "end", cfg.End, spans.End)
	e.statuses = addCondition(s, e.statuses, "error", cfg.Error, ptrace.StatusCodeError)
	e.statuses = addCondition(s, e.statuses, "ok", cfg.OK, ptrace.StatusCodeOk)
	e.opener = s.opener(r, cfg, e.group)
	e.options = spans.Rule{
		Timeout: cmp.Or(cfg.Timeout, defaultSpanTimeout), Linger: cfg.Linger,
		OnTimeout: spans.OnTimeout(s.choice("on_timeout", cfg.OnTimeout, string(spans.MarkError), string(spans.Keep), string(spans.Drop))),
		Orphaned:  func() { r.stats.Skipped[SkipNoSpan].Add(1) },
	}
	s.check(config.CheckDuration("timeout", cfg.Timeout))
	s.check(config.CheckDuration("linger", cfg.Linger))
	s.checkSpanKeys(cfg)
	if cfg.Span != "" {
		r.unshareable = "the broker would divide the parts of a span among the replicas"
		r.tickInterval = sooner(min(time.Second, e.options.Timeout), cfg.Linger)
	}
	r.separateAttributes()
	return e
}

func addCondition[T any](s site, conditions []condition[T], key string, source config.Expression, meaning T) []condition[T] {
	if source == "" {
		return conditions
	}
	return append(conditions, condition[T]{Condition: s.condition(key, source), key: key, meaning: meaning})
}

func (s site) opener(r *rule, cfg *config.TraceRule, group string) opener {
	o := opener{
		group: group, store: s.spanStore(),
		kind: spanKinds[s.choice("kind", cfg.Kind, "internal", "client", "server", "producer", "consumer")],
		name: s.part(r, "span_name", cfg.SpanName), parent: s.part(r, "parent_span", cfg.ParentSpan),
		traceContext: s.part(r, "trace_context", cfg.TraceContext),
		plainOrigin:  unique.Make(output.Source{ScopeName: r.scopeName, ScopeVersion: r.scopeVersion}),
	}
	o.traceContext.mayBeAbsent = true
	for i, link := range cfg.Links {
		o.links = append(o.links, s.part(r, fmt.Sprintf("links[%d]", i), link))
	}
	if cfg.ParentSpan != "" || len(cfg.Links) > 0 {
		s.checkSpanGroup(group)
	}
	return o
}

// checkSpanKeys refuses the keys that would have no effect.
func (s site) checkSpanKeys(cfg *config.TraceRule) {
	if cfg.Span != "" {
		if cfg.Start == "" && cfg.Event == "" && cfg.End == "" {
			s.fault("span", "needs one of start, event and end")
		}
		if cfg.Duration != "" {
			s.fault("duration", "cannot stand beside span, whose end gives the duration")
		}
		return
	}
	for _, key := range cfg.SetKeys() {
		if slices.Contains([]string{"start", "event", "end", "event_name", "end_count", "timeout", "on_timeout", "linger"}, key) {
			s.fault(key, "needs span, the key that ties the messages of a span together")
		}
	}
}

// checkSpanGroup refuses a group in which no span could ever be found.
func (s site) checkSpanGroup(group string) {
	if !slices.ContainsFunc(s.config.Traces, func(t config.TraceRule) bool { return t.Span != "" && cmp.Or(t.SpanGroup, t.Rule.Name) == group }) {
		s.fault("span_group", "no trace rule with span is in the group %q; set span_group to the name or the group of such a rule", group)
	}
}

// spanStore makes the store at its first use, so that a config without spans pays nothing.
func (s site) spanStore() *spans.Store {
	e := s.engine
	if e.spans != nil {
		return e.spans
	}
	if e.limits.OpenSpans <= 0 {
		site{compiler: s.compiler}.fault("limits.open_spans", "must be above 0")
	}
	e.spans = spans.NewStore(e.limits.OpenSpans, func(span *output.Span) {
		if e.journals.Spans.Add(span); e.settings.Explain != nil {
			e.settings.Explain(Step{Gave: 1, Signal: pipeline.SignalTraces, Span: span})
		}
	})
	return e.spans
}
