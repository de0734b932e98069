package expr

import (
	"errors"
	"fmt"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var logicConverters = map[string]converter{
	"If":       {params: params("condition", "then", "otherwise"), compile: compileIf},
	"Try":      {params: params("value", "fallback"), compile: compileTry},
	"Coalesce": {params: params("values[]"), compile: compileCoalesce},
	"Compare":  {params: params("left", "operator", "right"), compile: compileCompare},
}

func compileIf(site *callSite) (evalFunc, error) {
	args := site.args
	return func(env *Env) (operand, error) {
		condition, err := env.evalIsolated(args[0])
		switch {
		case err != nil || condition.IsNil():
			return condition, err
		case condition.Kind() != value.Bool:
			return operand{}, env.fail(fmt.Errorf("the condition of If is %s, not a boolean", condition.kindName()))
		case condition.Bool():
			return args[1].eval(env)
		}
		return args[2].eval(env)
	}, nil
}

// compileTry hides neither a payload that cannot be decoded nor a spent budget. Those are the rule's failure.
func compileTry(site *callSite) (evalFunc, error) {
	args := site.args
	return func(env *Env) (operand, error) {
		result, err := env.evalIsolated(args[0])
		switch {
		case env.hasFailed():
			return operand{}, env.payloadErr
		case err != nil || result.IsNil():
			return args[1].eval(env)
		}
		return result, nil
	}, nil
}

func compileCoalesce(site *callSite) (evalFunc, error) {
	values := site.args[0]
	if written, isWritten := values.(*list); isWritten {
		return func(env *Env) (operand, error) { return firstResult(env, written.members) }, nil
	}
	if fixed, isFixed := values.(*constant); isFixed && fixed.Kind() == value.List && fixed.Count() == 0 {
		return nil, errors.New("needs at least one value")
	}
	return func(env *Env) (operand, error) {
		whole, err := env.evalIsolated(values)
		if err != nil || whole.Kind() != value.List {
			return whole, err
		}
		for _, member := range env.members(whole.Value) {
			if !member.IsNil() {
				return operandOf(member), nil
			}
		}
		return operandOf(value.NewNull()), nil
	}, nil
}

// firstResult gives the first result that is neither absent nor null. If there is none, null wins over absent.
func firstResult(env *Env, candidates []node) (operand, error) {
	var none operand
	for _, candidate := range candidates {
		result, err := env.evalIsolated(candidate)
		if err != nil || !result.IsNil() {
			return result, err
		}
		if result.Kind() == value.Null {
			none = result
		}
	}
	return none, nil
}

func compileCompare(site *callSite) (evalFunc, error) {
	r, err := choose(site, 1, relations)
	return newComparison(site.args[0], r, site.args[2]).eval, err
}
