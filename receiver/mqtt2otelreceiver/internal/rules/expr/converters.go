package expr

import (
	"context"
	"maps"
	"slices"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

type (
	getter     = ottl.Getter[*Env]
	textGetter = ottl.StringGetter[*Env]
	factory    = ottl.Factory[*Env]
	exprFunc   = ottl.ExprFunc[*Env]
)

// converters returns OTTL's standard converters and ours, which win where they have the same name.
func converters(tables lookupTables, maxDepth int) map[string]factory {
	all := standardConverters(maxDepth)
	maps.Copy(all, ottl.CreateFactoryMap(slices.Concat(
		mathConverters(), logicConverters(), compareConverters(), textConverters(), patternConverters(), timeConverters(),
		mapConverters(maxDepth), queryConverters(), xmlConverters(maxDepth), bytesConverters(), []factory{lookupConverter(tables)},
	)...))
	for name, converter := range all {
		all[name] = charged(converter)
	}
	return all
}

// newConverter declares a converter whose arguments are the fields of A.
func newConverter[A any](name string, create func(*A) (exprFunc, error)) factory {
	return ottl.NewFactory(name, new(A), func(_ ottl.FunctionContext, args ottl.Arguments) (exprFunc, error) {
		return create(args.(*A))
	})
}

// decorator may change a converter's arguments before it calls create, and wrap the function after.
type decorator func(args ottl.Arguments, create func() (exprFunc, error)) (exprFunc, error)

func decorate(converter factory, wrap decorator) factory {
	return ottl.NewFactory(converter.Name(), converter.CreateDefaultArguments(),
		func(function ottl.FunctionContext, args ottl.Arguments) (exprFunc, error) {
			return wrap(args, func() (exprFunc, error) { return converter.CreateFunction(function, args) })
		})
}

// mapValue returns a converter that applies f to one argument, and passes a nil on.
func mapValue(argument getter, f func(*Env, value.Value) (value.Value, error)) exprFunc {
	return func(ctx context.Context, env *Env) (any, error) {
		v, err := env.read(ctx, argument)
		if err == nil && !v.IsNil() {
			v, err = f(env, v)
		}
		if err != nil {
			return nil, err
		}
		return env.give(v)
	}
}

// mapText returns a converter that applies f to an argument that must be text.
func mapText[T any](argument textGetter, f func(*Env, string) (T, error)) exprFunc {
	return func(ctx context.Context, env *Env) (any, error) {
		text, err := argument.Get(ctx, env)
		if err != nil {
			return nil, err
		}
		return f(env, text)
	}
}
