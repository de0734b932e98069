package expr

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// path is a root, such as data, and the keys after it.
type path struct {
	root  string
	get   rootReader
	loops int
	steps []value.Step
	// computed is nil if all keys are literal. Otherwise it has an expression for each step that is not.
	computed []ottl.Getter[*Env]
}

func newPath(syntax ottl.Path[*Env], scope Scope) (*path, error) {
	p := &path{root: syntax.Name()}
	for slices.Contains([]string{"element", "item", "parent"}, syntax.Name()) && syntax.Next() != nil {
		syntax = syntax.Next()
		p.root += "." + syntax.Name()
	}
	root, known := roots[p.root]
	if !known {
		root, p.loops = loopRoot(p.root)
		known = p.loops > 0
	}
	switch {
	case !known:
		return nil, fmt.Errorf(`%s is not one of the paths %s (fixed text needs quotes of its own, as in '"%[1]s"')`,
			p.root, strings.Join(slices.Sorted(maps.Keys(roots)), ", "))
	case syntax.Next() != nil:
		return nil, fmt.Errorf("keys go in brackets, as in %s[%q]", p.root, syntax.Next().Name())
	case root.maxKeys >= 0 && len(syntax.Keys()) > root.maxKeys:
		return nil, fmt.Errorf("%s has too many keys", p.root)
	}
	p.get = root.get
	for i, key := range syntax.Keys() {
		// The parser's keys are plain fields behind these methods, and never fail.
		name, _ := key.String(context.Background(), nil)
		index, _ := key.Int(context.Background(), nil)
		switch {
		case name != nil:
			p.steps = append(p.steps, value.Step{Key: *name})
		case index != nil:
			p.steps = append(p.steps, value.Step{Index: int(*index), IsIndex: true})
		default:
			if p.computed == nil {
				p.computed = make([]ottl.Getter[*Env], len(syntax.Keys()))
			}
			p.computed[i], _ = key.ExpressionGetter(context.Background(), nil)
			p.steps = append(p.steps, value.Step{})
		}
	}
	return p, p.checkScope(scope)
}

func (p *path) checkScope(scope Scope) error {
	switch {
	case p.loops > scope.Loops:
		return fmt.Errorf("%s exists only under for_each", p.root)
	case strings.HasPrefix(p.root, "item.") && !scope.HasItem:
		return fmt.Errorf("%s exists only where an item has its name and value: in overrides, attributes, and for a flattened leaf", p.root)
	}
	declared, mustBeDeclared := map[string][]string{"captures": scope.Captures, "vars": scope.Vars}[p.root]
	if mustBeDeclared && p.computed == nil && len(p.steps) > 0 && !slices.Contains(declared, p.steps[0].Key) {
		return fmt.Errorf("%s is in none of the rule's topics", p)
	}
	return nil
}

func (p *path) String() string {
	var text strings.Builder
	text.WriteString(p.root)
	for i, step := range p.steps {
		switch {
		case p.computed != nil && p.computed[i] != nil:
			text.WriteString("[…]")
		case step.IsIndex:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		default:
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		}
	}
	return text.String()
}

func (p *path) read(ctx context.Context, env *Env) (value.Value, error) {
	steps := p.steps
	if p.computed != nil {
		steps = slices.Clone(steps)
		for i, getter := range p.computed {
			if getter == nil {
				continue
			}
			key, err := env.read(ctx, getter)
			if err != nil || key.IsNil() {
				return key, err
			}
			if key = key.Whole(); key.Kind() == value.Int {
				steps[i] = value.Step{Index: int(key.Int()), IsIndex: true}
			} else {
				steps[i] = value.Step{Key: key.String()}
			}
		}
	}
	v, err := p.get(env, steps)
	if err != nil {
		return v, err
	}
	if v.Kind() == value.Absent {
		env.miss = Miss{path: p}
	}
	return v, env.spend(v.Len())
}

// Get implements ottl.Getter.
func (p *path) Get(ctx context.Context, env *Env) (any, error) {
	v, err := p.read(ctx, env)
	if err != nil {
		return nil, err
	}
	return env.give(v)
}

// Set implements ottl.Setter.
func (*path) Set(context.Context, *Env, any) error {
	return errors.New("a message cannot be changed")
}
