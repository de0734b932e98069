package expr

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// call evaluates a converter's arguments, charges for them, and calls its function.
type call struct {
	name     string
	function function
	price    price
	nils     nilPolicy
	// args has nil for an optional argument that was left out.
	args []node
	// members are those of the list parameter. If isSpread is true, there is one node, which gives the whole list.
	members  []node
	isSpread bool
}

func newCall(name string, c converter, site *callSite) (*call, error) {
	f, err := c.bind(site)
	compiled := &call{name: name, function: f, price: cmp.Or(prices[name], defaultPrice), nils: c.nils}
	for i, arg := range site.args {
		written, isWritten := arg.(*list)
		switch {
		case !strings.HasSuffix(c.params[i], "[]"):
			compiled.args = append(compiled.args, arg)
		case isWritten:
			compiled.members = written.members
		default:
			compiled.members = []node{arg}
			compiled.isSpread = true
		}
	}
	return compiled, err
}

func (c *call) eval(env *Env) (operand, error) {
	if err := env.spend(c.price.call); err != nil {
		return operand{}, err
	}
	base := len(env.stack)
	result, err := c.run(env, base)
	env.pop(base)
	return env.note(result), err
}

func (c *call) run(env *Env, base int) (operand, error) {
	for _, arg := range c.args {
		if arg == nil {
			env.push(operand{})
			continue
		}
		v, err := env.evalArgument(arg, c.nils != nilInConditions)
		if err != nil || c.isEndedBy(env, v) {
			return v, err
		}
		env.push(v)
	}
	end, hasEnded, err := c.pushMembers(env)
	if hasEnded || err != nil {
		return end, err
	}
	args := env.stack[base:]
	if err := env.spend(c.price.of(args)); err != nil {
		return operand{}, err
	}
	result, err := c.function(env, args)
	if err != nil {
		return operand{}, env.fail(fmt.Errorf("%s: %w", c.name, err))
	}
	return result, env.allocate(result.Len())
}

// isEndedBy reports whether an argument is the result of the call, since it is absent or null.
func (c *call) isEndedBy(env *Env, arg operand) bool {
	switch c.nils {
	case nilIsResult, nilMembersSkipped:
		return arg.IsNil()
	default:
		return env.ends(arg)
	}
}

// pushMembers pushes the members of the list parameter. If one of them ends the call, it returns that.
func (c *call) pushMembers(env *Env) (end operand, hasEnded bool, err error) {
	for _, member := range c.members {
		v, err := env.evalArgument(member, c.nils != nilInConditions)
		switch {
		case err != nil || c.isSpread && c.isEndedBy(env, v):
			return v, true, err
		case c.isSpread && v.Kind() == value.List:
			return c.spread(env, v.Value)
		case c.isEndedByMember(env, v):
			return v, true, nil
		}
		c.pushMember(env, v)
	}
	return operand{}, false, nil
}

func (c *call) spread(env *Env, whole value.Value) (end operand, hasEnded bool, err error) {
	for _, member := range env.members(whole) {
		if err := env.allocate(2 * memberMemory); err != nil {
			return operand{}, true, err
		}
		v := operandOf(member)
		if c.isEndedByMember(env, v) {
			return v, true, nil
		}
		c.pushMember(env, v)
	}
	return operand{}, false, nil
}

// isEndedByMember is isEndedBy for a member of the list parameter.
func (c *call) isEndedByMember(env *Env, member operand) bool {
	return c.nils != nilMembersSkipped && c.isEndedBy(env, member)
}

func (c *call) pushMember(env *Env, member operand) {
	if !member.IsNil() || c.nils != nilMembersSkipped {
		env.push(member)
	}
}

// lazyCall is a call of a converter such as If, which evaluates only the arguments that it needs.
type lazyCall struct {
	evaluate evalFunc
}

func (c *lazyCall) eval(env *Env) (operand, error) {
	if err := env.spend(glance.call); err != nil {
		return operand{}, err
	}
	result, err := c.evaluate(env)
	return env.note(result), err
}
