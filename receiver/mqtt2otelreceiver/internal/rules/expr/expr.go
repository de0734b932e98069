// Package expr compiles and evaluates OTTL expressions over MQTT messages.
//
// It parses OTTL's syntax itself, in one pass. OTTL's parser takes exponential time on nested calls, and has no way to
// change an operator or to charge for one. OTTL's standard converters are called through the adapter in ottl.go.
package expr

import (
	"fmt"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Compiler compiles the expressions of one configuration. Equal sources are compiled once and shared.
// A Compiler is for one goroutine. What it returns is immutable, and any number of goroutines may evaluate it.
type Compiler struct {
	// BytesReads counts the uses of payload_bytes in all that was compiled.
	BytesReads int

	settings    settings
	expressions map[config.Expression]*Expression
	conditions  map[config.Expression]*Condition
}

// settings is what converters need of the configuration.
type settings struct {
	findTable FindTable
	maxDepth  int
}

// Scope says which paths exist where an expression stands.
type Scope struct {
	Captures, Vars []string
	// Loops is the number of levels of for_each around the expression.
	Loops   int
	HasItem bool
}

// NewCompiler returns a Compiler for expressions that read the given tables. maxDepth is limits.payload_depth.
func NewCompiler(findTable FindTable, maxDepth int) *Compiler {
	return &Compiler{
		settings:    settings{findTable: findTable, maxDepth: maxDepth},
		expressions: map[config.Expression]*Expression{},
		conditions:  map[config.Expression]*Condition{},
	}
}

// tree is a parsed expression or condition.
type tree struct {
	root  node
	paths []*path
	// hasQuery is true if it calls a converter such as JSONPath, which reads the payload without a path.
	hasQuery bool
	// cost pays for the operators and literals of one evaluation.
	cost int
}

// Expression gives a value.
type Expression struct {
	tree
	// plain is set if the expression is one path with fixed keys. That needs none of the state of an evaluation.
	plain *path
}

// Condition gives true or false.
type Condition struct {
	tree
}

// Expression compiles source.
func (c *Compiler) Expression(source config.Expression, scope Scope) (*Expression, error) {
	x, isKnown := c.expressions[source]
	if !isKnown {
		parsed, err := parse(string(source), c.settings, asValue)
		if err != nil {
			return nil, err
		}
		x = &Expression{tree: parsed}
		if p, isPath := parsed.root.(*path); isPath && p.computed == nil {
			x.plain = p
		}
		c.expressions[source] = x
	}
	if err := c.use(x.paths, scope); err != nil {
		return nil, err
	}
	return x, nil
}

// Condition compiles source.
func (c *Compiler) Condition(source config.Expression, scope Scope) (*Condition, error) {
	condition, isKnown := c.conditions[source]
	if !isKnown {
		parsed, err := parse(string(source), c.settings, asCondition)
		if err != nil {
			return nil, err
		}
		condition = &Condition{tree: parsed}
		c.conditions[source] = condition
	}
	if err := c.use(condition.paths, scope); err != nil {
		return nil, err
	}
	return condition, nil
}

// use checks that paths exist in a scope.
func (c *Compiler) use(paths []*path, scope Scope) error {
	for _, p := range paths {
		if err := p.checkScope(scope); err != nil {
			return err
		}
		if p.root.name == "payload_bytes" {
			c.BytesReads++
		}
	}
	return nil
}

// UsesItem reports whether the expression reads item.name or item.value.
func (x *Expression) UsesItem() bool {
	return slices.ContainsFunc(x.paths, func(p *path) bool { return p.root.needsItem })
}

// UsesElement reports whether the condition reads element or parent.
func (c *Condition) UsesElement() bool {
	return slices.ContainsFunc(c.paths, func(p *path) bool { return p.root.loops > 0 })
}

// UsesPayload reports whether the expression reads the payload, in any form. It is false for nil.
func (x *Expression) UsesPayload() bool {
	return x != nil && x.usesPayload()
}

// UsesPayload reports whether the condition reads the payload, in any form. It is false for nil.
func (c *Condition) UsesPayload() bool {
	return c != nil && c.usesPayload()
}

func (t *tree) usesPayload() bool {
	return t.hasQuery || slices.ContainsFunc(t.paths, (*path).readsPayload)
}

func (p *path) readsPayload() bool {
	return p.root.loops > 0 || slices.Contains([]string{"data", "payload", "payload_bytes"}, p.root.name)
}

// Eval gives an absent or null value if a part of the expression is one. An error may quote the message.
// It is a *PayloadError if the payload does not decode, or if the budget is spent, and then wraps value.ErrBudget.
func (x *Expression) Eval(env *Env) (value.Value, error) {
	if x.plain != nil {
		return x.plain.follow(env, x.plain.steps)
	}
	env.evaluation = evaluation{}
	if err := env.spend(x.cost); err != nil {
		return value.Value{}, err
	}
	result, err := env.evalIsolated(x.root)
	env.Budget.Free(max(env.allocated-result.Len(), 0))
	switch {
	case env.hasFailed():
		return value.Value{}, env.payloadErr
	case err != nil:
		return value.Value{}, err
	case result.Kind() == value.Text:
		// Substring and Decode can give bytes that are not UTF-8.
		return value.NewValidText(result.String()), nil
	}
	return result.Value, nil
}

// Eval gives false if the condition cannot be worked out because a value is no reading. Errors are as for an Expression.
func (c *Condition) Eval(env *Env) (bool, error) {
	env.evaluation = evaluation{inCondition: true}
	if err := env.spend(c.cost); err != nil {
		return false, err
	}
	holds, err := env.test(c.root)
	env.Budget.Free(env.allocated)
	switch {
	case env.hasFailed():
		return false, env.payloadErr
	case err != nil && env.sawNoReading:
		return false, nil
	case err != nil && env.miss != Miss{}:
		return false, fmt.Errorf("%s: %w", env.miss, err)
	}
	return holds, err
}
