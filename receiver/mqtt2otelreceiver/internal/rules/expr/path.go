package expr

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// unitsPerRead is what any path costs, beside the length of what it gives.
const unitsPerRead = 8

const plainKey = `\[\s*(?:"([^\\"]*)"|(0|-?[1-9]\d{0,8}))\s*\]`

var (
	// plainPath is a path whose keys are literal, and have no escapes.
	plainPath = regexp.MustCompile(`^\s*([a-z_.]+)(?:` + plainKey + `)*\s*$`)
	plainKeys = regexp.MustCompile(plainKey)
)

// path is a root, such as data, and the keys after it.
type path struct {
	root  *root
	steps []value.Step
	// computed is nil if all keys are literal. Otherwise it has an expression for each step that is not.
	computed []getter
}

// parsePlainPath returns nil for all but a valid plain path. OTTL then reads it, or says what is wrong.
func parsePlainPath(source string) *path {
	match := plainPath.FindStringSubmatch(source)
	if match == nil {
		return nil
	}
	keys := plainKeys.FindAllStringSubmatch(source, -1)
	start, err := findRoot(match[1], len(keys))
	if err != nil {
		return nil
	}
	p := &path{root: start, steps: make([]value.Step, len(keys))}
	for i, key := range keys {
		index, err := strconv.Atoi(key[2])
		p.steps[i] = value.Step{Key: key[1], Index: index, IsIndex: err == nil}
	}
	return p
}

func findRoot(name string, keys int) (*root, error) {
	found, known := roots[name]
	switch {
	case !known:
		return nil, errUnknownRoot(name)
	case found.maxKeys >= 0 && keys > found.maxKeys:
		return nil, fmt.Errorf("%s has too many keys", name)
	}
	return found, nil
}

func newPath(syntax ottl.Path[*Env]) (*path, error) {
	names := []string{syntax.Name()}
	for slices.Contains([]string{"element", "item", "parent"}, syntax.Name()) && syntax.Next() != nil {
		syntax = syntax.Next()
		names = append(names, syntax.Name())
	}
	name := strings.Join(names, ".")
	start, err := findRoot(name, len(syntax.Keys()))
	if err != nil {
		return nil, err
	}
	if syntax.Next() != nil {
		return nil, fmt.Errorf("keys go in brackets, as in %s[%q]", name, syntax.Next().Name())
	}
	p := &path{root: start, steps: make([]value.Step, len(syntax.Keys()))}
	for i, key := range syntax.Keys() {
		// The parser's keys are plain fields behind these methods, and never fail.
		text, _ := key.String(context.Background(), nil)
		index, _ := key.Int(context.Background(), nil)
		computed, _ := key.ExpressionGetter(context.Background(), nil)
		literal, _ := ottl.GetLiteralValue(computed)
		switch negative, isNegative := literal.(int64); {
		case text != nil:
			p.steps[i] = value.Step{Key: *text}
		case index != nil:
			p.steps[i] = value.Step{Index: int(*index), IsIndex: true}
		case isNegative:
			p.steps[i] = value.Step{Index: int(negative), IsIndex: true}
		default:
			if p.computed == nil {
				p.computed = make([]getter, len(p.steps))
			}
			p.computed[i] = computed
		}
	}
	return p, nil
}

func (p *path) checkScope(scope Scope) error {
	var declared []string
	switch name := p.root.name; {
	case p.root.loops > max(scope.Loops, 1):
		return fmt.Errorf("%s exists only under for_each with %d levels", name, p.root.loops)
	case p.root.loops > scope.Loops:
		return fmt.Errorf("%s exists only under for_each", name)
	case p.root.needsItem && !scope.HasItem:
		return fmt.Errorf("%s exists only where an item has its name and value: in overrides, attributes, and for a flattened leaf", name)
	case name == "captures":
		declared = scope.Captures
	case name == "vars":
		declared = scope.Vars
	default:
		return nil
	}
	if p.computed == nil && len(p.steps) > 0 && !slices.Contains(declared, p.steps[0].Key) {
		return fmt.Errorf("%s is in none of the rule's topics", p)
	}
	return nil
}

func (p *path) String() string {
	var text strings.Builder
	text.WriteString(p.root.name)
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
	if p.computed == nil {
		return p.follow(env, p.steps)
	}
	steps := slices.Clone(p.steps)
	for i, computed := range p.computed {
		if computed == nil {
			continue
		}
		key, err := env.read(ctx, computed)
		if err != nil || key.IsNil() {
			return key, err
		}
		steps[i] = stepFor(key)
	}
	return p.follow(env, steps)
}

func stepFor(key value.Value) value.Step {
	if key = key.Whole(); key.Kind() == value.Int {
		return value.Step{Index: int(key.Int()), IsIndex: true}
	}
	return value.Step{Key: key.String()}
}

func (p *path) follow(env *Env, steps []value.Step) (value.Value, error) {
	v, err := p.root.get(env, steps)
	if spent := env.spend(unitsPerRead + v.Len()); spent != nil {
		return value.Value{}, spent
	}
	if err == nil && v.Kind() == value.Absent {
		env.miss = Miss{path: p}
	}
	return v, err
}

// Get implements ottl.Getter.
func (p *path) Get(ctx context.Context, env *Env) (any, error) {
	v, err := p.read(ctx, env)
	if err != nil {
		return nil, err
	}
	raw, err := env.give(v)
	if err != nil {
		return nil, err
	}
	return env.hand(raw)
}

// Set implements ottl.Setter.
func (*path) Set(context.Context, *Env, any) error {
	return errors.New("a message cannot be changed")
}
