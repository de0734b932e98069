package sparkplug

import (
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// datatype says what a value means. The zero value is a type that was left out.
type datatype uint8

const (
	typeInt8 datatype = iota + 1
	typeInt16
	typeInt32
	typeInt64
	typeUInt8
	typeUInt16
	typeUInt32
	typeUInt64
	typeFloat
	typeDouble
	typeBoolean
	typeString
	typeDateTime
	typeText
	typeUUID
	typeDataSet
	typeBytes
	typeFile
	typeTemplate
	typePropertySet
	typePropertySetList
	// The arrays follow, of each type from Int8 to DateTime.
	firstArrayType
	lastArrayType = firstArrayType + typeDateTime - typeInt8
	// typeUnknown stands for every number that the specification does not have.
	typeUnknown = lastArrayType + 1
)

var datatypeNames = [...]string{
	typeInt8: "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64",
	typeFloat: "Float", "Double", "Boolean", "String", "DateTime",
	typeText: "Text", "UUID", "DataSet", "Bytes", "File", "Template", "PropertySet", "PropertySetList",
	firstArrayType: "Int8Array", "Int16Array", "Int32Array", "Int64Array", "UInt8Array", "UInt16Array", "UInt32Array", "UInt64Array",
	"FloatArray", "DoubleArray", "BooleanArray", "StringArray", "DateTimeArray",
	typeUnknown: "",
}

func newDatatype(number uint64) datatype { return datatype(min(number, uint64(typeUnknown))) }

func (d datatype) isArray() bool { return firstArrayType <= d && d <= lastArrayType }

// member returns the type of an array's members.
func (d datatype) member() datatype { return d - firstArrayType + typeInt8 }

func (d datatype) isText() bool { return d == typeString || d == typeText || d == typeUUID }

func (d datatype) isInteger() bool { return typeInt8 <= d && d <= typeUInt64 || d == typeDateTime }

// width returns the bytes of a number of this type.
func (d datatype) width() int {
	switch d {
	case typeInt8, typeUInt8:
		return 1
	case typeInt16, typeUInt16:
		return 2
	case typeInt32, typeUInt32, typeFloat:
		return 4
	default:
		return 8
	}
}

// number reads a number or a boolean. It gives null for other types, and for a field that does not fit the type.
func (v *rawValue) number(d datatype) value.Value {
	isNumeric := d.isInteger() || d == typeFloat || d == typeDouble
	switch {
	case d == typeBoolean && (v.slot == booleanSlot || v.isInteger()):
		return value.NewBool(v.bits != 0)
	case d.isInteger() && v.isInteger():
		return integer(v.bits, d)
	case isNumeric && v.slot == floatSlot:
		return finite(value.NewFloat32(math.Float32frombits(uint32(v.bits))).Float())
	case isNumeric && v.slot == doubleSlot:
		return finite(math.Float64frombits(v.bits))
	}
	return value.NewNull()
}

// text reads a String, a Text or a UUID, and gives null for other types.
func (v *rawValue) text(d datatype) value.Value {
	if !d.isText() || v.slot != stringSlot {
		return value.NewNull()
	}
	return value.NewText(validText(v.content))
}

// scalar reads a property or a cell of a DataSet.
func (v *rawValue) scalar(d datatype) value.Value {
	if d == 0 && v.slot <= stringSlot {
		d = [...]datatype{intSlot: typeInt32, typeInt64, typeFloat, typeDouble, typeBoolean, typeString}[v.slot]
	}
	if d.isText() {
		return v.text(d)
	}
	return v.number(d)
}

// integer cuts bits to the type's width before it applies the sign, since encoders differ in how far they extend it.
// Like a number in JSON, the result is a double wherever that loses nothing.
func integer(bits uint64, d datatype) value.Value {
	spare := 64 - 8*d.width()
	signed := int64(bits<<spare) >> spare
	if typeUInt8 <= d && d <= typeUInt64 {
		signed = int64(bits << spare >> spare)
		if signed < 0 {
			return value.NewDouble(float64(bits))
		}
	}
	return value.NewInteger(signed)
}

func finite(f float64) value.Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return value.NewNull()
	}
	return value.NewDouble(f)
}

func validText(text []byte) string { return value.ValidText(string(text)) }

func textOrNull(text string) value.Value {
	if text == "" {
		return value.NewNull()
	}
	return value.NewValidText(text)
}

// timeOrNull takes 0 for a time that was left out, as encoders without optional fields send it.
func timeOrNull(millis uint64) value.Value {
	if millis == 0 {
		return value.NewNull()
	}
	return integer(millis, typeUInt64)
}
