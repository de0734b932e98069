package translate

import (
	"reflect"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/rewrite"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// draft is a manifest's rule, translated for one subscription or for several that give the same.
type draft struct {
	rule         rule
	route        route
	filters      []string
	lookups      map[string][]config.LookupEntry
	patternSteps int
}

// builder translates one of a manifest's rules for one subscription.
type builder struct {
	*translator
	draft
	at           manifest.Place
	scope        rewrite.Scope
	subscription feed
	// parent is the processor's Otel section, and inherited the rule's settled keys.
	parent    manifest.Rule
	inherited manifest.Inherited
}

// processor is a manifest's processor while its rules are translated.
type processor struct {
	manifest.Processor
	subscriptions []feed
	// lastMetric is the receiver that got the processor's latest metric rule, which further items may join.
	lastMetric *receiver
}

// job is a manifest's rule with the way to translate it.
type job struct {
	signal signal
	name   string
	source manifest.Rule
	// weight is the size of all that build reads of the rule.
	weight int
	build  func(*builder)
}

func (t *translator) addProcessor(source manifest.Processor, name string) {
	if prepared := source.Otel.PreparedSubscription.IsActive; prepared.Value {
		t.report.Errorf(prepared.Place, "a prepared subscription serves responses, and "+manifest.ResponseAdvice)
	}
	p := &processor{Processor: source, subscriptions: t.subscriptions(source)}
	t.markOverlaps(p.subscriptions, source.Place)
	for _, metric := range p.Otel.Metrics {
		if metric.IsActive.Or(true) {
			t.addRule(p, job{metricsSignal, name, metric.Rule, weigh(metric), func(b *builder) { b.buildMetric(metric) }})
		}
	}
	for _, log := range p.Otel.Logs {
		if log.IsActive.Or(true) {
			t.addRule(p, job{logsSignal, name, log.Rule, weigh(log), func(b *builder) { b.buildLog(log) }})
		}
	}
	for _, trace := range p.Otel.Traces {
		if trace.IsActive.Or(true) {
			traceReader{trace, t.report, func(each part) {
				weight := len(each.source.Attributes) + len(each.span.LinkTo) + len(each.guard.clearedWhen)
				build := func(b *builder) { partBuilder{b}.build(each) }
				t.addRule(p, job{tracesSignal, name + "-" + string(each.role), each.source, weight, build})
			}}.read()
		}
	}
}

// markOverlaps compares a processor's filters once, so that each of its rules need not.
func (t *translator) markOverlaps(feeds []feed, at manifest.Place) {
	var wild []feed
	seen := map[string]bool{}
	for i, s := range feeds {
		// Two filters without wildcards overlap only if they are equal.
		earlier := wild
		if strings.ContainsAny(s.filter, "+#") {
			earlier = feeds[:i]
			wild = append(wild, s)
		}
		if !t.report.Spend(at, len(earlier)*stepsToCompare(s.filter)) {
			return
		}
		overlaps := func(other feed) bool { return topic.Overlap(other.filter, s.filter) }
		feeds[i].overlaps = seen[s.filter] || slices.ContainsFunc(earlier, overlaps)
		seen[s.filter] = true
	}
}

func (t *translator) addRule(p *processor, j job) {
	feeds := p.subscriptions
	if len(feeds) == 0 {
		t.report.Warnf(j.source.Place, "the rule never runs, since its processor has no subscription")
		// The rule is still built, so that its errors are reported.
		feeds = []feed{{}}
	}
	m := t.manifest
	lookedUp := len(m.Mappings) + (len(m.OtelScopes)+1)*(len(m.OtelConnections)+stepsPerVariable)
	var drafts []draft
	for i, s := range feeds {
		if !t.report.Spend(j.source.Place, stepsPerDraft+j.weight+lookedUp+len(s.variables)*stepsPerVariable) {
			return
		}
		if s.overlaps && !t.report.Spend(j.source.Place, i*stepsToCompare(s.filter)) {
			return
		}
		b := t.newBuilder(p, j.source, s)
		j.build(b)
		d := b.finish(j.signal)
		// The steps pay for keeping the draft, and for comparing it with each earlier one.
		if !t.report.Spend(j.source.Place, weigh(d.rule)*(2+len(drafts))) {
			return
		}
		drafts = combine(drafts, d, s.overlaps)
	}
	if len(p.subscriptions) > 0 {
		for _, d := range drafts {
			t.place(p, j, d)
		}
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
		translator: t, at: source.Place, subscription: s, parent: p.Otel.Rule, inherited: inherited,
		scope: rewrite.Scope{
			Report: t.report, Uses: uses, Legacy: t.legacy, Cache: t.cache,
			Filter: s.filter, Variables: s.variables, Mappings: t.manifest.Mappings,
		},
		draft: draft{
			route:   route{broker: s.broker, connection: connection, sharing: s.sharing},
			filters: []string{s.filter},
			lookups: map[string][]config.LookupEntry{},
			rule: rule{Rule: config.Rule{
				Topics:             []config.Topic{{Filter: config.Text(s.filter), Vars: map[string]config.Text{}}},
				ResourceAttributes: resourceAttributes(t.manifest.OtelConnections[connection]),
				ErrorHandling: config.ErrorHandling{
					BlockTopics:       ifSet(inherited.AllowRuleDeactivationByTopic),
					DeactivateItems:   ifSet(inherited.AllowRuleDeactivationByItem),
					DeactivateRules:   ifSet(inherited.AllowRuleDeactivation),
					BlockedTopicLimit: ifSet(inherited.BlockedTopicLimit),
					LogMessageDetails: ifSet(inherited.LogMessageDetails),
				},
			}},
		},
	}
}

// finish adds what the rule's expressions turned out to need.
func (b *builder) finish(of signal) draft {
	switch {
	case b.rule.Decode.Format != "":
	case b.scope.Uses.JSON:
		b.rule.Decode.Format = "json5"
	case of == tracesSignal:
		b.rule.Decode.Format = "text"
	}
	for key, value := range b.scope.Uses.Vars {
		b.rule.Topics[0].Vars[key] = config.Text(value)
	}
	for name := range b.scope.Uses.Mappings {
		b.lookups[rewrite.ConfigKey(name)] = b.tables[name]
	}
	b.patternSteps = b.scope.Uses.PatternSteps
	return b.draft
}

// lookupTables returns the rows of each mapping, by its name.
func lookupTables(mappings []manifest.Mapping) map[string][]config.LookupEntry {
	tables := map[string][]config.LookupEntry{}
	for _, mapping := range mappings {
		for _, entry := range mapping.Entries {
			tables[mapping.Label()] = append(tables[mapping.Label()], config.LookupEntry{From: entry.From.Value, To: entry.To.Value})
		}
	}
	for name, rows := range tables {
		tables[name] = lastOfEach(rows, func(row config.LookupEntry) string { return row.From })
	}
	return tables
}

// combine adds the topic of next to a draft that is otherwise the same. A
// processor runs once for each subscription that matches and a rule only once,
// so filters that overlap stay apart.
func combine(drafts []draft, next draft, mayOverlap bool) []draft {
	for i := range drafts {
		d := &drafts[i]
		same := next.rule
		same.Topics = d.rule.Topics
		overlaps := mayOverlap && slices.ContainsFunc(d.filters, func(filter string) bool { return topic.Overlap(filter, next.filters[0]) })
		if d.route == next.route && !overlaps && reflect.DeepEqual(d.rule, same) {
			d.rule.Topics = append(d.rule.Topics, next.rule.Topics...)
			d.filters = append(d.filters, next.filters...)
			return drafts
		}
	}
	return append(drafts, next)
}

// place adds a draft to its receiver. A metric joins the rule before it if that differs only in its items.
func (t *translator) place(p *processor, j job, d draft) {
	at := j.source.Place
	if d.rule.Log.MinSeverity == noLevel || !t.report.Spend(at, d.patternSteps) {
		return
	}
	r := t.connect(d.route, j.signal)
	r.filters = append(r.filters, d.filters...)
	rules := &r.config.Rules
	for name, rows := range d.lookups {
		if _, has := rules.Lookups[name]; !has {
			rules.Lookups[name] = rows
			t.report.Spend(at, weigh(rows)*stepsPerTableByte)
		}
	}
	if j.signal == metricsSignal && p.lastMetric == r {
		last := &rules.Metrics[len(rules.Metrics)-1]
		d.rule.Name = last.Rule.Name
		if reflect.DeepEqual(last.Rule, d.rule.Rule) {
			last.Items = append(last.Items, d.rule.Items...)
			r.pieces = append(r.pieces, piece{j.signal, d, at})
			t.report.Spend(at, weigh(d.rule.Items)*rewrite.StepsPerCompiledByte)
			return
		}
	}
	if j.signal == metricsSignal {
		p.lastMetric = r
	}
	d.rule.Name = t.ruleNames.unique(j.name)
	d.rule.addTo(rules, j.signal)
	r.pieces = append(r.pieces, piece{j.signal, d, at})
	t.report.Spend(at, weigh(d.rule)*rewrite.StepsPerCompiledByte)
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
