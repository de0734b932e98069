package expr

import (
	"errors"
	"fmt"
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var errDivisionByZero = errors.New("attempted to divide by 0")

// arithmetic is one of a + b, a - b, a * b and a / b.
type arithmetic struct {
	left, right node
	operator    byte
}

// newArithmetic works out the result at once if both sides are constants.
func newArithmetic(left node, operator byte, right node) (node, error) {
	left = hexAsNumber(left)
	right = hexAsNumber(right)
	for _, side := range []node{left, right} {
		if err := asValue(side); err != nil {
			return nil, err
		}
		if fixed, isFixed := side.(*constant); isFixed && !fixed.IsNumber() {
			return nil, fmt.Errorf("%c takes numbers, not %s; to join texts, use Concat", operator, fixed.Kind())
		}
	}
	a, isFixedLeft := left.(*constant)
	b, isFixedRight := right.(*constant)
	if isFixedLeft && isFixedRight {
		// A division by 0 is left for the evaluation, since it may stand in a branch that is never taken.
		if result, err := calculate(a.Value, operator, b.Value); err == nil {
			return newConstant(result), nil
		}
	}
	return &arithmetic{left: left, right: right, operator: operator}, nil
}

func (x *arithmetic) eval(env *Env) (operand, error) {
	a, b, err := env.evalPair(x.left, x.right)
	switch {
	case err != nil || env.ends(a):
		return a, err
	case env.ends(b):
		return b, nil
	}
	if a.exact != nil || b.exact != nil || a.Kind() == value.Time {
		if result, fits := calculateTime(a, x.operator, b); fits {
			return result, env.spend(timeCost)
		}
	}
	if env.hasReadCells {
		a = cellAsNumber(a, env.Separators)
		b = cellAsNumber(b, env.Separators)
	}
	if !a.IsNumber() || !b.IsNumber() {
		return operand{}, env.fail(errNoArithmetic(a, x.operator, b))
	}
	number, err := calculate(a.Value, x.operator, b.Value)
	if err != nil {
		return operand{}, env.fail(err)
	}
	result := operandOf(number)
	if a.exact == (explicitDouble{}) || b.exact == (explicitDouble{}) {
		result.exact = explicitDouble{}
	}
	return result, nil
}

// cellAsNumber reads text as a number if it is one, since a table has no other way to hold numbers.
func cellAsNumber(cell operand, separators value.Separators) operand {
	if cell.Kind() != value.Text {
		return cell
	}
	number, err := separators.Number(cell.Value)
	if err != nil || !number.IsNumber() {
		return cell
	}
	return operandOf(number)
}

func errNoArithmetic(a operand, operator byte, b operand) error {
	for _, side := range []operand{a, b} {
		if side.Kind() == value.Text {
			return value.Advise(
				fmt.Errorf("%.80q is text, and %c takes numbers", side.String(), operator), "for arithmetic on text, wrap it in Number")
		}
	}
	return fmt.Errorf("cannot work out %s %c %s", a.kindName(), operator, b.kindName())
}

// calculateTime adds and subtracts times and durations. It reports whether the operands are such a pair.
func calculateTime(a operand, operator byte, b operand) (operand, bool) {
	timeA, isTimeA := a.time()
	timeB, isTimeB := b.time()
	durationA, isDurationA := a.duration()
	durationB, isDurationB := b.duration()
	if operator == '-' {
		durationB = -durationB
	}
	switch {
	case operator != '+' && operator != '-':
		return operand{}, false
	case isTimeA && isDurationB:
		return timeOperand(timeA.Add(durationB)), true
	case isDurationA && isDurationB:
		return durationOperand(durationA + durationB), true
	case isDurationA && isTimeB && operator == '+':
		return timeOperand(timeB.Add(durationA)), true
	case isTimeA && isTimeB && operator == '-':
		return durationOperand(timeA.Sub(timeB)), true
	}
	return operand{}, false
}

// calculate keeps two integers exact as long as the result is an integer of 64 bits. A division always keeps its fraction.
func calculate(a value.Value, operator byte, b value.Value) (value.Value, error) {
	var result float64
	switch operator {
	case '+':
		result = a.Float() + b.Float()
	case '-':
		result = a.Float() - b.Float()
	case '*':
		result = a.Float() * b.Float()
	default:
		if b.Float() == 0 {
			return value.Value{}, errDivisionByZero
		}
		result = a.Float() / b.Float()
	}
	if a.Kind() != value.Int || b.Kind() != value.Int || math.Abs(result) >= math.MaxInt64 {
		return value.NewDouble(result), nil
	}
	switch {
	case operator == '+':
		return value.NewInt(a.Int() + b.Int()), nil
	case operator == '-':
		return value.NewInt(a.Int() - b.Int()), nil
	case operator == '*':
		return value.NewInt(a.Int() * b.Int()), nil
	case a.Int()%b.Int() == 0:
		return value.NewInt(a.Int() / b.Int()), nil
	}
	return value.NewDouble(result), nil
}
