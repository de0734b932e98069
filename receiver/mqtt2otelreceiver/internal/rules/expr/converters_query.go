package expr

import (
	"context"
	"fmt"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
	"github.com/theory/jsonpath"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

type queryArguments struct{ Path string }

func queryConverters() []factory {
	return []factory{newConverter("XPath", queryXML), newConverter("JSONPath", queryData)}
}

// queryXML gives the text of the first node that matches, or what an XPath function gives.
func queryXML(args *queryArguments) (exprFunc, error) {
	query, err := xpath.Compile(args.Path)
	if err != nil {
		return nil, err
	}
	miss := fmt.Sprintf("XPath(%q) matches nothing (names have no namespace prefix here)", args.Path)
	return func(_ context.Context, env *Env) (any, error) {
		if text, _ := env.Payload.Text(); value.NewText(text).IsNoReading() {
			return env.give(value.NewNull())
		}
		document, err := env.Payload.XML()
		if err != nil {
			return nil, env.failPayload(err)
		}
		if err := env.spend(len(env.Message.Payload)); err != nil {
			return nil, err
		}
		result := query.Evaluate(xmlquery.CreateXPathNavigator(document))
		nodes, isNodes := result.(*xpath.NodeIterator)
		if !isNodes {
			return result, nil
		}
		if !nodes.MoveNext() {
			return env.giveAbsent(miss)
		}
		return env.give(value.NewText(strings.TrimSpace(nodes.Current().Value())))
	}, nil
}

// queryData gives the one value that matches, or a list of several.
func queryData(args *queryArguments) (exprFunc, error) {
	query, err := jsonpath.Parse(args.Path)
	if err != nil {
		return nil, err
	}
	miss := fmt.Sprintf("JSONPath(%q) matches nothing", args.Path)
	return func(_ context.Context, env *Env) (any, error) {
		data, err := readData(env, nil)
		if err == nil {
			err = env.spend(data.Len())
		}
		if err != nil {
			return nil, err
		}
		if data.IsNil() {
			return env.give(data)
		}
		var result any
		switch matches := query.Select(native(data)); len(matches) {
		case 0:
			return env.giveAbsent(miss)
		case 1:
			result = matches[0]
		default:
			result = []any(matches)
		}
		v, err := value.FromAny(result)
		if err != nil {
			return nil, err
		}
		return env.give(v)
	}, nil
}

// native returns v in the types that package jsonpath walks.
func native(v value.Value) any {
	switch v.Kind() {
	case value.Map:
		members := map[string]any{}
		for key, member := range v.Members() {
			members[key] = native(member)
		}
		return members
	case value.List:
		var members []any
		for _, member := range v.Members() {
			members = append(members, native(member))
		}
		return members
	default:
		return v.ToAny()
	}
}
