package expr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/tree"
)

// maxReplaced bounds the result of Replace, whose arguments may all come from a message.
const maxReplaced = 16 << 20

func valueConverters() []factory {
	return []factory{
		newConverter("Coalesce", coalesce),
		newConverter("Contains", contains),
		newConverter("Replace", replace),
		newConverter("Omit", omit),
	}
}

// coalesce stands in for OTTL's, in whose arguments a nil would end the whole expression.
func coalesce(args *struct{ Values []getter }) (exprFunc, error) {
	if len(args.Values) == 0 {
		return nil, errors.New("needs at least one value")
	}
	return func(ctx context.Context, env *Env) (any, error) {
		var none tree.Value
		for _, argument := range args.Values {
			v, err := env.read(ctx, argument)
			if err != nil {
				return nil, err
			}
			if !v.IsNil() {
				return env.give(v)
			}
			if v.Kind() == tree.Null {
				none = v
			}
		}
		return env.give(none)
	}, nil
}

func contains(args *struct{ Text, Part ottl.StringLikeGetter[*Env] }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		text, hasText, textErr := args.Text.Get(ctx, env)
		part, hasPart, partErr := args.Part.Get(ctx, env)
		return hasText && hasPart && strings.Contains(text, part), errors.Join(textErr, partErr)
	}, nil
}

func replace(args *struct{ Text, Old, New ottl.StringGetter[*Env] }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		text, textErr := args.Text.Get(ctx, env)
		old, oldErr := args.Old.Get(ctx, env)
		replacement, newErr := args.New.Get(ctx, env)
		if err := errors.Join(textErr, oldErr, newErr); err != nil {
			return nil, err
		}
		if strings.Count(text, old)*len(replacement) > maxReplaced {
			return nil, fmt.Errorf("the result of Replace would pass %d bytes", maxReplaced)
		}
		return strings.ReplaceAll(text, old, replacement), nil
	}, nil
}

func omit(args *struct {
	Map  getter
	Keys []string
},
) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		v, err := env.read(ctx, args.Map)
		switch {
		case err != nil:
			return nil, err
		case v.IsNil():
			return env.give(v)
		case v.Kind() != tree.Map:
			return nil, fmt.Errorf("the converter Omit takes a map, not %s", v.Kind())
		}
		var rest tree.Builder
		rest.Begin(tree.Map)
		for key, member := range v.Members() {
			if !slices.Contains(args.Keys, key) {
				rest.Put(key, member)
			}
		}
		return env.give(rest.Value())
	}, nil
}
