// Package expr compiles and evaluates OTTL over a context of MQTT messages.
package expr

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"
	"go.opentelemetry.io/collector/component"
	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/config"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

var bareWords = regexp.MustCompile(`^\p{Lu}[\pL\pN _-]*$`)

var plainPath = regexp.MustCompile(`^\s*[a-z_.]+(\[\s*("(\\.|[^\\"])*"|\d+)\s*\])*\s*$`)

// Compiler compiles the expressions of one configuration.
type Compiler struct {
	converters map[string]ottl.Factory[*Env]
	// BytesReads counts the uses of payload_bytes in all that was compiled.
	BytesReads int
}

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
	return &Compiler{converters: converters(tables, cfg.Limits.PayloadDepth)}, err
}

// Expression gives a value.
type Expression struct {
	general *ottl.ValueExpression[*Env]
	// plain is set if the expression is one path, which is then read without boxing.
	plain    *path
	usesItem bool
}

// Condition gives true or false.
type Condition struct {
	condition   *ottl.Condition[*Env]
	usesElement bool
}

// Expression compiles source.
func (c *Compiler) Expression(source config.Expression, scope Scope) (*Expression, error) {
	x := &Expression{}
	parser, err := c.parser(scope, func(p *path) {
		x.usesItem = x.usesItem || strings.HasPrefix(p.root, "item.")
		if plainPath.MatchString(string(source)) {
			x.plain = p
		}
	})
	if err == nil {
		x.general, err = parser.ParseValueExpression(string(source))
	}
	if err != nil {
		return nil, withSyntaxHint(source, err)
	}
	if x.plain != nil {
		x.general = nil
	}
	return x, nil
}

// Condition compiles source.
func (c *Compiler) Condition(source config.Expression, scope Scope) (*Condition, error) {
	usesElement := false
	parser, err := c.parser(scope, func(p *path) { usesElement = usesElement || p.loops > 0 })
	if err != nil {
		return nil, err
	}
	condition, err := parser.ParseCondition(string(source))
	if err != nil && plainPath.MatchString(string(source)) {
		return nil, fmt.Errorf("a path is no condition; compare it, as in %s == true", source)
	} else if err != nil {
		return nil, withSyntaxHint(source, err)
	}
	return &Condition{condition: condition, usesElement: usesElement}, nil
}

func (c *Compiler) parser(scope Scope, found func(*path)) (ottl.Parser[*Env], error) {
	return ottl.NewParser(c.converters, func(syntax ottl.Path[*Env]) (ottl.GetSetter[*Env], error) {
		p, err := newPath(syntax, scope)
		if err != nil {
			return nil, err
		}
		if p.root == "payload_bytes" {
			c.BytesReads++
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

// UsesItem reports whether the expression reads item.name or item.value.
func (x *Expression) UsesItem() bool { return x.usesItem }

// UsesElement reports whether the condition reads element.key or element.value.
func (c *Condition) UsesElement() bool { return c.usesElement }

// Eval gives an absent or null value if one ended the expression. An error
// may quote the message, and is a *PayloadError if the payload does not decode.
func (x *Expression) Eval(env *Env) (value.Value, error) {
	if x.plain != nil {
		return x.plain.read(context.Background(), env)
	}
	env.evaluation = evaluation{}
	return env.result(x.general.Eval(context.Background(), env))
}

// Eval gives false where no reading keeps the condition from being worked out. Errors are as for an Expression.
func (c *Condition) Eval(env *Env) (bool, error) {
	env.evaluation = evaluation{allowsNil: true}
	holds, err := c.condition.Eval(context.Background(), env)
	switch {
	case env.payloadErr != nil:
		return false, env.payloadErr
	case err != nil && env.sawNoReading:
		return false, nil
	case err != nil && env.miss != Miss{}:
		return false, fmt.Errorf("%s: %w", env.miss, err)
	}
	return holds, err
}
