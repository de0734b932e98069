package series

import (
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/value"
)

// number is a Double or an Int at half the size of a value.Value, and with no tie to a payload.
type number struct {
	bits  uint64
	isInt bool
	// unsent marks a sum that is listed for the next Flush. Here it fills padding, and costs no memory.
	unsent bool
}

func numberOf(v value.Value) number {
	if v.Kind() == value.Int {
		return number{bits: uint64(v.Int()), isInt: true}
	}
	return number{bits: math.Float64bits(v.Float())}
}

func (n number) value() value.Value {
	if n.isInt {
		return value.NewInt(int64(n.bits))
	}
	return value.NewDouble(math.Float64frombits(n.bits))
}

// plus stays an integer while both sides are and the sum fits.
func (n number) plus(v value.Value) number {
	if n.isInt && v.Kind() == value.Int {
		if sum := int64(n.bits) + v.Int(); sum > int64(n.bits) == (v.Int() > 0) {
			return numberOf(value.NewInt(sum))
		}
	}
	return numberOf(value.NewDouble(n.value().Float() + v.Float()))
}

// dipTo returns by how much v is below n, exactly for integers that doubles cannot tell apart.
func (n number) dipTo(v value.Value) float64 {
	if n.isInt && v.Kind() == value.Int {
		return float64(int64(n.bits) - v.Int())
	}
	return n.value().Float() - v.Float()
}
