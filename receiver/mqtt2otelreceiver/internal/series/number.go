package series

import (
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/tree"
)

// number is a Double or an Int at half the size of a tree.Value, and with no tie to a payload.
type number struct {
	bits  uint64
	isInt bool
	// unsent marks a sum that is listed for the next Flush. Here it fills padding, and costs no memory.
	unsent bool
}

func numberOf(v tree.Value) number {
	if v.Kind() == tree.Int {
		return number{bits: uint64(v.Int()), isInt: true}
	}
	return number{bits: math.Float64bits(v.Float())}
}

func (n number) value() tree.Value {
	if n.isInt {
		return tree.NewInt(int64(n.bits))
	}
	return tree.NewDouble(math.Float64frombits(n.bits))
}

// plus stays an integer while both sides are and the sum fits.
func (n number) plus(v tree.Value) number {
	if n.isInt && v.Kind() == tree.Int {
		if sum := int64(n.bits) + v.Int(); sum > int64(n.bits) == (v.Int() > 0) {
			return numberOf(tree.NewInt(sum))
		}
	}
	return numberOf(tree.NewDouble(n.value().Float() + v.Float()))
}

// dipTo returns by how much v is below n, exactly for integers that doubles cannot tell apart.
func (n number) dipTo(v tree.Value) float64 {
	if n.isInt && v.Kind() == tree.Int {
		return float64(int64(n.bits) - v.Int())
	}
	return n.value().Float() - v.Float()
}
