package expr

import (
	"context"
	"errors"
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func logicConverters() []factory {
	return []factory{newConverter("If", choose), newConverter("Try", attempt), newConverter("Coalesce", coalesce)}
}

func choose(args *struct{ Condition, Then, Otherwise getter }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		condition, err := env.read(ctx, args.Condition)
		switch {
		case err != nil:
			return nil, err
		case condition.IsNil():
			return env.give(condition)
		case condition.Kind() != value.Bool:
			return nil, fmt.Errorf("the condition of If is %s, not a boolean", condition.Kind())
		case condition.Bool():
			return env.pass(ctx, args.Then)
		}
		return env.pass(ctx, args.Otherwise)
	}, nil
}

// attempt hides neither a payload that cannot be decoded nor a spent budget. Those are the rule's failure.
func attempt(args *struct{ Value, Fallback getter }) (exprFunc, error) {
	return func(ctx context.Context, env *Env) (any, error) {
		v, err := env.read(ctx, args.Value)
		if _, undecodable := errors.AsType[*PayloadError](err); undecodable {
			return nil, err
		}
		if err != nil || v.IsNil() {
			return env.pass(ctx, args.Fallback)
		}
		return env.give(v)
	}, nil
}

// coalesce stands in for OTTL's, in whose arguments a nil would end the whole expression.
func coalesce(args *struct{ Values []getter }) (exprFunc, error) {
	if len(args.Values) == 0 {
		return nil, errors.New("needs at least one value")
	}
	return func(ctx context.Context, env *Env) (any, error) {
		var none value.Value
		for _, argument := range args.Values {
			v, err := env.read(ctx, argument)
			if err != nil {
				return nil, err
			}
			if !v.IsNil() {
				return env.give(v)
			}
			if v.Kind() == value.Null {
				none = v
			}
		}
		return env.give(none)
	}, nil
}
