package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

var mathConverters = map[string]converter{
	"Number":     unary(func(x value.Value) (value.Value, error) { return x, nil }),
	"Abs":        unary(onDouble(math.Abs)),
	"Floor":      unary(rounding(math.Floor)),
	"Ceil":       unary(rounding(math.Ceil)),
	"Sqrt":       unary(onDouble(math.Sqrt)),
	"Sin":        unary(onDouble(math.Sin)),
	"Cos":        unary(onDouble(math.Cos)),
	"Tan":        unary(onDouble(math.Tan)),
	"Asin":       unary(onDouble(math.Asin)),
	"Acos":       unary(onDouble(math.Acos)),
	"Atan":       unary(onDouble(math.Atan)),
	"Exp":        unary(onDouble(math.Exp)),
	"Log10":      unary(onDouble(log10)),
	"Sign":       unary(onDouble(func(x float64) float64 { return float64(cmp.Compare(x, 0)) })),
	"Factorial":  unary(factorial),
	"Pow":        binary(onDoubles(math.Pow)),
	"Mod":        binary(remainder),
	"BitAnd":     binary(onIntegers(func(x, y int64) value.Value { return value.NewInt(x & y) })),
	"BitOr":      binary(onIntegers(func(x, y int64) value.Value { return value.NewInt(x | y) })),
	"BitXOR":     binary(onIntegers(func(x, y int64) value.Value { return value.NewInt(x ^ y) })),
	"ShiftLeft":  binary(onIntegers(func(x, n int64) value.Value { return value.NewInt(x << uint64(n)) })),
	"ShiftRight": binary(onIntegers(func(x, n int64) value.Value { return value.NewInt(x >> uint64(n)) })),
	"Bit":        binary(onIntegers(func(x, n int64) value.Value { return value.NewBool(x>>uint64(n)&1 == 1) })),
	"Round":      {params: params("x", "digits?"), bind: bindRound},
	"Min":        {params: params("x", "y?"), bind: always(extreme(relations["<"]))},
	"Max":        {params: params("x", "y?"), bind: always(extreme(relations[">"]))},
	"ParseInt":   {params: params("target", "base"), nils: nilInConditions, bind: always(parseInt)},
}

type (
	unaryFunc  func(x value.Value) (value.Value, error)
	binaryFunc func(x, y value.Value) (value.Value, error)
)

func unary(f unaryFunc) converter { return converter{params: params("x"), bind: always(f.call)} }

func binary(f binaryFunc) converter {
	return converter{params: params("x", "y"), bind: func(site *callSite) (function, error) {
		for i, arg := range site.args {
			site.args[i] = hexAsNumber(arg)
		}
		return f.call, nil
	}}
}

// call reads the argument as a metric's value is read.
func (f unaryFunc) call(env *Env, args []operand) (operand, error) {
	x, err := env.number(env.Separators, args[0].Value)
	if err == nil && !x.IsNil() {
		x, err = f(x)
	}
	return operandOf(x), err
}

func (f binaryFunc) call(env *Env, args []operand) (operand, error) {
	x, err := env.number(env.Separators, args[0].Value)
	if err != nil || x.IsNil() {
		return operandOf(x), err
	}
	y, err := env.number(env.Separators, args[1].Value)
	if err != nil || y.IsNil() {
		return operandOf(y), err
	}
	result, err := f(x, y)
	return operandOf(result), err
}

func onDouble(f func(float64) float64) unaryFunc {
	return func(x value.Value) (value.Value, error) { return finite(f(x.Float())) }
}

// rounding leaves an integer as it is, since a double could not hold all of its digits.
func rounding(f func(float64) float64) unaryFunc {
	return func(x value.Value) (value.Value, error) {
		if x.Kind() == value.Int {
			return x, nil
		}
		return finite(f(x.Float()))
	}
}

func onDoubles(f func(x, y float64) float64) binaryFunc {
	return func(x, y value.Value) (value.Value, error) { return finite(f(x.Float(), y.Float())) }
}

func onIntegers(f func(x, y int64) value.Value) binaryFunc {
	return func(x, y value.Value) (value.Value, error) {
		if x.Whole().Kind() != value.Int || y.Whole().Kind() != value.Int {
			return value.Value{}, errors.New("takes whole numbers")
		}
		return f(x.Whole().Int(), y.Whole().Int()), nil
	}
}

// remainder keeps an integer exact that a double would round.
func remainder(x, y value.Value) (value.Value, error) {
	if divisor := y.Whole(); x.Kind() == value.Int && divisor.Kind() == value.Int && divisor.Int() != 0 {
		return value.NewInteger(x.Int() % divisor.Int()), nil
	}
	return finite(math.Mod(x.Float(), y.Float()))
}

func finite(result float64) (value.Value, error) {
	if math.IsNaN(result) || math.IsInf(result, 0) {
		return value.Value{}, errors.New("the result is not a finite number")
	}
	return value.NewDouble(result), nil
}

func bindRound(site *callSite) (function, error) {
	if site.has(1) {
		return onDoubles(round).call, nil
	}
	return rounding(math.RoundToEven).call, nil
}

func round(x, digits float64) float64 {
	scale := math.Pow10(int(math.Abs(digits)))
	if digits < 0 {
		return math.RoundToEven(x/scale) * scale
	}
	return math.RoundToEven(x*scale) / scale
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	result := math.Log10(x)
	if nearest := math.Round(result); math.Pow10(int(nearest)) == x {
		return nearest
	}
	return result
}

func factorial(x value.Value) (value.Value, error) {
	if x.Whole().Kind() != value.Int || x.Float() < 0 {
		return value.Value{}, errors.New("takes a whole number that is not negative")
	}
	return finite(math.Gamma(x.Float() + 1))
}

// extreme returns Min or Max. Each argument is a number or a list of numbers.
// The members of a list that are no reading are left out, and a list without a number is no reading itself.
func extreme(beats relation) function {
	return func(env *Env, args []operand) (operand, error) {
		best := value.NewNull()
		for _, arg := range args {
			if arg.Kind() == value.Absent {
				continue
			}
			for candidate := range env.membersOrSelf(arg.Value) {
				number, err := env.number(env.Separators, candidate)
				if err != nil || number.IsNil() && arg.Kind() != value.List {
					return operandOf(number), err
				}
				if best.IsNil() || number.IsNumber() && beats.holdsFor(cmp.Compare(number.Float(), best.Float())) {
					best = number
				}
			}
		}
		return operandOf(best), nil
	}
}

// basePrefixes are what devices write before the digits of a base.
var basePrefixes = map[int64]string{2: "0b", 8: "0o", 16: "0x"}

// parseInt stands in for OTTL's, which refuses white space, the prefix of the base, and digits that JSON sent as a number.
func parseInt(_ *Env, args []operand) (operand, error) {
	base := args[1].Whole()
	if base.Kind() != value.Int || base.Int() < 0 || base.Int() == 1 || base.Int() > 36 {
		return operand{}, errors.New("the base must be 0, or a whole number from 2 to 36")
	}
	if args[0].Kind() != value.Text && !args[0].IsNumber() {
		return operand{}, errTakes("text", args[0])
	}
	text := strings.TrimSpace(args[0].Digits())
	unsigned := strings.TrimLeft(text, "+-")
	sign := text[:len(text)-len(unsigned)]
	digits := strings.TrimPrefix(strings.ToLower(unsigned), basePrefixes[base.Int()])
	number, err := strconv.ParseInt(sign+digits, int(base.Int()), 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return operand{}, fmt.Errorf("%.80q does not fit a signed integer of 64 bits", text)
	case err != nil:
		return operand{}, fmt.Errorf("%.80q is not a whole number in base %d", text, base.Int())
	}
	return operandOf(value.NewInt(number)), nil
}
