package value

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// parseFloat is strconv.ParseFloat for decimal notation, with a short cut for the digits that devices send.
func parseFloat(text string) (float64, error) {
	// Up to 15 digits are exact as a double, as is their divisor, so that one division rounds correctly.
	if len(text) > 15 {
		return parseLongFloat(text)
	}
	digits, isNegative := strings.CutPrefix(text, "-")
	var whole int64
	point := -1
	for i := range len(digits) {
		digit := digits[i] - '0'
		switch {
		case digit <= 9:
			whole = whole*10 + int64(digit)
		case digits[i] == '.' && point < 0 && i > 0:
			point = i
		default:
			return parseLongFloat(text)
		}
	}
	if digits == "" {
		return 0, strconv.ErrSyntax
	}
	f := float64(whole)
	if point > 0 {
		f /= math.Pow10(len(digits) - point - 1)
	}
	if isNegative {
		f = -f
	}
	return f, nil
}

// parseLongFloat keeps exponents of three digits from strconv, which takes up to 50 µs for one such as 5e-324.
func parseLongFloat(text string) (float64, error) {
	const maxLength, precision = 100, 400
	if len(text) > maxLength || !hasLongExponent(text) {
		return strconv.ParseFloat(text, 64)
	}
	exact, _, err := big.ParseFloat(text, 10, precision, big.ToNearestEven)
	if err != nil {
		return 0, err
	}
	f, _ := exact.Float64()
	if math.IsInf(f, 0) {
		return f, strconv.ErrRange
	}
	return f, nil
}

// extraCost returns the budget's units that an unusual number takes to read.
func extraCost(number string) int {
	const longestUsual = len("-1.2345678901234567e-89")
	switch {
	case len(number) > longestUsual:
		return 30 * len(number)
	case len(number) >= len("1e100") && hasLongExponent(number):
		return 4000
	}
	return 0
}

func hasLongExponent(number string) bool {
	mark := len(number) - 1
	for mark > 0 && number[mark] <= '9' && number[mark] != '.' {
		mark--
	}
	return mark > 0 && number[mark] != '.' && len(strings.TrimLeft(number[mark+1:], "+-0")) == 3
}
