package expr

import (
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/jsonquery"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/expr/xmltree"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// queryCompileCost is charged to the compile budget for each byte of a query.
const queryCompileCost = 1000

var queryConverters = map[string]converter{
	"XPath":       {params: params("path"), bind: bindXPath},
	"JSONPath":    {params: params("path"), bind: bindJSONPath(false)},
	"JSONPathAll": {params: params("path"), bind: bindJSONPath(true)},
}

func compileXPath(site *callSite, source string) (*xmltree.Query, error) {
	if err := site.budget.Spend(queryCompileCost * len(source)); err != nil {
		return nil, err
	}
	return xmltree.Compile(source, site.budget)
}

// bindXPath gives the text of the first node that matches, or what an XPath function gives.
func bindXPath(site *callSite) (function, error) {
	source := site.text(0)
	miss := fmt.Sprintf("XPath(%q) matches nothing (names have no namespace prefix here)", source)
	query, err := compileXPath(site, source)
	return func(env *Env, _ []operand) (operand, error) {
		env.noteQuery()
		text, err := env.Payload.Text()
		if err == nil && value.NewText(text).IsNoReading() {
			return operandOf(value.NewNull()), nil
		}
		document, err := env.Payload.XML()
		if err != nil {
			return operand{}, env.failPayload(err)
		}
		result, err := query.Evaluate(document, env.Budget)
		if err == nil && result.Kind() == value.Absent {
			env.noteMiss(miss)
			return operand{}, nil
		}
		return operandOf(result), err
	}, err
}

// bindJSONPath gives a list of the matches. Unless isAlwaysList, one match stands for itself, and none is absent.
func bindJSONPath(isAlwaysList bool) func(*callSite) (function, error) {
	return func(site *callSite) (function, error) {
		source := site.text(0)
		if err := site.budget.Spend(queryCompileCost * len(source)); err != nil {
			return nil, err
		}
		miss := fmt.Sprintf("JSONPath(%q) matches nothing", source)
		query, err := jsonquery.Parse(source, site.budget)
		return func(env *Env, _ []operand) (operand, error) {
			env.noteQuery()
			data, err := readData(env, nil)
			if err != nil || data.IsNil() {
				return operandOf(data), err
			}
			var matches value.Builder
			var last value.Value
			count := 0
			matches.Begin(value.List)
			err = query.Select(data, env.Budget, &env.patterns, func(match value.Value) {
				if env.allocate(2*match.Len()) == nil {
					matches.Add(match)
					last = match
					count++
				}
			})
			switch {
			case err != nil:
				return operand{}, err
			case isAlwaysList || count > 1:
				return operandOf(matches.Value()), nil
			case count == 0:
				env.noteMiss(miss)
				return operand{}, nil
			}
			return operandOf(last), nil
		}, err
	}
}
