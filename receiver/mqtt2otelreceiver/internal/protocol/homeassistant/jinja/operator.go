package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

var errDivision = errors.New("the template divides by zero")

func errOperands(operator string, a, b object) error {
	return fmt.Errorf("the template applies %s to %s and %s", operator, a.kind, b.kind)
}

// mismatch fails for an operation that does not take a value of that kind.
func (r *Renderer) mismatch(operation string, o object) object {
	if o.kind == undefined {
		return r.fail(ErrUndefined)
	}
	return r.fail(fmt.Errorf("the template applies %s to %s", operation, o.kind))
}

func (r *Renderer) compare(operator string, a, b object) object {
	switch operator {
	case "==":
		return newBool(r.equal(a, b))
	case "!=":
		return newBool(!r.equal(a, b))
	case "in":
		return r.contains(b, a)
	case "not in":
		found := r.contains(b, a)
		return newBool(!r.isTrue(found)).from(found.origin)
	}
	var order int
	switch {
	case a.kind == undefined || b.kind == undefined:
		return r.fail(ErrUndefined)
	case a.isWhole() && b.isWhole():
		order = cmp.Compare(a.whole(), b.whole())
	case a.isNumber() && b.isNumber():
		if math.IsNaN(a.float()) || math.IsNaN(b.float()) {
			return newBool(false)
		}
		order = cmp.Compare(a.float(), b.float())
	case a.kind == text && b.kind == text && r.spend(len(a.text)):
		order = strings.Compare(a.text, b.text)
	default:
		return r.fail(errOperands(operator, a, b))
	}
	return newBool(order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && strings.HasSuffix(operator, "="))
}

func (r *Renderer) calculate(operator string, a, b object) object {
	switch {
	case !r.spend(stepCost):
		return object{}
	case a.isNumber() && b.isNumber():
		return r.arithmetic(operator, a, b)
	case operator == "%" && a.kind == text && b.kind == tuple:
		return r.format(a.text, r.members(b))
	case operator == "%" && a.kind == text:
		return r.format(a.text, []object{b})
	case operator == "~" || operator == "+" && a.kind == text && b.kind == text:
		return r.join([]object{a, b}, "")
	case a.kind == undefined || b.kind == undefined:
		return r.fail(ErrUndefined)
	case operator == "+" && a.kind == list && b.kind == list:
		first := r.members(a)
		second := r.members(b)
		if !r.spend(memberCost * (len(first) + len(second))) {
			return object{}
		}
		return newContainer(list, slices.Concat(first, second))
	}
	// Python would repeat a text that is multiplied, and turn "21" * 2 into the reading 2121.
	return r.fail(errOperands(operator, a, b))
}

func (r *Renderer) arithmetic(operator string, a, b object) object {
	x, y := a.float(), b.float()
	divides := operator == "/" || operator == "//" || operator == "%"
	if divides && y == 0 || operator == "**" && x == 0 && y < 0 {
		return r.fail(errDivision)
	}
	var result float64
	switch operator {
	case "~":
		return newText(a.scalarText() + b.scalarText())
	case "/":
		return newFloat(x / y)
	case "+":
		result = x + y
	case "-":
		result = x - y
	case "*":
		result = x * y
	case "%":
		result = floorMod(x, y)
	case "//":
		result = math.Copysign(math.Round((x-floorMod(x, y))/y), x/y)
	default:
		result = math.Pow(x, y)
	}
	// Python's integers have no limit. Past 63 bits, the nearest float takes their place.
	if !a.isWhole() || !b.isWhole() || math.Abs(result) >= math.MaxInt64 || operator == "**" && y < 0 {
		return newFloat(result)
	}
	return newInt(exactly(operator, a.whole(), b.whole(), result))
}

// exactly calculates with integers, of which floats would lose the last digits.
func exactly(operator string, x, y int64, estimate float64) int64 {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "**":
		return int64(math.Round(estimate))
	}
	quotient, remainder := x/y, x%y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		quotient--
		remainder += y
	}
	if operator == "%" {
		return remainder
	}
	return quotient
}

// floorMod has the sign of y, as in Python.
func floorMod(x, y float64) float64 {
	remainder := math.Mod(x, y)
	if remainder != 0 && (remainder < 0) != (y < 0) {
		remainder += y
	}
	return math.Copysign(remainder, y)
}

var formatVerb = regexp.MustCompile(`%(0?\d{0,2}(\.\d{1,2})?[dfs]|.?)`)

// format is Python's operator % for text, with the verbs d, f and s.
func (r *Renderer) format(layout string, args []object) object {
	if !r.mayBuild(len(layout)) || !r.spend(memberCost*len(layout)) {
		return object{}
	}
	errLayout := errors.New("the template has a format that does not fit its values")
	formatted := formatVerb.ReplaceAllStringFunc(layout, func(verb string) string {
		if verb == "%%" {
			return "%"
		}
		if len(args) == 0 {
			return r.fail(errLayout).text
		}
		arg := args[0]
		args = args[1:]
		switch {
		case strings.HasSuffix(verb, "s") && r.mayBuild(len(arg.text)):
			return fmt.Sprintf(verb, r.text(arg))
		case strings.HasSuffix(verb, "f") && arg.isNumber():
			return fmt.Sprintf(verb, arg.float())
		case strings.HasSuffix(verb, "d") && arg.isNumber():
			return fmt.Sprintf(verb, int64(arg.float()))
		case arg.kind == undefined:
			return r.fail(ErrUndefined).text
		}
		return r.fail(errLayout).text
	})
	if len(args) > 0 {
		return r.fail(errLayout)
	}
	return newText(formatted)
}
