// Package sparkplugtest writes Sparkplug B payloads for tests and the demo.
// It shares nothing with the decoder, so that a wrong number in one shows against the other.
package sparkplugtest

import (
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Datatype is a number from the specification.
type Datatype uint64

// The datatypes that are not arrays.
const (
	Int8 Datatype = iota + 1
	Int16
	Int32
	Int64
	UInt8
	UInt16
	UInt32
	UInt64
	Float
	Double
	Boolean
	String
	DateTime
	Text
	UUID
	DataSet
	Bytes
	File
	Template
	PropertySet
	PropertySetList
)

// ArrayOf returns the datatype of an array.
func ArrayOf(member Datatype) Datatype { return PropertySetList + member }

// Varint encodes a field that holds an integer.
func Varint(field protowire.Number, v uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), v))
}

// Nested encodes a field that holds text, bytes or the fields of a message.
func Nested(field protowire.Number, content ...string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, field, protowire.BytesType), strings.Join(content, "")))
}

// Payload joins a time in milliseconds, a sequence number and metrics.
func Payload(millis int64, seq int, metrics ...string) string {
	return Varint(1, uint64(millis)) + strings.Join(metrics, "") + Varint(3, uint64(seq))
}

// Compressed wraps a body that the caller has compressed. The algorithm may be empty.
func Compressed(algorithm, body string) string {
	envelope := Nested(4, "SPBV1.0_COMPRESSED") + Nested(5, body)
	if algorithm != "" {
		envelope += Metric(Name("algorithm"), Type(String), StringValue(algorithm))
	}
	return envelope
}

// Metric joins fields to a metric of a payload or of a template.
func Metric(fields ...string) string { return Nested(2, fields...) }

// BdSeq is the metric that ties a node's death to its birth. By itself it is the payload of a death.
func BdSeq(number uint64) string { return Metric(Name("bdSeq"), Type(UInt64), LongValue(number)) }

// Name is a metric's name.
func Name(name string) string { return Nested(1, name) }

// Alias is a metric's alias.
func Alias(alias int) string { return Varint(2, uint64(alias)) }

// Timestamp is a metric's own time.
func Timestamp(millis int64) string { return Varint(3, uint64(millis)) }

// Type is a metric's datatype.
func Type(d Datatype) string { return Varint(4, uint64(d)) }

// Historical marks a metric as backfill.
func Historical() string { return Varint(5, 1) }

// Transient marks a metric as not meant for a historian.
func Transient() string { return Varint(6, 1) }

// Null marks a metric as having no value.
func Null() string { return Varint(7, 1) }

// IntValue is a metric's value in the field of 32 bits.
func IntValue(v uint32) string { return Varint(10, uint64(v)) }

// LongValue is a metric's value in the field of 64 bits.
func LongValue(v uint64) string { return Varint(11, v) }

// FloatValue is the value of a Float.
func FloatValue(v float32) string {
	return string(protowire.AppendFixed32(protowire.AppendTag(nil, 12, protowire.Fixed32Type), math.Float32bits(v)))
}

// DoubleValue is the value of a Double.
func DoubleValue(v float64) string {
	return string(protowire.AppendFixed64(protowire.AppendTag(nil, 13, protowire.Fixed64Type), math.Float64bits(v)))
}

// BooleanValue is the value of a Boolean.
func BooleanValue(v bool) string { return Varint(14, protowire.EncodeBool(v)) }

// StringValue is the value of a String, a Text or a UUID.
func StringValue(v string) string { return Nested(15, v) }

// BytesValue is the value of Bytes, a File or an array.
func BytesValue(v string) string { return Nested(16, v) }

// Instance is the value of a template instance.
func Instance(members ...string) string { return Nested(18, members...) }

// Definition is the value of a template definition.
func Definition(members ...string) string { return Nested(18, strings.Join(members, ""), Varint(5, 1)) }

// Properties joins the properties of a metric.
func Properties(properties ...string) string { return Nested(9, properties...) }

// Property is a key and the field of its value.
func Property(key string, d Datatype, value string) string {
	return Nested(1, key) + Nested(2, Varint(1, uint64(d)), value)
}

// Unit is the property engUnit.
func Unit(unit string) string { return Property("engUnit", String, Nested(8, unit)) }

// Quality is the property Quality.
func Quality(code int32) string { return Property("Quality", Int32, Varint(3, uint64(uint32(code)))) }
