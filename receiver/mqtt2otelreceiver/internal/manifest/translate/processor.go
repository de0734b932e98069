package translate

import (
	"maps"
	"reflect"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config/configyaml"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// draft is a manifest's rule, translated for one subscription or for several that give the same.
type draft struct {
	rule    configyaml.Rule
	route   route
	filters []string
	lookups map[string][]configyaml.Lookup
}

// builder translates one of a manifest's rules for one subscription.
type builder struct {
	*translator
	draft
	scope        rewrite.Scope
	subscription feed
	// parent is the processor's Otel section, and inherited the rule's settled keys.
	parent    manifest.Rule
	inherited manifest.Inherited
}

// processor is a manifest's processor while its rules are translated.
type processor struct {
	manifest.Processor
	name          string
	subscriptions []feed
	// lastMetric is the receiver that got the processor's latest metric rule, which further items may join.
	lastMetric *configyaml.Receiver
}

func (t *translator) addProcessor(source manifest.Processor, name string) {
	if prepared := source.Otel.PreparedSubscription.IsActive; prepared.Value {
		t.report.Errorf(prepared.Place, "a prepared subscription serves responses, which cannot be carried over")
	}
	p := &processor{Processor: source, name: name, subscriptions: t.subscriptions(source)}
	for _, metric := range p.Otel.Metrics {
		if metric.IsActive.Or(true) {
			t.addRule(p, metric.Rule, func(b *builder) { b.buildMetric(metric) })
		}
	}
	for _, log := range p.Otel.Logs {
		if log.IsActive.Or(true) {
			t.addRule(p, log.Rule, func(b *builder) { b.buildLog(log) })
		}
	}
}

func (t *translator) addRule(p *processor, source manifest.Rule, build func(*builder)) {
	if len(p.subscriptions) == 0 {
		t.report.Warnf(source.Place, "the rule never runs, since its processor has no subscription")
		build(t.newBuilder(p, source, feed{}))
		return
	}
	var drafts []draft
	for _, s := range p.subscriptions {
		b := t.newBuilder(p, source, s)
		build(b)
		drafts = combine(drafts, b.finish())
	}
	for _, d := range drafts {
		t.place(p, d, source.Place)
	}
}

func (t *translator) newBuilder(p *processor, source manifest.Rule, s feed) *builder {
	inherited := source.Under(p.Otel.Under(p.Under(t.manifest.Inherited)))
	connection := find(t.report, t.manifest.OtelConnections, inherited.OtelConnection)
	uses := &rewrite.Uses{Vars: map[string]string{}, Mappings: map[string]bool{}}
	for _, variable := range s.variables {
		uses.Vars[rewrite.ConfigKey(variable.Key.Value)] = variable.Value.Value
	}
	return &builder{
		translator: t, subscription: s, parent: p.Otel.Rule, inherited: inherited,
		scope: rewrite.Scope{
			Report: t.report, Uses: uses, Legacy: t.legacy,
			Filter: s.filter, Variables: s.variables, Mappings: t.manifest.Mappings,
		},
		draft: draft{
			route:   route{broker: s.broker, connection: connection, sharing: s.sharing},
			filters: []string{s.filter},
			lookups: map[string][]configyaml.Lookup{},
			rule: configyaml.Rule{
				Topics:             []configyaml.Topic{{Filter: configyaml.Quoted(s.filter), Vars: uses.Vars}},
				ResourceAttributes: resourceAttributes(t.manifest.OtelConnections[connection]),
				ErrorHandling: configyaml.ErrorHandling{
					BlockTopics:       ifSet(inherited.AllowRuleDeactivationByTopic),
					DeactivateItems:   ifSet(inherited.AllowRuleDeactivationByItem),
					DeactivateRules:   ifSet(inherited.AllowRuleDeactivation),
					BlockedTopicLimit: ifSet(inherited.BlockedTopicLimit),
					LogMessageDetails: ifSet(inherited.LogMessageDetails),
				},
			},
		},
	}
}

// finish adds what the rule's expressions turned out to need.
func (b *builder) finish() draft {
	if b.scope.Uses.JSON && b.rule.Decode.Format == "" {
		b.rule.Decode.Format = "json5"
	}
	for _, mapping := range b.manifest.Mappings {
		if !b.scope.Uses.Mappings[mapping.Label()] {
			continue
		}
		key := rewrite.ConfigKey(mapping.Label())

		for _, entry := range mapping.Entries {
			b.lookups[key] = append(b.lookups[key], configyaml.Lookup{From: entry.From.Value, To: entry.To.Value})
		}
		b.lookups[key] = lastOfEach(b.lookups[key], func(row configyaml.Lookup) string { return row.From })
	}
	return b.draft
}

// combine adds the topic of next to a draft that is otherwise the same. A
// processor runs once for each subscription that matches and a rule only once,
// so filters that overlap stay apart.
func combine(drafts []draft, next draft) []draft {
	for i := range drafts {
		d := &drafts[i]
		same := next.rule
		same.Topics = d.rule.Topics
		overlaps := slices.ContainsFunc(d.filters, func(filter string) bool { return topic.Overlap(filter, next.filters[0]) })
		if d.route == next.route && !overlaps && reflect.DeepEqual(d.rule, same) {
			d.rule.Topics = append(d.rule.Topics, next.rule.Topics...)
			d.filters = append(d.filters, next.filters...)
			return drafts
		}
	}
	return append(drafts, next)
}

// place adds a draft to its receiver. A metric joins the rule before it if that differs only in its items.
func (t *translator) place(p *processor, d draft, at manifest.Place) {
	if d.rule.MinSeverity == noLevel {
		return
	}
	d.rule.Name = p.name
	signal, alone := "metrics", configyaml.Receiver{Lookups: d.lookups, Metrics: []configyaml.Rule{d.rule}}
	if d.rule.Items == nil {
		signal, alone.Metrics, alone.Logs = "logs", nil, alone.Metrics
	}
	t.check(alone, at)

	r := t.connect(d.route, signal)
	maps.Copy(r.Lookups, d.lookups)
	t.filters[d.route] = append(t.filters[d.route], d.filters...)
	if d.rule.Items == nil {
		d.rule.Name = t.ruleNames.unique(p.name)
		r.Logs = append(r.Logs, d.rule)
		return
	}
	if p.lastMetric == r {
		last, same := &r.Metrics[len(r.Metrics)-1], d.rule
		if same.Name, same.Items = last.Name, last.Items; reflect.DeepEqual(*last, same) {
			last.Items = append(last.Items, d.rule.Items...)
			return
		}
	}
	d.rule.Name = t.ruleNames.unique(p.name)
	r.Metrics, p.lastMetric = append(r.Metrics, d.rule), r
}

func ifSet[T string | bool | int](key manifest.Scalar[T]) *T {
	if !key.IsSet() {
		return nil
	}
	return &key.Value
}

// lastOfEach drops the elements whose key comes again later.
func lastOfEach[T any](elements []T, key func(T) string) []T {
	last := map[string]int{}
	for i, element := range elements {
		last[key(element)] = i
	}
	var kept []T
	for i, element := range elements {
		if last[key(element)] == i {
			kept = append(kept, element)
		}
	}
	return kept
}
