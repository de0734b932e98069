package rewrite

import (
	"regexp"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/manifest/ncalc"
)

var bitConverters = map[string]string{"&": "BitAnd", "|": "BitOr", "^": "BitXOR", "<<": "ShiftLeft", ">>": "ShiftRight"}

func (r *rewriter) operation(operation ncalc.Operation) Value {
	operator := operation.Operator
	if operator == "in" {
		if list, ok := operation.Operands[1].(ncalc.List); ok {
			return oneOf(r.rewrite(operation.Operands[0]), r.rewriteAll(list))
		}
	}
	operands := r.rewriteAll(operation.Operands)
	if len(operands) == 1 {
		return unary(operator, operands[0])
	}
	a, b := operands[0], operands[1]
	switch operator {
	case "?":
		return If(a, b, operands[2])
	case "??":
		return Coalesce(a, b)
	case "and":
		return And(a, b)
	case "or":
		return Or(a, b)
	case "in":
		if b.isNumber() {
			return compareAlike(a, "==", b)
		}
		return Test("Contains", Text(b), Text(a))
	case "like":
		return Test("IsMatch", Text(a), Literal("(?s)"+wildcardPattern(r.fixed(b, "the pattern of like"), "%", "_")))
	case "+":
		return add(a, b)
	case "-":
		return subtract(a, b)
	case "*":
		return arithmetic(Number(a), "*", Number(b))
	case "/":
		return divide(a, b)
	case "%":
		return call(numberKind, "Mod", Number(a), Number(b))
	case "**":
		return call(doubleKind, "Pow", Number(a), Number(b))
	case "&", "|", "^", "<<", ">>":
		return call(numberKind, bitConverters[operator], Number(a), Number(b))
	default:
		return compareAlike(a, operator, b)
	}
}

func unary(operator string, v Value) Value {
	switch operator {
	case "not":
		return Not(v)
	case "~":
		return subtract(Literal(int64(-1)), v)
	case "!":
		return call(doubleKind, "Factorial", Number(v))
	}
	switch n := v.constant.(type) {
	case int64:
		return Literal(-n)
	case float64:
		return Literal(-n)
	}
	return subtract(Literal(int64(0)), v)
}

func oneOf(v Value, candidates []Value) Value {
	found := Literal(false)
	// The list is split in halves, so that the nesting grows only with the logarithm of its length.
	if half := len(candidates) / 2; half > 0 {
		return Or(oneOf(v, candidates[:half]), oneOf(v, candidates[half:]))
	} else if len(candidates) == 1 {
		found = compareAlike(v, "==", candidates[0])
	}
	return found
}

// add adds what can be numbers, and joins other text.
func add(a, b Value) Value {
	switch {
	case a.words || b.words:
		return Join(a, b)
	case a.isTemporal() || b.isTemporal():
		return timeArithmetic(a, "+", b)
	}
	total := arithmetic(Number(a), "+", Number(b))
	if a.IsNumeric() || b.IsNumeric() {
		return total
	}
	either := Try(total, Join(a, b))
	either.numeric = &total
	return either
}

func subtract(a, b Value) Value {
	if a.isTemporal() || b.isTemporal() {
		return timeArithmetic(a, "-", b)
	}
	return arithmetic(Number(a), "-", Number(b))
}

// divide gives a double, since the receiver's / keeps the fraction of integers too.
func divide(a, b Value) Value {
	quotient := arithmetic(Number(a), "/", Number(b))
	quotient.kind = doubleKind
	return quotient
}

// timeArithmetic reads an operand that is neither a time nor a duration as a time.
func timeArithmetic(a Value, operator string, b Value) Value {
	if !a.isTemporal() {
		a = Time(a)
	}
	if !b.isTemporal() {
		b = Time(b)
	}
	result := arithmetic(a, operator, b)
	result.kind = timeKind
	if a.kind == b.kind {
		result.kind = durationKind
	}
	return result
}

func arithmetic(a Value, operator string, b Value) Value {
	level := sum
	if operator == "*" || operator == "/" {
		level = product
	}
	left := a.within(level)
	result := Value{source: source{left + " " + operator + " " + b.within(level-1), level}, kind: commonKind(a, b)}
	if a.kind == doubleKind || b.kind == doubleKind {
		result.kind = doubleKind
	}
	return result
}

// wildcardPattern returns the regular expression of a pattern with wildcards for many characters and for one.
func wildcardPattern(pattern, many, one string) string {
	var out strings.Builder
	for _, char := range pattern {
		switch string(char) {
		case many:
			out.WriteString(".*")
		case one:
			out.WriteString(".")
		default:
			out.WriteString(regexp.QuoteMeta(string(char)))
		}
	}
	return "^" + out.String() + "$"
}
