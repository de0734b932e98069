package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// path is a root, such as data, and the keys after it.
type path struct {
	root  *root
	steps []value.Step
	// computed is nil if all keys are fixed. Otherwise it has a node for each step that is not.
	computed []node
}

func newPath(name string, keys []node) (*path, error) {
	start, isKnown := roots[name]
	switch {
	case !isKnown:
		return nil, errUnknownRoot(name)
	case start.maxKeys >= 0 && len(keys) > start.maxKeys:
		return nil, fmt.Errorf("%s has too many keys", name)
	}
	p := &path{root: start, steps: make([]value.Step, len(keys))}
	for i, key := range keys {
		if fixed, isFixed := key.(*constant); isFixed {
			p.steps[i] = stepFor(fixed.Value)
			// Many rules read the same keys, and one copy stays in the processor's cache.
			p.steps[i].Key = unique.Make(p.steps[i].Key).Value()
			continue
		}
		if p.computed == nil {
			p.computed = make([]node, len(keys))
		}
		p.computed[i] = key
	}
	return p, nil
}

func stepFor(key value.Value) value.Step {
	if whole := key.Whole(); whole.Kind() == value.Int {
		return value.Step{Index: int(whole.Int()), IsIndex: true}
	}
	return value.Step{Key: key.String()}
}

func (p *path) checkScope(scope Scope) error {
	var declared []string
	name := p.root.name
	switch {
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

func (p *path) eval(env *Env) (operand, error) {
	steps := p.steps
	if p.computed != nil {
		steps = slices.Clone(p.steps)
	}
	for i, computed := range p.computed {
		if computed == nil {
			continue
		}
		key, err := env.evalIsolated(computed)
		if err != nil || key.IsNil() {
			return env.note(key), err
		}
		steps[i] = stepFor(key.Value)
	}
	v, err := p.follow(env, steps)
	return env.note(operandOf(v)), err
}

func (p *path) follow(env *Env, steps []value.Step) (value.Value, error) {
	if env.Reads != nil {
		env.Reads.addPath(env, p.root, steps)
	}
	v, err := p.root.get(env, steps)
	if spent := env.spend(pathCost + v.Len()); spent != nil {
		return value.Value{}, spent
	}
	if err == nil && v.Kind() == value.Absent {
		env.miss = Miss{path: p}
	}
	return v, err
}
