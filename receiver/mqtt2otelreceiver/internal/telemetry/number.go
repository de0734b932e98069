package telemetry

import (
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// Number is a double, an integer or, as its zero value, none. Unlike a value.Value it has no tie to a payload.
type Number struct {
	bits uint64
	kind value.Kind
}

// NumberOf returns the number in v, or none.
func NumberOf(v value.Value) Number {
	switch v.Kind() {
	case value.Int:
		return Int(v.Int())
	case value.Double:
		return Double(v.Float())
	}
	return Number{}
}

// Int returns an integer.
func Int(i int64) Number { return Number{bits: uint64(i), kind: value.Int} }

// Double returns a double.
func Double(f float64) Number { return Number{bits: math.Float64bits(f), kind: value.Double} }

// IsNone reports whether n is no number.
func (n Number) IsNone() bool { return n.kind == value.Absent }

// Float returns n as a double.
func (n Number) Float() float64 {
	if n.kind == value.Int {
		return float64(int64(n.bits))
	}
	return math.Float64frombits(n.bits)
}

// Int returns n if it is an integer.
func (n Number) Int() (whole int64, isInt bool) { return int64(n.bits), n.kind == value.Int }

// Value returns n as a value, which is absent for none.
func (n Number) Value() value.Value {
	switch n.kind {
	case value.Int:
		return value.NewInt(int64(n.bits))
	case value.Double:
		return value.NewDouble(n.Float())
	}
	return value.Value{}
}

// Like returns a whole number as an integer if n is one, and else as a double.
func (n Number) Like(whole int64) Number {
	if n.kind == value.Int {
		return Int(whole)
	}
	return Double(float64(whole))
}

// Plus stays an integer while both sides are and the sum fits.
func (n Number) Plus(other Number) Number {
	if n.kind == value.Int && other.kind == value.Int {
		sum := int64(n.bits + other.bits)
		rose := sum > int64(n.bits)
		if rose == (int64(other.bits) > 0) {
			return Int(sum)
		}
	}
	return Double(n.Float() + other.Float())
}

// Minus is exact for integers that doubles cannot tell apart.
func (n Number) Minus(other Number) Number {
	if other.kind == value.Int && int64(other.bits) != math.MinInt64 {
		return n.Plus(Int(-int64(other.bits)))
	}
	return Double(n.Float() - other.Float())
}

// Less is exact for integers that doubles cannot tell apart.
func (n Number) Less(other Number) bool {
	if n.kind == value.Int && other.kind == value.Int {
		return int64(n.bits) < int64(other.bits)
	}
	return n.Float() < other.Float()
}

// Fingerprint tells numbers apart in half the space.
func (n Number) Fingerprint() uint32 { return uint32(n.bits ^ n.bits>>32) }
