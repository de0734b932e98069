package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

type rule struct {
	name            string
	routes          []route
	acceptsRetained bool

	policy config.Policy
	table  *blocking.Table
	stats  *RuleStats
	unit   *unit
	// parts are the units of the timestamp and, in a log rule, of the body, severity and attributes.
	parts []*unit

	source           *source
	decodeIsOptional bool
	separators       value.Separators

	forEach *expr.Expression
	// where is asked before the payload is taken apart, unless it reads the element: then it is elementWhere.
	where, elementWhere *expr.Condition
	timestamp           part
	timeParser          *timestamp.Parser

	attributesFrom, attributes []attributeSource
	resource, scopeAttributes  []attributeSource
	scopeName, scopeVersion    string
	// fixedOrigin is set at its first use if originIsLiteral.
	originIsLiteral bool
	fixedOrigin     output.Origin

	// A rule has either items or log.
	items []*item
	log   *logRule
}

func (s site) metricRule(index int, cfg *config.MetricRule) *rule {
	r, s := s.rule(fmt.Sprintf("metrics[%d]", index), cfg.Rule, "json", "accept")
	if len(cfg.Items) == 0 {
		s.fault("items", "a metric rule needs at least one")
	}
	for i := range cfg.Items {
		r.items = append(r.items, s.item(r, i, &cfg.Items[i]))
	}
	return r
}

func (s site) logRule(index int, cfg *config.LogRule) *rule {
	r, s := s.rule(fmt.Sprintf("logs[%d]", index), cfg.Rule, "text", "ignore")
	severity := cfg.Severity
	if _, isName := parseSeverity(string(severity)); isName {
		// No path has such a name, so `severity: warn` can mean only one thing.
		severity = config.Expression(strconv.Quote(string(severity)))
	}
	r.log = &logRule{
		body:     r.newPart("body", s.expression("body", cfg.Body)),
		severity: r.newPart("severity", s.expression("severity", severity)),
	}
	var known bool
	if r.log.minSeverity, known = parseSeverity(string(cfg.MinSeverity)); !known && cfg.MinSeverity != "" {
		s.fault("min_severity", "%q is neither a name such as warn nor a number from 1 to 24", cfg.MinSeverity)
	}
	for _, sources := range [][]attributeSource{r.attributesFrom, r.attributes, r.resource, r.scopeAttributes} {
		for i, source := range sources {
			sources[i].unit = r.newPart(source.configKey, source.value).unit
		}
	}
	return r
}

// rule compiles the keys that all rules have. It returns the site of the rule's other keys.
func (s site) rule(position string, cfg config.Rule, defaultFormat, defaultRetained string) (*rule, site) {
	if cfg.Name == "" {
		s = s.within(position + ": ")
		s.fault("name", "is required")
	} else if s = s.within(fmt.Sprintf("rule %q: ", cfg.Name)); s.names[cfg.Name] {
		s.fault("name", "is used by another rule")
	}
	s.names[cfg.Name] = true

	r := &rule{name: cfg.Name, stats: &RuleStats{Rule: cfg.Name}, policy: s.errorHandling(cfg.ErrorHandling, s.policy)}
	r.table = blocking.NewTable(r.policy, s.engine.limits.BlockedTopics)
	r.unit = r.newUnit("", r.policy.DeactivateRules)
	r.acceptsRetained = s.choice("retained", cmp.Or(cfg.Retained, defaultRetained), "accept", "ignore") == "accept"
	s.scope = s.topics(r, cfg.Topics)

	cfg.Decode.Format = cmp.Or(cfg.Decode.Format, defaultFormat)
	r.source, r.decodeIsOptional = s.within("decode.").source(cfg.Decode), cfg.Decode.Optional
	var err error
	r.separators, err = decode.Separators(cfg.Decode)
	s.within("decode.").check(err)

	r.forEach = s.expression("for_each", cfg.ForEach)
	if cfg.ForEach != "" {
		s.scope.Loops = 1
	}
	if r.where = s.condition(cfg.Where); r.where != nil && r.where.UsesElement() {
		r.where, r.elementWhere = nil, r.where
	}
	r.timestamp = r.newPart("timestamp", s.expression("timestamp.value", cfg.Timestamp.Value))
	r.timeParser, err = timestamp.NewParser(cfg.Timestamp)
	s.within("timestamp.").check(err)
	if cfg.Timestamp.Value == "" && cfg.Timestamp != (config.Timestamp{}) {
		s.fault("timestamp.value", "is required")
	}
	s.ruleAttributes(r, &cfg)
	return r, s
}

// topics adds the rule's routes, and returns the names that they declare.
func (s site) topics(r *rule, topics []config.Topic) expr.Scope {
	if len(topics) == 0 {
		s.fault("topics", "a rule needs at least one")
	}
	var scope expr.Scope
	for i, cfg := range topics {
		pattern, err := topic.ParsePattern(string(cfg.Filter))
		if err != nil {
			s.fault(fmt.Sprintf("topics[%d]", i), "%q: %w", cfg.Filter, err)
			continue
		}
		vars := map[string]string{}
		for name, value := range cfg.Vars {
			vars[name] = string(value)
		}
		scope.Vars = slices.AppendSeq(scope.Vars, maps.Keys(vars))
		for _, capture := range pattern.Captures {
			scope.Captures = append(scope.Captures, capture.Name)
		}
		r.routes = append(r.routes, route{rule: r, pattern: pattern, vars: vars})
	}
	return scope
}

func (s site) ruleAttributes(r *rule, cfg *config.Rule) {
	for i, source := range cfg.AttributesFrom {
		key := fmt.Sprintf("attributes_from[%d]", i)
		if source == "" {
			s.fault(key, "is empty")
		}
		r.attributesFrom = append(r.attributesFrom, attributeSource{configKey: key, value: s.expression(key, source)})
	}
	r.attributes = s.attributes("attributes", cfg.Attributes)
	r.resource = s.attributes("resource_attributes", cfg.ResourceAttributes)
	r.scopeAttributes = s.attributes("scope.attributes", cfg.Scope.Attributes)
	r.scopeName, r.scopeVersion = cmp.Or(cfg.Scope.Name, metadata.ScopeName), cfg.Scope.Version
	r.originIsLiteral = !slices.ContainsFunc(slices.Concat(r.resource, r.scopeAttributes),
		func(source attributeSource) bool { return source.value != nil })
}

func (s site) attributes(list string, attributes []config.Attribute) []attributeSource {
	var sources []attributeSource
	for i, cfg := range attributes {
		source := attributeSource{key: cfg.Key, configKey: list + "." + cfg.Key, optional: cfg.Optional}
		switch {
		case cfg.Key == "":
			s.fault(fmt.Sprintf("%s[%d].key", list, i), "is required")
		case (cfg.Value == "") == (cfg.Literal == nil):
			s.fault(source.configKey, "needs either value (an expression) or literal")
		case cfg.Value != "":
			source.value = s.expression(source.configKey+".value", cfg.Value)
		default:
			var err error
			if source.literal, err = expr.Literal(cfg.Literal); err != nil {
				s.fault(source.configKey+".literal", "%w", err)
			}
		}
		sources = append(sources, source)
	}
	return sources
}

func (r *rule) newUnit(label string, mayDeactivate bool) *unit {
	stats := r.stats.item(label)
	return &unit{stats: stats, subject: r.table.NewSubject(mayDeactivate, &stats.Gauges)}
}

// newPart gives the zero part for an expression that is not set.
func (r *rule) newPart(label string, value *expr.Expression) part {
	if value == nil {
		return part{}
	}
	p := part{value: value, unit: r.newUnit(label, r.policy.DeactivateItems)}
	r.parts = append(r.parts, p.unit)
	return p
}
