package expr

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/ottl"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

func mathConverters() []factory {
	return []factory{
		unary("Number", func(x value.Value) (value.Value, error) { return x, nil }),
		unary("Abs", double(math.Abs)),
		unary("Floor", double(math.Floor)),
		unary("Ceil", double(math.Ceil)),
		unary("Sqrt", double(math.Sqrt)),
		unary("Sin", double(math.Sin)),
		unary("Cos", double(math.Cos)),
		unary("Tan", double(math.Tan)),
		unary("Asin", double(math.Asin)),
		unary("Acos", double(math.Acos)),
		unary("Atan", double(math.Atan)),
		unary("Exp", double(math.Exp)),
		unary("Log10", double(log10)),
		unary("Sign", double(func(x float64) float64 { return float64(cmp.Compare(x, 0)) })),
		unary("Factorial", factorial),
		binary("Pow", doubles(math.Pow)),
		binary("Mod", doubles(math.Mod)),
		binary("Min", doubles(math.Min)),
		binary("Max", doubles(math.Max)),
		binary("BitAnd", integers(func(x, y int64) value.Value { return value.NewInt(x & y) })),
		binary("BitOr", integers(func(x, y int64) value.Value { return value.NewInt(x | y) })),
		binary("BitXOR", integers(func(x, y int64) value.Value { return value.NewInt(x ^ y) })),
		binary("ShiftLeft", integers(func(x, n int64) value.Value { return value.NewInt(x << uint64(n)) })),
		binary("ShiftRight", integers(func(x, n int64) value.Value { return value.NewInt(x >> uint64(n)) })),
		binary("Bit", integers(func(x, n int64) value.Value { return value.NewBool(x>>uint64(n)&1 == 1) })),
		newConverter("Round", func(args *struct {
			X      getter
			Digits ottl.Optional[getter]
		},
		) (exprFunc, error) {
			if args.Digits.IsEmpty() {
				return applyUnary(args.X, double(math.RoundToEven)), nil
			}
			return applyBinary(args.X, args.Digits.Get(), doubles(round)), nil
		}),
	}
}

type (
	unaryFunc  func(x value.Value) (value.Value, error)
	binaryFunc func(x, y value.Value) (value.Value, error)
)

func unary(name string, f unaryFunc) factory {
	return newConverter(name, func(args *struct{ X getter }) (exprFunc, error) { return applyUnary(args.X, f), nil })
}

func binary(name string, f binaryFunc) factory {
	return newConverter(name, func(args *struct{ X, Y getter }) (exprFunc, error) { return applyBinary(args.X, args.Y, f), nil })
}

func applyUnary(argument getter, f unaryFunc) exprFunc {
	return func(ctx context.Context, env *Env) (any, error) {
		x, err := env.readNumber(ctx, argument)
		if err == nil && !x.IsNil() {
			x, err = f(x)
		}
		if err != nil {
			return nil, err
		}
		return env.give(x)
	}
}

func applyBinary(first, second getter, f binaryFunc) exprFunc {
	return func(ctx context.Context, env *Env) (any, error) {
		return applyUnary(first, func(x value.Value) (value.Value, error) {
			y, err := env.readNumber(ctx, second)
			if err != nil || y.IsNil() {
				return y, err
			}
			return f(x, y)
		})(ctx, env)
	}
}

// readNumber reads an argument as a metric's value would be read.
func (e *Env) readNumber(ctx context.Context, argument getter) (value.Value, error) {
	v, err := e.read(ctx, argument)
	if err != nil || v.IsNil() {
		return v, err
	}
	return e.number(e.Separators, v)
}

// number is Separators.Number, charged.
func (e *Env) number(separators value.Separators, v value.Value) (value.Value, error) {
	if err := e.spend(v.NumberCost()); err != nil {
		return v, err
	}
	return separators.Number(v)
}

func double(f func(float64) float64) unaryFunc {
	return func(x value.Value) (value.Value, error) { return finite(f(x.Float())) }
}

func doubles(f func(x, y float64) float64) binaryFunc {
	return func(x, y value.Value) (value.Value, error) { return finite(f(x.Float(), y.Float())) }
}

func finite(result float64) (value.Value, error) {
	if math.IsNaN(result) || math.IsInf(result, 0) {
		return value.Value{}, errors.New("the result is not a finite number")
	}
	return value.NewDouble(result), nil
}

func integers(f func(x, y int64) value.Value) binaryFunc {
	return func(x, y value.Value) (value.Value, error) {
		if x, y = x.Whole(), y.Whole(); x.Kind() != value.Int || y.Kind() != value.Int {
			return value.Value{}, errors.New("bit operations take whole numbers")
		}
		return f(x.Int(), y.Int()), nil
	}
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
	if x = x.Whole(); x.Kind() != value.Int || x.Int() < 0 {
		return value.Value{}, errors.New("a factorial takes a whole number that is not negative")
	}
	return finite(math.Gamma(x.Float() + 1))
}
