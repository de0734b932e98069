package expr

import (
	"errors"
	"fmt"
	"time"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// node is a part of a compiled expression. It is immutable, and keeps all that an evaluation needs in the Env.
type node interface {
	eval(env *Env) (operand, error)
}

// operand is a value on its way through an expression.
type operand struct {
	value.Value
	// exact holds what the Value cannot: a time.Time with its location, a time.Duration, or the mark explicitDouble.
	exact any
}

// explicitDouble marks a number that comes from Double, and so is not passed to OTTL as an integer.
type explicitDouble struct{}

func operandOf(v value.Value) operand { return operand{Value: v} }

func timeOperand(t time.Time) operand { return operand{Value: value.NewTime(t), exact: t} }

// durationOperand returns a duration, which reads as its seconds wherever a number is needed.
func durationOperand(d time.Duration) operand {
	return operand{Value: value.NewDouble(d.Seconds()), exact: d}
}

func (o operand) time() (time.Time, bool) {
	if t, isExact := o.exact.(time.Time); isExact {
		return t, true
	}
	if o.Kind() != value.Time {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339Nano, o.String())
	return t, err == nil
}

func (o operand) duration() (time.Duration, bool) {
	d, isDuration := o.exact.(time.Duration)
	return d, isDuration
}

// kindName names the operand's type in an error.
func (o operand) kindName() string {
	if _, isDuration := o.duration(); isDuration {
		return "a duration"
	}
	return o.Kind().String()
}

// constant is a literal, or a list or a map of literals.
type constant struct {
	operand
}

func newConstant(v value.Value) *constant { return &constant{operandOf(v)} }

func (c *constant) eval(*Env) (operand, error) { return c.operand, nil }

func isConstant(n node) bool {
	_, is := n.(*constant)
	return is
}

// container is a list or a map that is written out.
type container interface {
	node
	build(members []operand) value.Value
}

// fold builds a container at compile time if all its members are constants.
func fold(c container, members []node, budget *value.Budget) (node, error) {
	values := make([]operand, len(members))
	for i, member := range members {
		fixed, isFixed := member.(*constant)
		if !isFixed {
			return c, nil
		}
		values[i] = fixed.operand
	}
	built := c.build(values)
	return newConstant(built), budget.Allocate(built.Len())
}

// evalContainer gives the first member that ends the expression, or else the container.
func evalContainer(env *Env, c container, members []node) (operand, error) {
	base := len(env.stack)
	defer env.pop(base)
	for _, member := range members {
		v, err := member.eval(env)
		if err != nil || env.ends(v) && !isConstant(member) {
			return v, err
		}
		if err := env.allocate(memberMemory + 2*v.Len()); err != nil {
			return operand{}, err
		}
		env.push(v)
	}
	return operandOf(c.build(env.stack[base:])), nil
}

// list is [a, b].
type list struct {
	members []node
}

func (l *list) eval(env *Env) (operand, error) { return evalContainer(env, l, l.members) }

func (*list) build(members []operand) value.Value {
	var b value.Builder
	b.Begin(value.List)
	for _, member := range members {
		b.Add(member.Value)
	}
	return b.Value()
}

// record is {"a": x}.
type record struct {
	keys    []string
	members []node
}

func (r *record) eval(env *Env) (operand, error) { return evalContainer(env, r, r.members) }

func (r *record) build(members []operand) value.Value {
	var b value.Builder
	b.Begin(value.Map)
	for i, member := range members {
		b.Put(r.keys[i], member.Value)
	}
	return b.Value()
}

// index is a key after a call. Unlike the key of a path, it must exist, as in OTTL.
type index struct {
	target, key node
	// isOfRow is true after Lookup. A row leaves out its empty cells, so there a missing key is absent, as in a path.
	isOfRow bool
}

func (x *index) eval(env *Env) (operand, error) {
	target, key, err := env.evalPair(x.target, x.key)
	switch {
	case err != nil || env.ends(target) || x.isOfRow && target.IsNil():
		return target, err
	case env.ends(key):
		return key, nil
	case key.Kind() != value.Text && key.Whole().Kind() != value.Int:
		return operand{}, env.fail(errors.New("a key must be text or a whole number"))
	}
	step := stepFor(key.Value)
	if i, found := step.IndexIn(target.Len()); found && target.Kind() == value.Bytes {
		return operandOf(value.NewInteger(int64(target.Raw()[i]))), nil
	}
	member, err := env.follow(target.Value, []value.Step{step}, value.Exact)
	switch {
	case err != nil || member.Kind() != value.Absent:
		return env.note(operandOf(member)), err
	case x.isOfRow && target.Kind() == value.Map:
		env.noteMiss("the row has no such column, or its cell is empty")
		return operand{}, nil
	case step.IsIndex:
		return operand{}, env.fail(fmt.Errorf("index %d out of bounds", step.Index))
	}
	return operand{}, env.fail(fmt.Errorf("key not found in map: %.80q", step.Key))
}
