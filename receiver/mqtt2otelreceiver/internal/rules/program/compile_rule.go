package program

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
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/topic"
)

// maxLoops bounds the levels of for_each.
const maxLoops = 4

// signalDefaults holds the defaults of the keys decode.format and retained.
var signalDefaults = map[pipeline.Signal]struct{ format, retained string }{
	pipeline.SignalMetrics: {format: "json", retained: "accept"},
	pipeline.SignalTraces:  {format: "json", retained: "ignore"},
	pipeline.SignalLogs:    {format: "text", retained: "ignore"},
}

var messagingKeys = []string{SystemKey, TopicKey}

// rule compiles the rule at an index of its signal's list.
func (s site) rule(cfg config.Rule, signal pipeline.Signal, index int) (*Rule, []Route) {
	s = s.ruleSite(cfg.Name, signal, index)
	defaults := signalDefaults[signal]
	bytesReads := s.expressions.BytesReads
	if cfg.Encoding != "" {
		cfg.Decode = s.encodedDecode(&cfg)
	}
	cfg.Decode.Format = cmp.Or(cfg.Decode.Format, defaults.format)

	r := s.newRule(cfg.Name)
	r.Signal = signal
	r.IsOfProfile = s.IsProfile
	r.Yields = s.IsProfile && signal == pipeline.SignalMetrics
	r.Protocol = s.protocolOf(&cfg)
	policy := s.policy
	if r.Protocol != nil {
		policy = s.protocolDefaults(r, &cfg)
	}
	r.Policy = s.errorHandling(cfg.ErrorHandling, policy)
	r.AcceptsRetained = s.choice("retained", cmp.Or(cfg.Retained, defaults.retained), "accept", "ignore") == "accept"
	routes := s.routes(cfg.Topics)
	s.scope = scopeOf(routes)
	s.within("decode.").decode(r, cfg.Decode)
	s.scope = s.loops(r, &cfg)
	s.where(r, cfg.Where)
	s.within("timestamp.").timestamp(r, cfg.Timestamp)
	s.ruleAttributes(r, &cfg)

	switch {
	case cfg.Encoding != "":
		s.encoded(r, cfg.Encoding, s.Rules.KeysOf(signal, index))
	case signal == pipeline.SignalMetrics:
		s.items(r, &s.Rules.Metrics[index])
	case signal == pipeline.SignalLogs:
		s.log(r, &s.Rules.Logs[index])
	default:
		s.trace(r, &s.Rules.Traces[index])
	}
	if s.expressions.BytesReads > bytesReads {
		r.ReadsBytes = true
	}
	s.noteDivision(r, routes, cfg.ShardBy)
	return r, routes
}

func (s site) newRule(name string) *Rule {
	return &Rule{Name: name, File: s.Name, Version: s.Version, Labels: []string{WholeRule: ""}, ReservedKeys: messagingKeys}
}

func (s site) routes(topics []config.Topic) []Route {
	if len(topics) == 0 {
		s.fault("topics", "a rule needs at least one")
	}
	var routes []Route
	for i, cfg := range topics {
		pattern, err := s.pattern(string(cfg.Filter))
		if err != nil {
			s.fault(fmt.Sprintf("topics[%d]", i), "%q: %w", cfg.Filter, err)
			continue
		}
		vars := map[string]string{}
		for name, value := range cfg.Vars {
			vars[name] = string(value)
		}
		routes = append(routes, Route{Pattern: pattern, Vars: vars})
	}
	return routes
}

// pattern gives all rules on one filter the same captures, which then stay in the processor's cache from one rule to the next.
func (c *compiler) pattern(text string) (topic.Pattern, error) {
	if pattern, known := c.patterns[text]; known {
		return pattern, nil
	}
	pattern, err := topic.ParsePattern(text)
	if err == nil {
		c.patterns[text] = pattern
	}
	return pattern, err
}

// scopeOf returns the names that a rule's topics declare.
func scopeOf(routes []Route) expr.Scope {
	var scope expr.Scope
	for _, route := range routes {
		scope.Vars = slices.AppendSeq(scope.Vars, maps.Keys(route.Vars))
		for _, capture := range route.Pattern.Captures {
			scope.Captures = append(scope.Captures, capture.Name)
		}
	}
	return scope
}

func (s site) decode(r *Rule, cfg config.Decode) {
	r.DecodeIsOptional = cfg.Optional
	if index, ok := s.decoder(cfg); ok {
		r.Decoder = index
		r.ReadsBytes = s.program.Decoders[index].IsBinary()
	}
	var err error
	r.Separators, err = decode.Separators(cfg)
	s.check(err)
}

// decoder returns an index of Program.Decoders.
func (s site) decoder(cfg config.Decode) (index int, ok bool) {
	// These keys do not change the document, so rules that differ only in them share a decoder.
	cfg.Optional = false
	cfg.DecimalSeparator = ""
	cfg.GroupSeparator = ""
	key := fmt.Sprintf("%#v", cfg)
	if index, known := s.decoders[key]; known {
		return index, true
	}
	set := decode.Settings{
		MaxDepth:      s.config.Limits.PayloadDepth,
		MaxSize:       s.config.Limits.PayloadSize,
		Logger:        s.settings.Logger,
		RecordFormats: s.settings.RecordFormats,
		Locate:        s.settings.Locate,
	}
	for _, p := range s.protocols {
		if !p.IsStandalone {
			set.Protocols = append(set.Protocols, p.Format)
		}
	}
	decoder, err := decode.New(cfg, set)
	if err != nil {
		s.check(err)
		return 0, false
	}
	s.decoders[key] = len(s.program.Decoders)
	s.program.Decoders = append(s.program.Decoders, decoder)
	return s.decoders[key], true
}

// loops compiles for_each, and returns the scope inside it.
func (s site) loops(r *Rule, cfg *config.Rule) expr.Scope {
	if !cfg.HasLoops() {
		return s.scope
	}
	sources := cfg.ForEach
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
		r.Loops = append(r.Loops, s.expression(key, source))
		s.scope.Loops++
	}
	return s.scope
}

func (s site) where(r *Rule, source config.Expression) {
	where := s.condition("where", source)
	if where != nil && where.UsesElement() {
		r.ElementWhere = where
	} else {
		r.Where = where
	}
}

func (s site) timestamp(r *Rule, cfg config.Timestamp) {
	part := r.newPart("timestamp", s.expression("value", cfg.Value))
	parser, err := timestamp.NewParser(cfg)
	s.check(err)
	r.Timestamp = Timestamp{Part: part, Parser: parser, HasOwnLimits: cfg.MaxAhead != nil || cfg.MaxBehind != nil}
	if cfg.Value == "" && cfg != (config.Timestamp{}) {
		s.fault("value", "is required")
	}
}

func (s site) ruleAttributes(r *Rule, cfg *config.Rule) {
	for i, source := range cfg.AttributesFrom {
		key := fmt.Sprintf("attributes_from[%d]", i)
		if source == "" {
			s.fault(key, "is empty")
		}
		r.AttributesFrom = append(r.AttributesFrom, Attribute{ConfigKey: key, Value: s.expression(key, source)})
	}
	r.Attributes = s.attributes("attributes", cfg.Attributes)
	r.Resource = s.attributes("resource_attributes", cfg.ResourceAttributes)
	r.ScopeAttributes = s.attributes("scope.attributes", cfg.Scope.Attributes)
	r.ScopeName = cmp.Or(cfg.Scope.Name, metadata.ScopeName)
	r.ScopeVersion = cfg.Scope.Version
	r.OriginIsLiteral = !slices.ContainsFunc(slices.Concat(r.Resource, r.ScopeAttributes), func(a Attribute) bool { return a.Value != nil })
}

func (s site) attributes(list string, configs []config.Attribute) []Attribute {
	var attributes []Attribute
	for i, cfg := range configs {
		a := Attribute{Key: cfg.Key, ConfigKey: list + "." + cfg.Key, Optional: cfg.Optional}
		switch {
		case cfg.Key == "":
			s.fault(fmt.Sprintf("%s[%d].key", list, i), "is required")
		case (cfg.Value == "") == (cfg.Literal == nil):
			s.fault(a.ConfigKey, "needs either value (an expression) or literal")
		case cfg.Value != "":
			a.Value = s.expression(a.ConfigKey+".value", cfg.Value)
		default:
			literal, err := expr.Literal(cfg.Literal)
			if err != nil {
				s.fault(a.ConfigKey+".literal", "%w", err)
			}
			a.Literal = literal
		}
		attributes = append(attributes, a)
	}
	return attributes
}
