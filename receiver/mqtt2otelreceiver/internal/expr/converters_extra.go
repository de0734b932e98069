package expr

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/tree"
)

func extraConverters() []factory {
	return slices.Concat(scientificConverters(), logicConverters(), textConverters(), timeConverters(), mapConverters())
}

func scientificConverters() []factory {
	return []factory{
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
	}
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	result := math.Log10(x)
	if nearest := math.Round(result); math.Pow10(int(nearest)) == x {
		return nearest
	}
	return result
}

func factorial(x tree.Value) (tree.Value, error) {
	if x = x.Whole(); x.Kind() != tree.Int || x.Int() < 0 {
		return tree.Value{}, errors.New("a factorial takes a whole number that is not negative")
	}
	return finite(math.Gamma(x.Float() + 1))
}
