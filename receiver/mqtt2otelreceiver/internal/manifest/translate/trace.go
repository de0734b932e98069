package translate

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
)

const (
	// spanGroup holds all of a manifest's rules, since an Id means one span in every processor.
	spanGroup = "manifest"
	// defaultLateWait is that of WaitForLateSpanEventsInS.
	defaultLateWait                   = 5
	always          config.Expression = "true"
)

// timeProperties are the user properties that give a part its time, in the letter cases in use.
var timeProperties = strings.Fields("timestamp Timestamp TimeStamp timeStamp TIMESTAMP ts Ts TS time Time TIME")

// partBuilder makes the trace rule for a part.
type partBuilder struct{ *builder }

func (b partBuilder) build(p part) {
	if b.route.sharing != (sharing{}) {
		b.report.Errorf(p.source.Place, "traces cannot use a shared subscription, since replicas would divide the parts of a span")
	}
	b.transform(b.subscription.transform)
	b.rule.Where = where(b.applies(p.guard))
	b.rule.Trace.Span = b.template(p.id)
	b.rule.Trace.SpanGroup = spanGroup
	b.rule.Timestamp.Value = config.Expression(b.partTime(p.time).Expression())
	b.rule.Timestamp.Location = "UTC"
	b.rule.Scope.Name = "mqtt2otel"

	trace := &b.rule.Trace
	switch p.role {
	case startRole:
		trace.Start = always
		b.describeSpan(p.span)
	case eventRole:
		trace.Event = always
		trace.EventName = b.template(p.source.Name)
	case endRole:
		trace.End = always
	}
	if p.role != startRole {
		trace.Linger = b.seconds(b.inherited.WaitForLateSpanEventsInS, defaultLateWait)
	}
	if !p.implied {
		b.setOutcome(p.span)
		b.addAttributes(p)
	}
}

// applies holds where the actions leave a part in its list.
func (b partBuilder) applies(g guard) rewrite.Value {
	holds := b.all(g.addedWhen)
	for _, when := range g.clearedWhen {
		holds = b.charged(rewrite.And(holds, rewrite.Not(b.all(when))))
	}
	return holds
}

// partTime falls back as mqtt2otel does: to a user property, and then to the arrival.
func (b partBuilder) partTime(written manifest.Text) rewrite.Value {
	if !isBlank(written.Value) {
		return rewrite.Try(b.scope.TimeTemplate(written), rewrite.Path("received_time"))
	}
	var properties []rewrite.Value
	for _, key := range timeProperties {
		properties = append(properties, rewrite.Path("user_properties").At(rewrite.Literal(key)))
	}
	return rewrite.Try(rewrite.Time(rewrite.Coalesce(properties...)), rewrite.Path("received_time"))
}

// describeSpan sets the keys that only a start reads.
func (b partBuilder) describeSpan(span manifest.Span) {
	trace := &b.rule.Trace
	trace.SpanName = b.template(span.Name)
	trace.Kind = strings.ToLower(span.Kind.Value)
	if parent := span.Parent.Value; parent != "" {
		trace.ParentSpan = config.Expression(rewrite.Literal(parent).Expression())
	}
	for _, link := range span.LinkTo {
		if isBlank(link.Target.Value) {
			b.report.Warnf(link.Place, "the link is left out, since it has no Target")
		} else {
			trace.Links = append(trace.Links, b.template(link.Target))
		}
	}
	if retention := b.inherited.RetentionInSeconds; retention.IsSet() {
		// A timeout of 0 would mean the default.
		trace.Timeout = max(b.seconds(retention, 0), time.Millisecond)
	}
	strategy := b.inherited.RetentionStrategy.Value
	switch {
	case strategy == "":
	case strategy == "Ignore":
		trace.OnTimeout = "drop"
	case strings.Contains(strategy, "Error"):
		trace.OnTimeout = "error"
	default:
		trace.OnTimeout = "keep"
	}
}

// setOutcome sets the keys that both a start and an end read.
func (b partBuilder) setOutcome(span manifest.Span) {
	trace := &b.rule.Trace
	switch span.Status.Value {
	case "Error":
		trace.Error = always
	case "Ok":
		trace.OK = always
	}
	if isBlank(span.EndOnCount.Value) {
		return
	}
	count := b.scope.Template(span.EndOnCount)
	if text, isConstant := count.Constant().(string); isConstant {
		n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
		if err != nil {
			b.report.Errorf(span.EndOnCount.Place, "expected a whole number")
		}
		count = rewrite.Literal(int64(max(n, 1)))
	}
	trace.EndCount = config.Expression(rewrite.Integer(count).Expression())
}

func (b partBuilder) addAttributes(p part) {
	if !p.inAction || p.role == eventRole {
		b.addUserProperties()
	}
	for _, a := range b.capture(b.configuredAttributes(p.source)) {
		b.rule.Attributes = append(b.rule.Attributes, a.attribute())
	}
}

// template returns the expression for a template, or nothing for one that is blank.
func (b *builder) template(text manifest.Text) config.Expression {
	if isBlank(text.Value) {
		return ""
	}
	return config.Expression(b.scope.Template(text).Expression())
}

func (b partBuilder) seconds(key manifest.Scalar[float64], fallback float64) time.Duration {
	if key.Value < 0 || key.Value > math.MaxInt32 {
		b.report.Errorf(key.Place, "expected seconds from 0 to %d", math.MaxInt32)
	}
	return time.Duration(key.Or(fallback) * float64(time.Second))
}

// checkSpanScopes warns where an Id cannot mean one span, since each receiver keeps its own.
func (t *translator) checkSpanScopes() {
	withTraces := 0
	for _, r := range t.receivers {
		if len(r.config.Rules.Traces) > 0 {
			withTraces++
			if withTraces > 1 {
				first := slices.IndexFunc(r.pieces, func(p piece) bool { return p.signal == tracesSignal })
				t.report.Warnf(r.pieces[first].at, "trace rules run in several receivers, which do not share spans; "+
					"the parts of a span need the same broker and OtelConnection")
			}
			continue
		}
		for _, p := range r.pieces {
			if p.rule.Log.Span != "" {
				t.report.Warnf(p.at, "SpanId has no effect, since no trace rule has the same broker and OtelConnection")
			}
		}
		logs := r.config.Rules.Logs
		for i := range logs {
			logs[i].Span = ""
			logs[i].SpanGroup = ""
		}
	}
}
