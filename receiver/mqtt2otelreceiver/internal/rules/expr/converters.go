package expr

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl/ottlfuncs"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/decode"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

type (
	getter   = ottl.Getter[*Env]
	factory  = ottl.Factory[*Env]
	exprFunc = ottl.ExprFunc[*Env]
)

// converters returns OTTL's standard converters and ours.
func converters(tables lookupTables, maxDepth int) map[string]factory {
	all := ottlfuncs.StandardConverters[*Env]()
	for name, standard := range all {
		switch {
		case name == "ParseJSON":
			all[name] = limitDepth(standard, func(text string) error { return decode.CheckJSONDepth(text, maxDepth) })
		case strings.HasSuffix(name, "XML"):
			all[name] = limitDepth(standard, func(text string) error { return decode.CheckXMLDepth(text, maxDepth) })
		}
	}
	maps.Copy(all, ottl.CreateFactoryMap(slices.Concat(
		mathConverters(), logicConverters(), textConverters(), timeConverters(), mapConverters(),
		queryConverters(), bytesConverters(), []factory{lookupConverter(tables)},
	)...))
	return all
}

// newConverter declares a converter whose arguments are the fields of A.
func newConverter[A any](name string, create func(*A) (exprFunc, error)) factory {
	return ottl.NewFactory(name, new(A), func(_ ottl.FunctionContext, args ottl.Arguments) (exprFunc, error) {
		return create(args.(*A))
	})
}

// limitDepth checks the documents that a standard converter is about to parse,
// since those parsers recurse and a stack overflow ends the process.
func limitDepth(standard factory, check func(string) error) factory {
	return ottl.NewFactory(standard.Name(), standard.CreateDefaultArguments(),
		func(function ottl.FunctionContext, args ottl.Arguments) (exprFunc, error) {
			// The argument types are not exported, though their fields are.
			for _, field := range reflect.ValueOf(args).Elem().Fields() {
				if document, ok := reflect.TypeAssert[*ottl.StringGetter[*Env]](field.Addr()); ok {
					*document = checkedDocument{*document, check}
				}
			}
			return standard.CreateFunction(function, args)
		})
}

type checkedDocument struct {
	document ottl.StringGetter[*Env]
	check    func(string) error
}

func (c checkedDocument) Get(ctx context.Context, env *Env) (string, error) {
	text, err := c.document.Get(ctx, env)
	if err != nil {
		return "", err
	}
	if err := c.check(text); err != nil {
		return "", env.failPayload(err)
	}
	return text, nil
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

// valueOr returns an optional argument, or fallback if it is not given.
func valueOr[T any](argument ottl.Optional[T], fallback T) T {
	if argument.IsEmpty() {
		return fallback
	}
	return argument.Get()
}
