package expr

import (
	"context"
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/jsonquery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/xmltree"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

type queryArguments struct{ Path string }

func queryConverters() []factory {
	return []factory{
		newConverter("XPath", queryXML),
		newConverter("JSONPath", func(args *queryArguments) (exprFunc, error) { return queryData(args.Path, false) }),
		newConverter("JSONPathAll", func(args *queryArguments) (exprFunc, error) { return queryData(args.Path, true) }),
	}
}

// queryXML gives the text of the first node that matches, or what an XPath function gives.
func queryXML(args *queryArguments) (exprFunc, error) {
	query, err := xmltree.Compile(args.Path)
	if err != nil {
		return nil, err
	}
	miss := fmt.Sprintf("XPath(%q) matches nothing (names have no namespace prefix here)", args.Path)
	return func(_ context.Context, env *Env) (any, error) {
		if text, err := env.Payload.Text(); err == nil && value.NewText(text).IsNoReading() {
			return env.give(value.NewNull())
		}
		document, err := env.Payload.XML()
		if err != nil {
			return nil, env.failPayload(err)
		}
		switch v, err := query.Evaluate(document, env.Payload.Budget); {
		case err != nil:
			return nil, err
		case v.Kind() == value.Absent:
			return env.giveAbsent(miss)
		default:
			return env.give(v)
		}
	}, nil
}

// queryData gives a list of the matches. Unless isAlwaysList, one match stands for itself, and none is absent.
func queryData(source string, isAlwaysList bool) (exprFunc, error) {
	query, err := jsonquery.Parse(source)
	if err != nil {
		return nil, err
	}
	miss := fmt.Sprintf("JSONPath(%q) matches nothing", source)
	return func(_ context.Context, env *Env) (any, error) {
		data, err := readData(env, nil)
		if err != nil {
			return nil, err
		}
		if data.IsNil() {
			return env.give(data)
		}
		var matches value.Builder
		var last value.Value
		count := 0
		matches.Begin(value.List)
		err = query.Select(data, env.Payload.Budget, func(match value.Value) {
			if env.allocate(2*match.Len()) == nil {
				matches.Add(match)
				last, count = match, count+1
			}
		})
		switch {
		case err != nil:
			return nil, env.failPayload(err)
		case isAlwaysList || count > 1:
			return env.give(matches.Value())
		case count == 0:
			return env.giveAbsent(miss)
		}
		return env.give(last)
	}, nil
}
