package expr

import (
	"errors"
	"maps"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/pattern/dissect"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var errNoNamedGroup = errors.New("the pattern has no named group, such as (?P<name>...)")

// IsMatch, ExtractPatterns and ExtractGrokPatterns stand in for OTTL's, whose searches cannot be charged.
var patternConverters = map[string]converter{
	"Extract":         {params: params("text", "pattern"), bind: bindExtract},
	"Dissect":         {params: params("text", "pattern"), bind: bindDissect},
	"IsMatch":         {params: params("target", "pattern"), nils: nilInConditions, bind: bindIsMatch},
	"ExtractPatterns": {params: params("target", "pattern"), nils: nilInConditions, bind: bindExtractPatterns},
	"ExtractGrokPatterns": {
		params: params("target", "pattern", "named_captures_only?", "pattern_definitions?"),
		nils:   nilInConditions,
		bind:   bindExtractGrok,
	},
}

func bindExtract(site *callSite) (function, error) {
	p, err := pattern.Compile(site.text(1), site.budget)
	if err != nil {
		return nil, err
	}
	group := min(len(p.Names())-1, 1)
	return onFirst(func(env *Env, v value.Value) (value.Value, error) {
		match, err := p.Find(v.String(), env.Budget)
		if match == nil {
			return value.NewText(""), err
		}
		return value.NewText(match[group]), nil
	}), nil
}

func bindDissect(site *callSite) (function, error) {
	const unitsPerPatternByte = 10
	source := site.text(1)
	parser, err := dissect.Compile(source)
	return onFirst(func(env *Env, v value.Value) (value.Value, error) {
		if err := env.spend(unitsPerPatternByte * len(source)); err != nil {
			return v, err
		}
		var captures value.Builder
		captures.Begin(value.Map)
		fields, _ := parser.Match(v.String()) // Text that does not fit has no fields.
		for _, field := range fields {
			captures.Put(field.Name, value.NewText(field.Value))
		}
		return captures.Value(), nil
	}), err
}

// withRegexp binds a function whose second argument is a regular expression, which may come from the message.
func withRegexp(site *callSite, apply func(*Env, *pattern.Regexp, operand) (operand, error)) (function, error) {
	if isConstant(site.args[1]) {
		p, err := pattern.Compile(site.text(1), site.budget)
		return func(env *Env, args []operand) (operand, error) { return apply(env, p, args[0]) }, err
	}
	return func(env *Env, args []operand) (operand, error) {
		if err := requireText(args[1]); err != nil {
			return operand{}, err
		}
		p, err := env.patterns.Get(args[1].String(), env.Budget)
		if err != nil {
			return operand{}, err
		}
		return apply(env, p, args[0])
	}, nil
}

func bindIsMatch(site *callSite) (function, error) {
	return withRegexp(site, func(env *Env, p *pattern.Regexp, target operand) (operand, error) {
		text, err := env.asText(target)
		if err != nil || target.IsNil() {
			return boolResult(false), err
		}
		matches, err := p.Match(text, env.Budget)
		return boolResult(matches), err
	})
}

func bindExtractPatterns(site *callSite) (function, error) {
	return withRegexp(site, func(env *Env, p *pattern.Regexp, target operand) (operand, error) {
		if !p.HasNamedGroup() {
			return operand{}, errNoNamedGroup
		}
		if err := requireText(target); err != nil {
			return operand{}, err
		}
		match, err := p.Find(target.String(), env.Budget)
		var groups orderedMap
		for i, part := range match {
			if name := p.Names()[i]; name != "" && env.allocate(len(part)) == nil {
				groups.put(env, name, value.NewText(part))
			}
		}
		if env.hasFailed() {
			return operand{}, env.payloadErr
		}
		return groups.result(), err
	})
}

func bindExtractGrok(site *callSite) (function, error) {
	library, err := pattern.NewGrokLibrary(site.texts(3), site.flag(2))
	if err != nil {
		return nil, err
	}
	var fixed *pattern.Grok
	if isConstant(site.args[1]) {
		fixed, err = library.Compile(site.text(1), site.budget)
	}
	return func(env *Env, args []operand) (operand, error) {
		err := requireText(args[:2]...)
		p := fixed
		if err == nil && p == nil {
			p, err = library.Compile(args[1].String(), env.Budget)
		}
		if err != nil {
			return operand{}, err
		}
		return extractGrok(env, p, args[0].String())
	}, err
}

func extractGrok(env *Env, p *pattern.Grok, text string) (operand, error) {
	captures, err := p.Find(text, env.Budget)
	if err != nil {
		return operand{}, err
	}
	var groups orderedMap
	for _, name := range slices.Sorted(maps.Keys(captures)) {
		if err := env.allocate(captures[name].Len()); err != nil {
			return operand{}, err
		}
		groups.put(env, name, captures[name])
	}
	return groups.result(), nil
}
