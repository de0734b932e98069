// Package expr compiles and evaluates OTTL over a context of MQTT messages.
package expr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var bareWords = regexp.MustCompile(`^(\p{Lu}|\pL+ \pL)[\pL\pN _-]*$`)

// Compiler compiles the expressions of one configuration. Equal ones are compiled
// once and shared, so all that it returns must be evaluated by one goroutine at a time.
type Compiler struct {
	// BytesReads counts the uses of payload_bytes in all that was compiled.
	BytesReads int

	// converters are built when first needed, which for many configurations is never.
	converters  func() converterTables
	expressions map[config.Expression]*Expression
	conditions  map[config.Expression]*Condition
}

// converterTables has the converters that a config may call, and those that a rewritten expression may.
type converterTables struct{ public, all map[string]factory }

// Scope says which paths exist where an expression stands.
type Scope struct {
	Captures, Vars []string
	// Loops is the number of levels of for_each around the expression.
	Loops   int
	HasItem bool
}

// NewCompiler returns a Compiler that knows the lookup tables and the depth limit of cfg.
// It is usable even with an error, so that a bad table hides no other fault.
func NewCompiler(cfg config.Rules) (*Compiler, error) {
	tables, err := newLookupTables(cfg.Lookups)
	maxDepth := cfg.Limits.PayloadDepth
	return &Compiler{
		expressions: map[config.Expression]*Expression{},
		conditions:  map[config.Expression]*Condition{},
		converters: sync.OnceValue(func() converterTables {
			public := converters(tables, maxDepth)
			all := maps.Clone(public)
			all[indexer] = charged(newConverter(indexer, at))
			return converterTables{public, all}
		}),
	}, err
}

// Expression gives a value.
type Expression struct {
	// plain is set if the expression is one path with literal keys, which is read without OTTL. Otherwise general is.
	plain   *path
	general *program[*ottl.ValueExpression[*Env]]
}

// Condition gives true or false.
type Condition struct {
	program[*ottl.Condition[*Env]]
	// match is set for the commonest kind, which OTTL is then asked only if the path gives no text.
	match *textMatch
}

// program is an expression or a condition that OTTL has parsed.
type program[T any] struct {
	parsed T
	paths  []*path
	// cost pays for the operators and literals of one run.
	cost          int
	hasMapLiteral bool
}

// Expression compiles source.
func (c *Compiler) Expression(source config.Expression, scope Scope) (*Expression, error) {
	x, isKnown := c.expressions[source]
	if !isKnown {
		if x = (&Expression{plain: parsePlainPath(string(source))}); x.plain == nil {
			var err error
			if x.general, err = parse(c, string(source), (*ottl.Parser[*Env]).ParseValueExpression); err != nil {
				return nil, withSyntaxHint(source, err)
			}
		}
		c.expressions[source] = x
	}
	if err := c.use(x.paths(), scope); err != nil {
		return nil, err
	}
	return x, nil
}

// Condition compiles source.
func (c *Compiler) Condition(source config.Expression, scope Scope) (*Condition, error) {
	condition, isKnown := c.conditions[source]
	if !isKnown {
		if plainPath.MatchString(string(source)) && source != "true" && source != "false" {
			return nil, fmt.Errorf("a path is no condition; compare it, as in %s == true", source)
		}
		parsed, err := parse(c, string(source), (*ottl.Parser[*Env]).ParseCondition)
		if err != nil {
			return nil, withSyntaxHint(source, err)
		}
		condition = &Condition{program: *parsed, match: parseTextMatch(string(source))}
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

// parse reads source as it was written first, so that an error speaks of that.
func parse[T any](c *Compiler, source string, parseAs func(*ottl.Parser[*Env], string) (T, error)) (*program[T], error) {
	const unitsPerToken = 3
	words := tokens(sourceToken.FindAllString(source, -1))
	p := &program[T]{cost: len(source) + unitsPerToken*len(words), hasMapLiteral: slices.Contains(words, "{")}
	parseWith := func(converters map[string]factory, source string) error {
		p.paths = nil
		parser, err := newParser(converters, func(found *path) { p.paths = append(p.paths, found) })
		if err == nil {
			p.parsed, err = parseAs(&parser, source)
		}
		return err
	}
	if err := parseWith(c.converters().public, source); err != nil {
		return nil, err
	}
	if rewritten := words.rewrite(); rewritten != source {
		return p, parseWith(c.converters().all, rewritten)
	}
	return p, nil
}

func newParser(converters map[string]factory, found func(*path)) (ottl.Parser[*Env], error) {
	return ottl.NewParser(converters, func(syntax ottl.Path[*Env]) (ottl.GetSetter[*Env], error) {
		p, err := newPath(syntax)
		if err != nil {
			return nil, err
		}
		found(p)
		return p, nil
	}, component.TelemetrySettings{Logger: zap.NewNop()}, ottl.WithEnumParser[*Env](func(*ottl.EnumSymbol) (*ottl.Enum, error) {
		return nil, errors.New("a word in capitals is not a path")
	}))
}

func withSyntaxHint(source config.Expression, err error) error {
	switch {
	case strings.ContainsAny(string(source), "'“”‘’") && strings.Contains(err.Error(), "lexer"):
		return fmt.Errorf("%w (text in an expression takes straight double quotes)", err)
	case bareWords.MatchString(string(source)):
		return fmt.Errorf(`%w (fixed text needs quotes of its own, as in '"%s"')`, err, source)
	}
	return err
}

func (x *Expression) paths() []*path {
	if x.plain != nil {
		return []*path{x.plain}
	}
	return x.general.paths
}

// UsesItem reports whether the expression reads item.name or item.value.
func (x *Expression) UsesItem() bool {
	if x.plain != nil {
		return x.plain.root.needsItem
	}
	return slices.ContainsFunc(x.general.paths, func(p *path) bool { return p.root.needsItem })
}

// UsesElement reports whether the condition reads element or parent.
func (c *Condition) UsesElement() bool {
	return slices.ContainsFunc(c.paths, func(p *path) bool { return p.root.loops > 0 })
}

// Eval gives an absent or null value if one ended the expression. An error may quote the message.
// It is a *PayloadError if the payload does not decode, or if the budget is spent, and then wraps value.ErrBudget.
func (x *Expression) Eval(env *Env) (value.Value, error) {
	if x.plain != nil {
		return x.plain.follow(env, x.plain.steps)
	}
	env.evaluation = evaluation{hasMapLiteral: x.general.hasMapLiteral, call: call{takesValues: true}}
	if err := env.spend(x.general.cost); err != nil {
		return value.Value{}, err
	}
	v, err := env.result(x.general.parsed.Eval(context.Background(), env))
	env.Payload.Budget.Free(max(env.allocated-v.Len(), 0))
	return v, err
}

// Eval gives false where no reading keeps the condition from being worked out. Errors are as for an Expression.
func (c *Condition) Eval(env *Env) (bool, error) {
	if c.match != nil {
		if holds, isText := c.match.eval(env); isText {
			return holds, nil
		}
	}
	env.evaluation = evaluation{hasMapLiteral: c.hasMapLiteral, allowsNil: true}
	if err := env.spend(c.cost); err != nil {
		return false, err
	}
	holds, err := c.parsed.Eval(context.Background(), env)
	if err != nil {
		err = env.payForError(err)
	}
	env.Payload.Budget.Free(env.allocated)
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
