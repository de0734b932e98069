package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// relation is a comparison operator, as the outcomes for which it holds.
type relation struct {
	less, equal, greater bool
}

var relations = map[string]relation{
	"==": {equal: true},
	"!=": {less: true, greater: true},
	"<":  {less: true},
	"<=": {less: true, equal: true},
	">":  {greater: true},
	">=": {greater: true, equal: true},
}

// holdsFor takes the result of a function such as cmp.Compare.
func (r relation) holdsFor(order int) bool {
	return r.less && order < 0 || r.equal && order == 0 || r.greater && order > 0
}

// holdsUnordered is for two things of which neither is less, such as text and a boolean. Only == and != can hold for them.
func (r relation) holdsUnordered(areEqual bool) bool {
	return r.less == r.greater && r.equal == areEqual
}

// compare reads a text as a number if the other side is a number.
func (e *Env) compare(a operand, r relation, b operand) (bool, error) {
	if a.IsNumber() || b.IsNumber() {
		a.Value = e.numberIn(a.Value)
		b.Value = e.numberIn(b.Value)
	}
	switch {
	case a.Kind() == value.Int && b.Kind() == value.Int:
		return r.holdsFor(cmp.Compare(a.Int(), b.Int())), nil
	case a.IsNumber() && b.IsNumber() && !math.IsNaN(a.Float()) && !math.IsNaN(b.Float()):
		return r.holdsFor(cmp.Compare(a.Float(), b.Float())), nil
	case a.IsNil() && b.IsNil():
		return r.holdsFor(0), nil
	case a.Kind() != b.Kind() || a.IsNumber():
		return r.holdsUnordered(false), nil
	case a.IsContainer():
		areEqual, err := value.Equal(a.Value, b.Value, e.Budget)
		return r.holdsUnordered(areEqual), err
	case a.Kind() == value.Time:
		timeA, _ := a.time()
		timeB, _ := b.time()
		return r.holdsFor(timeA.Compare(timeB)), e.spend(timeCost)
	case a.Kind() == value.Bool:
		// As words too, false comes before true.
		return r.holdsFor(strings.Compare(a.String(), b.String())), nil
	}
	return r.holdsFor(strings.Compare(a.Raw(), b.Raw())), nil
}

// comparison is a == b and its kin, or a call of Compare.
type comparison struct {
	left, right node
	relation    relation
	// asksForNil is true if one side is the literal nil. An absent or null value is then compared, and ends nothing.
	asksForNil bool
	// leftNumber and rightNumber stand in for hex such as 0x01 if the other side gives a number.
	leftNumber, rightNumber *constant
}

func newComparison(left node, r relation, right node) *comparison {
	asksForNil := slices.ContainsFunc([]node{left, right}, func(side node) bool {
		fixed, isFixed := side.(*constant)
		return isFixed && fixed.IsNil()
	})
	c := &comparison{left: left, right: right, relation: r, asksForNil: asksForNil}
	c.leftNumber, _ = hexAsNumber(left).(*constant)
	c.rightNumber, _ = hexAsNumber(right).(*constant)
	return c
}

func (c *comparison) eval(env *Env) (operand, error) {
	isolate := c.asksForNil && !env.inCondition
	a, err := env.evalArgument(c.left, isolate)
	if err != nil || env.ends(a) && !c.asksForNil {
		return a, err
	}
	b, err := env.evalArgument(c.right, isolate)
	if err != nil || env.ends(b) && !c.asksForNil {
		return b, err
	}
	if c.leftNumber != nil && b.IsNumber() {
		a = c.leftNumber.operand
	} else if c.rightNumber != nil && a.IsNumber() {
		b = c.rightNumber.operand
	}
	holds, err := env.compare(a, c.relation, b)
	return operandOf(value.NewBool(holds)), err
}

// junction is a and b, or a or b. It stops at the first part that decides it.
type junction struct {
	parts []node
	isOr  bool
}

func (j *junction) eval(env *Env) (operand, error) {
	for _, part := range j.parts {
		holds, err := env.test(part)
		if err != nil || holds == j.isOr {
			return operandOf(value.NewBool(holds)), err
		}
	}
	return operandOf(value.NewBool(!j.isOr)), nil
}

// negation is not a.
type negation struct {
	negated node
}

func (n *negation) eval(env *Env) (operand, error) {
	holds, err := env.test(n.negated)
	return operandOf(value.NewBool(!holds)), err
}

// test evaluates a node that must give a boolean.
func (e *Env) test(n node) (bool, error) {
	result, err := n.eval(e)
	if err != nil {
		return false, err
	}
	if result.Kind() != value.Bool {
		return false, e.fail(fmt.Errorf("the condition gives %s, not a boolean", result.kindName()))
	}
	return result.Bool(), nil
}
