package expr

import (
	"context"
	"errors"
	"slices"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/pattern"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var errNoNamedGroup = errors.New("at least 1 named capture group must be supplied in the given regex")

// patternConverters has Extract, and stand-ins for OTTL's three, whose searches cannot be charged.
func patternConverters() []factory {
	return []factory{
		newConverter("Extract", extract), newConverter("IsMatch", isMatch),
		newConverter("ExtractPatterns", extractGroups), newConverter("ExtractGrokPatterns", extractGrok),
	}
}

func extract(args *patternArguments) (exprFunc, error) {
	p, err := pattern.Compile(args.Pattern)
	if err != nil {
		return nil, err
	}
	group := min(len(p.Names())-1, 1)
	return mapValue(args.Text, func(env *Env, v value.Value) (value.Value, error) {
		match, err := p.Find(v.String(), env.Payload.Budget)
		if match == nil {
			return value.NewText(""), err
		}
		return value.NewText(match[group]), nil
	}), nil
}

// compiled gives the pattern that an argument spells. A literal is compiled at once, and any other at each call.
func compiled[P any](source textGetter, literal func(string) (P, error), computed func(string, *value.Budget) (P, error),
) (func(context.Context, *Env) (P, error), error) {
	if text, isLiteral := ottl.GetLiteralValue(source); isLiteral {
		p, err := literal(text)
		return func(context.Context, *Env) (P, error) { return p, nil }, err
	}
	return func(ctx context.Context, env *Env) (p P, err error) {
		text, err := source.Get(ctx, env)
		if err != nil {
			return p, err
		}
		return computed(text, env.Payload.Budget)
	}, nil
}

func isMatch(args *struct {
	Target  ottl.StringLikeGetter[*Env]
	Pattern textGetter
},
) (exprFunc, error) {
	getPattern, err := compiled(args.Pattern, pattern.Compile, new(pattern.Cache).Get)
	return func(ctx context.Context, env *Env) (any, error) {
		p, err := getPattern(ctx, env)
		if err != nil {
			return nil, err
		}
		text, hasText, err := args.Target.Get(ctx, env)
		if err != nil || !hasText {
			return false, err
		}
		return p.Match(text, env.Payload.Budget)
	}, err
}

func extractGroups(args *struct{ Target, Pattern textGetter }) (exprFunc, error) {
	getPattern, err := compiled(args.Pattern, pattern.Compile, new(pattern.Cache).Get)
	return func(ctx context.Context, env *Env) (any, error) {
		p, err := getPattern(ctx, env)
		if err != nil {
			return nil, err
		}
		names := p.Names()
		if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
			return nil, errNoNamedGroup
		}
		return mapText(args.Target, func(env *Env, text string) (pcommon.Map, error) {
			groups := pcommon.NewMap()
			match, err := p.Find(text, env.Payload.Budget)
			for i, part := range match {
				if names[i] != "" {
					groups.PutStr(names[i], part)
				}
			}
			return groups, errors.Join(err, env.spend(len(match)*len(match)/2))
		})(ctx, env)
	}, err
}

func extractGrok(args *struct {
	Target, Pattern    textGetter
	NamedCapturesOnly  ottl.Optional[bool]
	PatternDefinitions ottl.Optional[[]string]
},
) (exprFunc, error) {
	library, err := pattern.NewGrokLibrary(args.PatternDefinitions.Get(), args.NamedCapturesOnly.Get())
	if err != nil {
		return nil, err
	}
	getPattern, err := compiled(args.Pattern, library.Compile, library.CompileCharged)
	return func(ctx context.Context, env *Env) (any, error) {
		p, err := getPattern(ctx, env)
		if err != nil {
			return nil, err
		}
		return mapText(args.Target, func(env *Env, text string) (pcommon.Map, error) {
			groups := pcommon.NewMap()
			found, err := p.Find(text, env.Payload.Budget)
			return groups, errors.Join(err, groups.FromRaw(found))
		})(ctx, env)
	}, err
}
