package program

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/spans"
)

const defaultSpanTimeout = time.Hour

var spanKinds = map[string]ptrace.SpanKind{
	"internal": ptrace.SpanKindInternal,
	"client":   ptrace.SpanKindClient,
	"server":   ptrace.SpanKindServer,
	"producer": ptrace.SpanKindProducer,
	"consumer": ptrace.SpanKindConsumer,
}

// pairingKeys have an effect only beside span.
var pairingKeys = []string{"start", "event", "end", "event_name", "end_count", "timeout", "on_timeout", "linger"}

func (s site) trace(r *Rule, cfg *config.TraceRule) {
	duration := cfg.Duration
	if _, err := time.ParseDuration(string(duration)); err == nil {
		// No expression is spelled like that, so `duration: 5s` can mean only one thing.
		duration = config.Expression(strconv.Quote(string(duration)))
	}
	t := &Trace{
		Group:     cmp.Or(cfg.SpanGroup, r.Name),
		Key:       s.expression("span", cfg.Span),
		Duration:  s.expression("duration", duration),
		EventName: s.part(r, "event_name", cfg.EventName),
		EndCount:  s.part(r, "end_count", cfg.EndCount),
	}
	r.Trace = t
	// One message may give the count for all.
	t.EndCount.MayBeAbsent = true
	t.Roles = addCondition(s, t.Roles, "start", cfg.Start, spans.Start)
	t.Roles = addCondition(s, t.Roles, "event", cfg.Event, spans.Event)
	t.Roles = addCondition(s, t.Roles, "end", cfg.End, spans.End)
	t.Statuses = addCondition(s, t.Statuses, "error", cfg.Error, ptrace.StatusCodeError)
	t.Statuses = addCondition(s, t.Statuses, "ok", cfg.OK, ptrace.StatusCodeOk)
	s.spanStart(r, cfg)

	onTimeout := s.choice("on_timeout", cfg.OnTimeout, string(spans.MarkError), string(spans.Keep), string(spans.Drop))
	t.Options = spans.Rule{
		Name:      r.Name,
		Timeout:   cmp.Or(cfg.Timeout, defaultSpanTimeout),
		Linger:    cfg.Linger,
		OnTimeout: spans.OnTimeout(onTimeout),
	}
	s.check(config.CheckDuration("timeout", cfg.Timeout))
	s.check(config.CheckDuration("linger", cfg.Linger))
	s.checkSpanKeys(cfg)
	if cfg.Span != "" {
		r.unshareable = "the broker would divide the parts of a span among the replicas"
		r.tickInterval = sooner(min(time.Second, t.Options.Timeout), cfg.Linger)
	}
	r.separateAttributes()
}

func addCondition[T any](s site, conditions []Condition[T], key string, source config.Expression, meaning T) []Condition[T] {
	if source == "" {
		return conditions
	}
	return append(conditions, Condition[T]{Condition: s.condition(key, source), Key: key, Meaning: meaning})
}

// spanStart compiles the keys that only the first start of a span reads.
func (s site) spanStart(r *Rule, cfg *config.TraceRule) {
	t := r.Trace
	t.Kind = spanKinds[s.choice("kind", cfg.Kind, "internal", "client", "server", "producer", "consumer")]
	t.Name = s.part(r, "span_name", cfg.SpanName)
	t.Parent = s.part(r, "parent_span", cfg.ParentSpan)
	t.TraceContext = s.part(r, "trace_context", cfg.TraceContext)
	t.TraceContext.MayBeAbsent = true
	for i, link := range cfg.Links {
		t.Links = append(t.Links, s.part(r, fmt.Sprintf("links[%d]", i), link))
	}
	if cfg.ParentSpan != "" || len(cfg.Links) > 0 {
		s.checkSpanGroup(t.Group)
	}
}

// checkSpanKeys refuses the keys that would have no effect.
func (s site) checkSpanKeys(cfg *config.TraceRule) {
	if cfg.Span == "" {
		for _, key := range cfg.SetKeys() {
			if slices.Contains(pairingKeys, key) {
				s.fault(key, "needs span, the key that ties the messages of a span together")
			}
		}
		return
	}
	if cfg.Start == "" && cfg.Event == "" && cfg.End == "" {
		s.fault("span", "needs one of start, event and end")
	}
	if cfg.Duration != "" {
		s.fault("duration", "cannot stand beside span, whose end gives the duration")
	}
}

// checkSpanGroup refuses a group in which no span could ever be found.
func (s site) checkSpanGroup(group string) {
	opensSpans := func(t config.TraceRule) bool { return t.Span != "" && cmp.Or(t.SpanGroup, t.Rule.Name) == group }
	if !slices.ContainsFunc(s.units, func(u *unit) bool { return slices.ContainsFunc(u.Rules.Traces, opensSpans) }) {
		s.fault("span_group", "no trace rule with span is in the group %q; set span_group to the name or the group of such a rule", group)
	}
}
