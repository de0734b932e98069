package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go.opentelemetry.io/collector/pipeline"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/metadata"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/timestamp"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/state/blocking"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// rule compiles the keys that all rules have, and leaves the others to the rule's kind.
func (s site) rule(cfg config.Rule, signal pipeline.Signal, index int) *rule {
	if cfg.Name == "" {
		s = s.within(fmt.Sprintf("%s[%d]: ", signal, index))
		s.fault("name", "is required")
	} else if s = s.within(fmt.Sprintf("rule %q: ", cfg.Name)); s.names[cfg.Name] {
		s.fault("name", "is used by another rule")
	}
	s.names[cfg.Name] = true
	kind, bytesReads := kinds[signal], s.expressions.BytesReads
	if cfg.Encoding != "" {
		cfg.Decode = config.Decode{Format: s.encodedFormat(&cfg), Compression: cfg.Decode.Compression}
	}
	cfg.Decode.Format = cmp.Or(cfg.Decode.Format, kind.format)

	r, policy := &rule{name: cfg.Name, reservedKeys: messagingKeys}, s.policy
	if cfg.Decode.Format == sparkplugFormat {
		policy = s.sparkplugDefaults(r, &cfg)
	}
	policy = s.errorHandling(cfg.ErrorHandling, policy)
	r.stats = &RuleStats{Rule: cfg.Name, Signal: signal, Policy: policy, table: blocking.NewTable(policy, s.engine.limits.BlockedTopics)}
	r.subject = r.newSubject("", policy.DeactivateRules)
	r.acceptsRetained = s.choice("retained", cmp.Or(cfg.Retained, kind.retained), "accept", "ignore") == "accept"
	s.scope = s.topics(r, cfg.Topics)
	s.within("decode.").decode(r, cfg.Decode)
	s.scope = s.loops(r, &cfg)
	if r.where = s.condition("where", cfg.Where); r.where != nil && r.where.UsesElement() {
		r.where, r.elementWhere = nil, r.where
	}
	s.within("timestamp.").timestamp(r, cfg.Timestamp)
	s.ruleAttributes(r, &cfg)
	if cfg.Encoding != "" {
		r.emitter = s.encodedEmitter(r, cfg.Encoding, s.config.KeysOf(signal, index))
	} else {
		r.emitter = kind.compile(s, r, index)
	}
	r.isBinary = r.isBinary || s.expressions.BytesReads > bytesReads
	return r
}

func (s site) decode(r *rule, cfg config.Decode) {
	r.source, r.decodeIsOptional = s.source(cfg), cfg.Optional
	r.isBinary = r.source != nil && r.source.Decoder.IsBinary()
	var err error
	r.separators, err = decode.Separators(cfg)
	s.check(err)
}

// loops compiles for_each, and returns the scope inside it.
func (s site) loops(r *rule, cfg *config.Rule) expr.Scope {
	if cfg.ForEach == "" && len(cfg.NestedForEach) == 0 {
		return s.scope
	}
	sources := append([]config.Expression{cfg.ForEach}, cfg.NestedForEach...)
	if len(sources) > maxLoops {
		s.fault("for_each", "has %d levels, and may have %d", len(sources), maxLoops)
	}
	for i, source := range sources {
		key := "for_each"
		if len(sources) > 1 {
			key = fmt.Sprintf("for_each[%d]", i)
		}
		if source == "" {
			s.fault(key, "is empty")
		}
		r.loops = append(r.loops, s.expression(key, source))
		s.scope.Loops++
	}
	return s.scope
}

func (s site) timestamp(r *rule, cfg config.Timestamp) {
	r.timestamp = r.newPart("timestamp", s.expression("value", cfg.Value))
	var err error
	r.timeParser, err = timestamp.NewParser(cfg)
	s.check(err)
	if cfg.MaxAhead != nil || cfg.MaxBehind != nil {
		r.pastTimeLimit = fixedFailure(CauseTimestamp, "timestamp", timestamp.ErrImplausible.Error())
	}
	if cfg.Value == "" && cfg != (config.Timestamp{}) {
		s.fault("value", "is required")
	}
}

func (s site) part(r *rule, key string, source config.Expression) part {
	return r.newPart(key, s.expression(key, source))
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
