package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// maxDigits bounds a number in text, and the precision of round.
const maxDigits = 300

// asFloat is Python's float.
func (r *Renderer) asFloat(o object) (f float64, ok bool) {
	if o.kind == undefined {
		r.fail(ErrUndefined)
	}
	if o.kind != text || !r.spend(len(o.text)) {
		return o.float(), o.isNumber()
	}
	digits := strings.TrimSpace(o.text)
	// Go would also read hexadecimal.
	if len(digits) > maxDigits || strings.ContainsAny(digits, "xX") {
		return 0, false
	}
	f, err := strconv.ParseFloat(digits, 64)
	return f, err == nil
}

// fallback returns the argument default. Without one, Home Assistant's filters fail on bad input.
func (r *Renderer) fallback(filter string, args arguments, index int) object {
	if args.given[index] {
		return args.values[index]
	}
	return r.fail(fmt.Errorf("the template applies %s to a value that it cannot read, and names no default", filter))
}

func toFloat(r *Renderer, o object, args arguments) object {
	f, ok := r.asFloat(o)
	if !ok {
		return r.fallback("float", args, 0)
	}
	return newFloat(f)
}

var basePrefixes = map[int64]string{2: "0b", 8: "0o", 16: "0x"}

func toInt(r *Renderer, o object, args arguments) object {
	if o.isWhole() {
		return newInt(o.whole())
	}
	if o.kind == text && len(o.text) <= maxDigits {
		base := args.or(1, newInt(10)).whole()
		digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(o.text)), basePrefixes[base])
		whole, err := strconv.ParseInt(digits, int(base), 64)
		if err == nil {
			return newInt(whole)
		}
	}
	f, ok := r.asFloat(o)
	if !ok || !isFinite(f) {
		return r.fallback("int", args, 0)
	}
	return truncated(f)
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func truncated(f float64) object {
	if math.Abs(f) >= math.MaxInt64 {
		return newFloat(f)
	}
	return newInt(int64(f))
}

func toBool(r *Renderer, o object, args arguments) object {
	if o.isNumber() {
		return newBool(o.float() != 0)
	}
	if o.kind == text && r.spend(len(o.text)) {
		switch strings.ToLower(strings.TrimSpace(o.text)) {
		case "1", "true", "yes", "on", "enable":
			return newBool(true)
		case "0", "false", "no", "off", "disable":
			return newBool(false)
		}
	}
	if o.kind == undefined && !args.given[0] {
		return r.fail(ErrUndefined)
	}
	return r.fallback("bool", args, 0)
}

func isNumber(r *Renderer, o object, _ arguments) object {
	f, ok := r.asFloat(o)
	return newBool(ok && isFinite(f))
}

func round(r *Renderer, o object, args arguments) object {
	f, ok := r.asFloat(o)
	precision := args.or(0, newInt(0))
	digits := int(max(-maxDigits, min(precision.whole(), maxDigits)))
	if !ok || !precision.isWhole() || digits == 0 && !isFinite(f) || !r.spend(memberCost) {
		return r.fallback("round", args, 2)
	}
	scale := math.Pow10(digits)
	switch method := args.values[1].text; {
	case method == "ceil":
		f = withoutNegativeZero(math.Ceil(f*scale)) / scale
	case method == "floor":
		f = withoutNegativeZero(math.Floor(f*scale)) / scale
	case method == "half":
		f = withoutNegativeZero(math.RoundToEven(f*2)) / 2
	case digits < 0:
		f = math.RoundToEven(f/math.Pow10(-digits)) * math.Pow10(-digits)
	default:
		// Rounding the decimal digits gives Python's result, which scaling would miss for a number such as 2.675.
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', digits, 64), 64)
	}
	if digits == 0 {
		return truncated(f)
	}
	return newFloat(f)
}

// withoutNegativeZero is for results that are integers in Python.
func withoutNegativeZero(f float64) float64 {
	if f == 0 {
		return 0
	}
	return f
}

func absolute(r *Renderer, o object, _ arguments) object {
	switch {
	case o.kind == float:
		return newFloat(math.Abs(o.float()))
	case o.isWhole():
		return newInt(max(o.whole(), -o.whole()))
	}
	return r.mismatch("abs", o)
}

func withAmount(operator string) function {
	return func(r *Renderer, o object, args arguments) object {
		f, ok := r.asFloat(o)
		if !ok || !args.values[0].isNumber() {
			return r.fallback(operator, args, 1)
		}
		return r.calculate(operator, newFloat(f), args.values[0])
	}
}

func logarithm(r *Renderer, o object, args arguments) object {
	f, isFloat := r.asFloat(o)
	base, hasBase := r.asFloat(args.or(0, newFloat(math.E)))
	if !isFloat || !hasBase || f <= 0 || base <= 0 || base == 1 {
		return r.fallback("log", args, 1)
	}
	return newFloat(math.Log(f) / math.Log(base))
}

func squareRoot(r *Renderer, o object, args arguments) object {
	f, ok := r.asFloat(o)
	if !ok || f < 0 {
		return r.fallback("sqrt", args, 0)
	}
	return newFloat(math.Sqrt(f))
}

func bitwise(operation func(a, b int64) int64) function {
	return func(r *Renderer, o object, args arguments) object {
		for _, operand := range []object{o, args.values[0]} {
			if !operand.isWhole() {
				return r.mismatch("a bitwise filter", operand)
			}
		}
		return newInt(operation(o.whole(), args.values[0].whole()))
	}
}
